"""Which aspects a fit looks for: the user's own, or those of the pack that suits the reviews."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.settings import Aspect, FitSettings
from ..meaning.aspect_classifier import centred, fit_aspect_classifier
from ..meaning.built_in import example_vectors
from ..meaning.classifier import Classifier
from ..meaning.trades import trade_shares
from ..models.registry import model_class
from ..result.fit import Fit
from ..text.aspect_packs import load_pack, pack_names, shares_with_signs
from ..text.aspects import as_tables, check_aspects, seeds_of
from ..text.corpus import encode
from ..text.tokens import Tokens
from ..text.vocabulary import build_vocabulary
from .meaning import ReadReviews

LEAST_WITH_SIGNS = 0.15
"""From words alone, the share of reviews that must use a pack's signs."""
LEAST_TRADE_SHARE = 0.4
"""By meaning, a pack's least share of the clauses that give a trade away."""
LEAST_TRADE_SHARE_WITH_SIGNS = 0.2
"""The same where the words point to that pack too. Clauses on a hotel's breakfast or shuttle point to other trades."""
PLAIN_CHANCE, PLAIN_LIKENESS = 0.6, 0.6
"""A clause is plainly about an aspect when the aspect has this chance, and one of its examples this cosine."""
LEAST_PLAIN_CLAUSES, LEAST_PLAIN_SHARE = 2, 0.001


@dataclass(frozen=True)
class ChosenAspects:
    aspects: dict[str, Aspect]
    pack: str | None
    notes: list[str]
    classifier: Classifier | None = None
    """What they mean, if the fit reads for meaning."""


def choose_aspects(
    tokens: Tokens, settings: FitSettings, previous: Fit | None = None, read: ReadReviews | None = None
) -> ChosenAspects:
    """`tokens` are of the training reviews. A setting that is a string names a pack or "none", and never a path."""
    given = settings.aspects
    if not model_class(settings.model).seeded:
        if given not in (None, "none"):
            raise InputError(f"The model {settings.model} takes no aspects. Leave them out, or choose another model.")
        return ChosenAspects({}, None, [])
    if isinstance(given, dict):
        chosen = ChosenAspects(as_tables(check_aspects(given)), None, [])
    elif given == "none":
        chosen = ChosenAspects({}, None, [])
    elif given is not None:
        chosen = ChosenAspects(load_pack(given).aspects, given, [])
    else:
        chosen = _fitting_pack(tokens, previous, read)
        if isinstance(settings.topics, int) and settings.topics < len(chosen.aspects):
            chosen = _most_discussed(chosen, tokens, settings.topics)
    if read is None:
        return chosen
    lender = chosen.pack or (_lender(chosen.aspects.values(), read) if chosen.aspects else None)
    own = {
        name: one.model_copy(update={"examples": []}) if chosen.pack else one for name, one in chosen.aspects.items()
    }
    classifier = fit_aspect_classifier(own, load_pack(lender) if lender else None, read.sample, read.source)
    return replace(chosen, classifier=classifier)


def _fitting_pack(tokens: Tokens, previous: Fit | None, read: ReadReviews | None) -> ChosenAspects:
    # A re-fit keeps the pack that was picked for it, and every aspect that it had, so that its topics keep their ids.
    if previous and (name := previous.record.pack):
        notes, kept = [], {topic.id for topic in previous.record.topics}
    elif found := (_by_meaning(read) if read else _by_signs(tokens)):
        name, notes, kept = found[0], [f"The aspects are those of the {found[0]} pack, because {found[1]}."], set()
    else:
        note = "No built-in aspect pack fits these reviews, so all topics are free. Give aspects to name your own."
        return ChosenAspects({}, None, [note])
    aspects = load_pack(name).aspects
    if read:
        kept |= _discussed(name, read)
        if left_out := [aspect for aspect in aspects if aspect not in kept]:
            notes.append(f"The reviews do not discuss these aspects, which are left out: {', '.join(left_out)}.")
        aspects = {aspect: one for aspect, one in aspects.items() if aspect in kept}
    return ChosenAspects(aspects, name, notes)


def _by_signs(tokens: Tokens) -> tuple[str, str] | None:
    """The pack, and the reason."""
    name, share = max(shares_with_signs(tokens).items(), key=lambda pair: pair[1])
    return (name, f"{share:.0%} of reviews use words typical of it") if share >= LEAST_WITH_SIGNS else None


def _by_meaning(read: ReadReviews) -> tuple[str, str] | None:
    shares = trade_shares(read.sample.vectors, read.source.encoder, read.source.threads)
    name, share = max(shares.items(), key=lambda pair: pair[1])
    if share >= LEAST_TRADE_SHARE:
        return name, f"{share:.0%} of the clauses that show a trade point to it"
    by_signs = _by_signs(read.texts.tokens)
    return by_signs if by_signs and by_signs[0] == name and share >= LEAST_TRADE_SHARE_WITH_SIGNS else None


def _lender(aspects: Collection[Aspect], read: ReadReviews) -> str | None:
    """The pack whose examples a user's aspects may borrow: the one that they were edited from, or the one that fits."""
    described = {aspect.about for aspect in aspects}
    shared = {name: sum(one.about in described for one in load_pack(name).aspects.values()) for name in pack_names()}
    if any(shared.values()):
        return max(shared, key=shared.__getitem__)
    found = _by_meaning(read)
    return found[0] if found else None


def _discussed(pack_name: str, read: ReadReviews) -> set[str]:
    pack, sample = load_pack(pack_name), read.sample
    names = {name: Aspect(about=aspect.about) for name, aspect in pack.aspects.items()}
    chances = fit_aspect_classifier(names, pack, sample, read.source).chances(centred(sample.vectors, sample.centre))

    def plain_clauses(number: int, aspect: Aspect) -> Array:
        examples = example_vectors(read.source.encoder, aspect.examples, read.source.threads)
        likeness = sample.vectors[chances[:, number] >= PLAIN_CHANCE] @ examples.T
        return np.asarray((likeness.max(axis=1) >= PLAIN_LIKENESS).sum())

    least = max(LEAST_PLAIN_CLAUSES, LEAST_PLAIN_SHARE * len(chances))
    return {name for number, (name, one) in enumerate(pack.aspects.items()) if plain_clauses(number, one) >= least}


def _most_discussed(pack: ChosenAspects, tokens: Tokens, topics: int) -> ChosenAspects:
    """A pack that nobody asked for gives way to the number of topics that they did ask for."""
    vocabulary = build_vocabulary(tokens, seeds_of(pack.aspects))
    seeded = vocabulary.seed_topic[encode(tokens, vocabulary, "clause").words]
    uses = np.bincount(seeded + 1, minlength=len(pack.aspects) + 1)[1:]
    kept = np.argsort(-uses, kind="stable")[: topics - topics // 4]
    aspects = {name: aspect for k, (name, aspect) in enumerate(pack.aspects.items()) if k in kept}
    note = f"With {topics} topics there is room only for its most discussed aspects: {', '.join(aspects)}."
    return ChosenAspects(aspects, pack.pack, [*pack.notes, note])
