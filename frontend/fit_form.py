"""What the form that starts a fit offers, and what it opens with."""

from collections.abc import Mapping
from typing import Any, get_args

from sqlalchemy.orm import Session

from ..engine.core.formats import upper_first
from ..engine.core.settings import NO_ENCODER, Aspect, FitSettings, ModelName, default_encoder
from ..engine.fitting.meaning import wanted_encoder
from ..engine.text.aspect_packs import load_pack, pack_names
from ..service.datasets.datasets import get_dataset
from ..service.fits.next_settings import next_settings
from ..service.fits.results import load_record


def fit_options() -> dict[str, Any]:
    """For fit_settings.html."""
    defaults = FitSettings()
    return {
        "defaults": defaults,
        "models": [(name, f"{name} (recommended)" if name == defaults.model else name) for name in get_args(ModelName)],
        "packs": [(name, upper_first(name)) for name in pack_names()],
        "by_meaning": "For meaning (off on this server)" if default_encoder() == NO_ENCODER else "For meaning",
        "aspect_lines": aspect_lines,
    }


def carried_settings(session: Session, dataset_id: str) -> dict[str, Any]:
    """The settings behind the current fit that are not the defaults."""
    if (current := get_dataset(session, dataset_id).current_fit) is None:
        return {}
    settings = next_settings(session, current)
    carried = settings.model_dump(mode="json", exclude_defaults=True)
    if settings.aspects is None and wanted_encoder(settings):
        # A fit that takes up the encoder would choose its aspects afresh, and might lose some that were edited.
        record = load_record(session, current)
        if record.pack and not record.encoder and _has_room(settings, record.pack):
            carried["aspects"] = record.pack
    return carried


def _has_room(settings: FitSettings, pack: str) -> bool:
    return not isinstance(settings.topics, int) or settings.topics >= len(load_pack(pack).aspects)


def aspect_lines(aspects: Mapping[str, Any]) -> str:
    """The aspects as an analyst types them. `aspectsOf` in static/forms.js reads them back."""
    lines = []
    for name, given in aspects.items():
        aspect = Aspect(seeds=given) if isinstance(given, list) else Aspect(**given)
        # A space before the colon tells an aspect called "about" from a description.
        colon = " :" if name.lower() in ("about", "example") else ":"
        lines.append(f"{name}{colon} {', '.join(aspect.seeds)}".rstrip())
        sentences = [("about", aspect.about), *(("example", example) for example in aspect.examples)]
        lines += [f"  {key}: {' '.join(sentence.split())}" for key, sentence in sentences if sentence]
    return "\n".join(lines)
