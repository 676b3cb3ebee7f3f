"""Store topic edits by id, and make an id mean one topic throughout a dataset.

Until now each fresh fit numbered its free topics from the start, and an edit found its topic by top words whenever a
fit was opened. That search is made here one last time, for every fit. The current fit's ids become the dataset's. The
other fits keep their own ids, and `fits.lasting_ids` says which of the dataset's ids these stand for.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Json = dict[str, Any]
JSON, MOMENT = sa.JSON(none_as_null=True), sa.DateTime(timezone=True)
ALIKE = 0.5

datasets = sa.table("datasets", sa.column("id"), sa.column("current_fit"), sa.column("last_id_numbers", JSON))
fits = sa.table(
    "fits",
    *map(sa.column, ("id", "dataset_id", "created_at", "previous_id", "version")),
    sa.column("lasting_ids", JSON),
)
old_edits = sa.table(
    "topic_edits",
    *map(sa.column, ("dataset_id", "name")),
    sa.column("created_at", MOMENT),
    sa.column("hidden", sa.Boolean()),
    *(sa.column(name, JSON) for name in ("topic", "merge_into", "seeds")),
)


def upgrade() -> None:
    op.add_column("datasets", sa.Column("last_id_numbers", JSON, nullable=False, server_default="{}"))
    op.add_column("fits", sa.Column("lasting_ids", JSON, nullable=False, server_default="{}"))
    op.add_column("fits", sa.Column("restored_aspects", JSON, nullable=False, server_default="{}"))
    connection = op.get_bind()
    edits = [dict(row) for row in connection.execute(old_edits.select().order_by("created_at")).mappings()]
    op.drop_table("topic_edits")
    new_edits = op.create_table(
        "topic_edits",
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("edit", JSON, nullable=False),
        sa.Column("original_aspect", JSON, nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_topic_edits_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dataset_id", "topic", name=op.f("pk_topic_edits")),
    )
    for dataset_id, current in connection.execute(sa.select(datasets.c.id, datasets.c.current_fit)).all():
        own = [edit for edit in edits if edit["dataset_id"] == dataset_id]
        op.bulk_insert(new_edits, _convert(connection, dataset_id, current, own))


def _convert(connection: sa.Connection, dataset_id: str, current: str | None, edits: list[Json]) -> list[Json]:
    finished = fits.select().where(fits.c.dataset_id == dataset_id, fits.c.version.is_not(None))
    started_from = {row.id: row.previous_id for row in connection.execute(finished.order_by(fits.c.created_at.desc()))}
    records = {fit_id: _record(connection, fit_id) for fit_id in sorted(started_from, key=lambda one: one != current)}
    ids = _DatasetIds(edits, list(records.values()))
    for fit_id, record in records.items():
        connection.execute(fits.update().where(fits.c.id == fit_id).values(lasting_ids=ids.add_fit(record["topics"])))
    # The seeds before any edit are likeliest to be those of the newest fit that was no re-fit.
    unedited_first = [records[fit_id] for fit_id in sorted(started_from, key=lambda one: bool(started_from[one]))]
    rows = {}
    for edit in edits:
        topic, target = ids.of(edit["topic"]), edit["merge_into"] and ids.of(edit["merge_into"])
        values = {"name": edit["name"], "hidden": edit["hidden"], "merge_into": target, "seeds": edit["seeds"]}
        rows[topic] = {
            "dataset_id": dataset_id,
            "topic": topic,
            "created_at": edit["created_at"],
            "edit": {field: value for field, value in values.items() if value not in (None, False)},
            "original_aspect": _original_aspect(edit, unedited_first),
        }
    connection.execute(datasets.update().where(datasets.c.id == dataset_id).values(last_id_numbers={"t": ids.last}))
    return list(rows.values())


class _DatasetIds:
    """Gives one of the dataset's ids to each topic of each fit, and to each reference that an edit holds."""

    def __init__(self, edits: list[Json], records: list[Json]) -> None:
        self.edited = [edit["topic"] for edit in edits]
        self.targets = [edit["merge_into"] for edit in edits if edit["merge_into"]]
        named = [*self.edited, *self.targets, *(topic for record in records for topic in record["topics"])]
        numbers = [int(one["id"][1:]) for one in named if _is_numbered(one)]
        self.last: int = max([0, *numbers, *(record.get("last_topic_number", 0) for record in records)])
        self.topics: dict[str, Json] = {}
        """By the dataset's id, the first topic that was given it."""
        self.references: dict[int, str] = {}
        """The dataset's id for each reference, by the reference's `id()`."""

    def of(self, reference: Json) -> str:
        """A reference that no fit has matched gets an id that no topic has."""
        if not _is_numbered(reference):
            return str(reference["id"])
        return self.references.get(id(reference)) or self.references.setdefault(id(reference), self._new_id())

    def add_fit(self, topics: list[Json]) -> dict[str, list[str]]:
        """The dataset's ids for each topic whose own id is not simply one of them."""
        # Of several edits that found one topic, only the newest showed.
        shown = {topic["id"]: reference for reference in self.edited if (topic := _find(reference, topics))}
        lasting: dict[str, list[str]] = {}
        for topic in filter(_is_numbered, topics):
            references = [shown[topic["id"]]] if topic["id"] in shown else []
            references += [target for target in self.targets if _find(target, topics) is topic]
            taken = {one for ids in lasting.values() for one in ids}
            known = [self.references[id(one)] for one in references if id(one) in self.references]
            ids = [one for one in dict.fromkeys(known) if one not in taken]
            first_shown = topic["id"] in shown and id(references[0]) not in self.references
            if not ids or (first_shown and self._is_edited(ids[0])):
                ids.insert(0, topic["id"] if self._may_keep_id(topic) else self._new_id())
                self.topics.setdefault(ids[0], topic)
            for reference in references:
                self.references.setdefault(id(reference), ids[0])
            lasting[topic["id"]] = ids
        return {topic: ids for topic, ids in lasting.items() if ids != [topic]}

    def _is_edited(self, lasting_id: str) -> bool:
        return any(self.references.get(id(reference)) == lasting_id for reference in self.edited)

    def _may_keep_id(self, topic: Json) -> bool:
        """Whether its id is still unused, or belongs to the same topic of a later fit, which no edit names."""
        holder = self.topics.get(topic["id"])
        return holder is None or (topic["id"] not in self.references.values() and _likeness(holder, topic) >= ALIKE)

    def _new_id(self) -> str:
        self.last += 1
        return f"t{self.last}"


