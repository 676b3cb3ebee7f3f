"""A sample's aspects are named as the analyst typed them. This finds the fit's topics, and seeds, that they mean."""

from collections.abc import Iterable, Mapping

from sqlalchemy.orm import Session

from ...engine.core.record import Topic
from ...engine.gold.spelling import ids_meant
from ..fits.reports import fit_summary
from ..fits.topic_edits import get_edits


def seeded_topics(session: Session, fit_id: str | None) -> list[Topic]:
    """Under the names that the analyst gave them."""
    if fit_id is None:
        return []
    renamed = {id: edit.name for id, edit in get_edits(session, fit_id).items() if edit.name}
    topics = fit_summary(session, fit_id).topics
    return [topic.model_copy(update={"name": renamed.get(topic.id, topic.name)}) for topic in topics if topic.is_aspect]


def seeds_for(names: Iterable[str], topics: list[Topic]) -> dict[str, list[str]]:
    """Each name with the seeds of the topic that it means, or else with itself as its only seed."""
    seeds, names = {topic.id: topic.seeds for topic in topics}, list(names)
    meant = ids_meant(names, {topic.id: topic.name for topic in topics})
    return {name: seeds.get(meant.get(name, "")) or _name_as_seed(name) for name in names}


def with_borrowed_seeds(aspects: Mapping[str, list[str]], topics: list[Topic]) -> dict[str, list[str]]:
    """A sample's aspects, where those that have only their own name as a seed take the seeds of these topics."""
    unseeded = [name for name, seeds in aspects.items() if seeds == _name_as_seed(name)]
    return dict(aspects) | seeds_for(unseeded, topics)


def _name_as_seed(name: str) -> list[str]:
    return [name.replace("_", " ")]
