"""An example for every schema of the OpenAPI document, put together from one synthetic value per field name.

Most field names occur in many schemas, so one table keeps the examples short to write and in agreement with each other.
A schema in `WHOLE_EXAMPLES`, and a model or field with `examples` of its own, is shown as given.
"""

from typing import Any

from ..engine.core.settings import DEFAULT_ENCODER

Schema = dict[str, Any]


def _by_name(names_by_value: dict[Any, str]) -> dict[str, Any]:
    """Invert one of the tables below, which give each value the names of its fields, separated by spaces."""
    return {name: value for value, names in names_by_value.items() for name in names.split()}


# A field is looked up as Model.field, then by its name, then by its last word. A list's items go by the list's name.
TEXTS = {
    "3f2a9c1d5e7b8a40": "id",
    "d41c7e09b2a6f358": "dataset_id DatasetView.id",
    "f86b02d7c94e1a35": "fit fit_id current_fit FitView.id",
    "9e5d3b71a0c8f426": "job JobView.id",
    "service": "topic topics aspect aspects subrating predictor predictors labelled found asked kept Subrating.id "
    "TopicRow.id TopicSummary.id HiddenTopic.id",
    "rooms": "missed extra new vanished against into",
    "Service": "name",
    "h4": "theme themes ThemeRow.id",
    "The staff was rude": "ThemeRow.name ThemeGap.name ThemeChange.name",
    "The complaint “The staff was rude” rose from 14% to 23%.": "ThemeChange.message",
    "Guest reviews": "DatasetView.name SampleView.name",
    "nightly feed": "KeyView.name CreatedKey.name NewKey.name",
    "Rater A": "RaterView.name RaterLink.name NewRater.name raters",
    "staff": "words seeds distinctive keywords",
    "The staff were rude.": "text",
    "At check-in ": "before",
    ", but the pool was warm.": "after",
    "web-17": "review ReviewView.id MarkedReview.id Scored.id",
    "Complaints about service rose from 14% to 23%.": "message",
    "Complaints about service cost 0.62 stars.": "Finding.text SegmentComparison.text finding",
    "These are associations, not causes.": "caveat",
    "CA": "state segment value",
    "California": "label description StatePoint.name SegmentEstimate.name",
    "state": "by column key Column.label",
    "Harbour Inn": "item",
    "guest-4": "author",
    "reviews.csv": "filename file",
    "spending": "measure MeasureView.name",
    "rating": "option columns choices rating",
    "Which column holds the rating?": "question",
    "0 3 * * *": "cron",
    "At 03:00 every day": "ScheduleView.description",
    "America/New_York": "timezone",
    "https://example.com/whystars": "url",
    "https://whystars.example.com/shared/TOKEN": "CreatedShare.url",
    "California, from 2024-01-01": "Share.description CreatedShare.description",
    "2026-03-31T03:00:20Z": "finished_at last_tried_at",
    "2026-04-30T03:00:00Z": "expires_at",
    "2026-04-01T07:00:00Z": "next_run_at",
    "/label/TOKEN": "path",
    "ws_KEY": "CreatedKey.key",
    "whsec_SECRET": "secret",
    "Delivered.": "result",
    "review": "unit",
    "Parking is an amenity.": "guidance",
    "log_likelihood": "quantity",
    "business": "ReviewView.extra",
    "fit": "JobView.kind",
    "manual": "origin",
    "trusted": "verdict",
    "Its sentences have little in common.": "doubts",
    "aspects": "model method",
    "hotels": "pack",
    DEFAULT_ENCODER: "encoder",
    "How staff treat guests.": "about",
    "Nobody came to the desk.": "examples",
    "0.1.0": "version",
    "Not Found": "title",
    "There is no fit with the id '3f2a'. It may have been deleted.": "detail",
}
COUNTS = {
    1500: "reviews rows imported added total",
    210: "Driver.reviews ThemeRow.reviews",
    150: "Holdout.reviews",
    50: "min_new_reviews",
    48000: "tokens",
    400: "sweeps",
    404: "status",
    200: "entries",
    0: "start at crashes failures repeats updated unchanged unrated textless wordless_reviews unread",
    20: "stop",
    4: "chains",
    1: "revision rank chain colour entry saved",
}
FIGURES = {
    -0.62: "stars value estimate raw sentiment gap explained",
    -0.66: "low",
    -0.58: "high",
    3.8: "rating average score given estimated subratings",
    2.0: "ReviewView.rating ReviewView.subratings Sentence.rating MarkedReview.rating",
    2.4: "predicted_rating Scored.subratings",
    0.7: "rmse",
    0.85: "topics_rmse",
    0.5: "topics_r2",
    1.2: "baseline_rmse",
    9.4: "gain_z topics_gain_z",
    -6.6: "word_log_likelihood",
    0.55: "mention",
    0.043: "WhatIf.stars",
    0.041: "WhatIf.low",
    0.046: "WhatIf.high",
    3.843: "new_average",
    0.66: "r2 f1 kappa accuracy precision recall",
    0.97: "probability stability Mentioned.mention Mentioned.complaint",
    1.01: "rhat",
    850.0: "ess",
    0.01: "p_value chi_squared_p_value Mentioned.praise",
    0.05: "level error",
    0.09: "gain difference beyond_season LikeForLike.value",
    0.08: "gain_low Change.low ThemeChange.low LikeForLike.low",
    0.1: "gain_high Change.high ThemeChange.high LikeForLike.high",
    0.12: "reach_low",
    0.16: "reach_high",
    0.23: "after",
    -0.5: "change",
    0.07: "new_reach",
    3.1: "seconds",
    1.0: "lowest progress",
    5.0: "highest",
}
VALUES = {"string": _by_name(TEXTS), "integer": _by_name(COUNTS), "number": _by_name(FIGURES)}
VALUES["boolean"] = _by_name({True: "supported active current blind alert"})
FALLBACKS: dict[str, Any] = {"integer": 12, "number": 0.14, "boolean": False}
FORMATS = {"date": "2026-03-31", "date-time": "2026-03-31T03:00:00Z"}
EMPTY_FIELDS = {
    "Problem.errors",
    "UploadView.removed",
    *("error", "passed_over", "note", "revoked_at", "merged_into", "next_cursor", "preview", "reasons", "remedies"),
    *("notes", "questions", "others", "skipped", "skipped_rows", "missing_seeds", "stage", "seconds_left"),
    *("next_try_at", "previous_id", "labels", "implied_subratings", "stickiness", "polarity_words", "details"),
    *("topic_curve", "topic_changes", "CreatedWebhook.last_tried_at", "CreatedWebhook.last_result", "disabled_at"),
    *("tied_with", "tied_themes", "could_be", "Finding.column", "Finding.value", "encoder_problem", "Filters.language"),
}
"""Fields that are null or empty after a successful first fit with the default settings."""
MAPPING_KEYS = {"values": "CA", "errors": "CA", "extra": "trip"}
"""A mapping's example has one key: the topic `service`, unless the field is listed here."""
WHOLE_EXAMPLES = {
    "Choices": {"rating": "score", "scale": [1, 10]},
    "Columns": {"text": ["title", "review"], "rating": "score", "date": "posted"},
    "GridSettings": {"share_priors": [0.1, 1], "word_priors": [0.01, 0.1]},
}
"""Models whose fields do not mean what their names do elsewhere, or are all optional."""