def _original_aspect(edit: Json, records: list[Json]) -> Json | None:
    found = (topic for record in records if (topic := _find(edit["topic"], record["topics"])))
    before = next((topic for topic in found if topic["seeds"] != edit["seeds"]), None)
    return {"seeds": before["seeds"]} if before and edit["seeds"] is not None else None


def _record(connection: sa.Connection, fit_id: str) -> Json:
    chunks = sa.text(
        "SELECT data FROM blob_chunks JOIN blobs ON blobs.id = blob_id WHERE name = :name ORDER BY position"
    )
    data = b"".join(connection.scalars(chunks, {"name": f"fits/{fit_id}/parts/record.json"}))
    return dict(json.loads(data)["record"]) if data else {"topics": []}


def _find(reference: Json, topics: Sequence[Json]) -> Json | None:
    """The topic on which release 0.2 showed an edit."""
    if not _is_numbered(reference):
        return next((topic for topic in topics if topic["id"] == reference["id"]), None)
    alike = [topic for topic in topics if _is_numbered(topic) and _likeness(reference, topic) >= ALIKE]
    return max(alike, key=lambda topic: _likeness(reference, topic), default=None)


def _likeness(reference: Json, topic: Json) -> float:
    ours, theirs = set(reference["words"]), set(topic["words"])
    shared = 1 if ours == theirs else len(ours & theirs) / max(len(ours), len(theirs))
    return float(shared + 0.2 * (topic["id"] == reference["id"]) * (1 + bool(topic["seeds"])))


def _is_numbered(topic: Json) -> bool:
    return bool(re.fullmatch(r"t[0-9]+", topic["id"]))