def add_examples(document: Schema) -> None:
    """Give an example to each named schema, and to each body that is not simply one of them."""
    schemas = document["components"]["schemas"]
    for name, example in WHOLE_EXAMPLES.items():
        schemas[name]["examples"] = [example]
    for schema in schemas.values():
        schema.setdefault("examples", [_example(schema, schemas)])
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        for body in (operation.get("requestBody", {}), *operation["responses"].values()):
            for content in body.get("content", {}).values():
                if (schema := content.get("schema")) and "$ref" not in schema:
                    schema.setdefault("examples", [_example(schema, schemas)])


def _example(schema: Schema, schemas: Schema, model: str = "", field: str = "") -> Any:
    def inner(part: Schema) -> Any:
        return _example(part, schemas, model, field)

    names = f"{model}.{field}", field, field.rpartition("_")[2]
    empty = not EMPTY_FIELDS.isdisjoint(names[:2])
    match schema:
        case {"examples": [value, *_]} | {"const": value}:
            return value
        case {"type": "array"} if field == "scale":
            return [1, 5]
        case {"$ref": "#/components/schemas/Estimate"}:
            value = inner({"type": "number"})
            return {"value": value, "low": round(value - 0.02, 2), "high": round(value + 0.02, 2)}
        case {"$ref": address}:
            return inner(schemas[address.rpartition("/")[2]])
        case {"anyOf": options}:
            real = [option for option in options if option != {"type": "null"}]
            return None if empty and real != options else inner(real[0])
        case {"enum": values}:
            return next((one for one in ("succeeded", "promoted") if one in values), schema.get("default", values[0]))
        case {"properties": fields}:
            # A request body, known by its forbidding extra fields, is shown without its optional fields.
            request = schema.get("additionalProperties") is False or schema["title"].startswith("Body_")
            return {
                name: _example(part, schemas, schema["title"], name)
                for name, part in fields.items()
                if not request or name in schema.get("required", ()) or "examples" in part
            }
        case {"prefixItems": parts}:
            return [inner(part) for part in parts]
        case {"items": part}:
            return [] if empty else [inner(part)]
        case {"additionalProperties": dict(part)}:
            return {} if empty else {MAPPING_KEYS.get(field, "service"): inner(part)}
        case {"format": format} if format in FORMATS:
            return VALUES["string"].get(field, FORMATS[format])
        case {"type": "string" | "integer" | "number" | "boolean" as kind}:
            known = VALUES.get(kind, {})
            return next(
                (known[name] for name in names if name in known), schema.get("default", FALLBACKS.get(kind, field))
            )
    return {}
