"""A seeded walk through uploads, undos, deletions, fits and shares. Each step is compared with a plain model.

Reviews have made-up private words, so a search of any answer or stored byte shows whose words it holds.
For more and longer walks, set WHYSTARS_TEST_SEEDS (as in `1,2,3`) and WHYSTARS_TEST_ROUNDS.
"""

import functools
import itertools
import json
import os
import random
import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta

import polars as pl
import pytest

import whystars
from support.ledger import Ledger, Row
from support.servers import JsonCalls
from support.stored import all_stored, unpacked
from support.uploading import Dataset
from whystars.service.fits import cache

SEEDS = os.environ.get("WHYSTARS_TEST_SEEDS", "1").split(",")
ROUNDS = int(os.environ.get("WHYSTARS_TEST_ROUNDS", "1"))
"""A round takes each kind of step once, in a random order."""

FIT_SETTINGS = {"aspects": "none", "topics": 6, "chains": 1, "sweeps": 10}
HOTELS = [("Elm House", "CA"), ("Oak Lodge", "NY"), ("Ash Court", "NY")]
REPORTS = (
    "summary overview drivers topics words sentences reviews trends method coefficients filters states changes "
    "hidden-topics subratings topic-edits export.zip report.html"
)
PAGES = ("", "/drivers", "/topics", "/reviews", "/subratings", "/report")
FILTERS = [
    ({}, lambda row: True),
    ({"state": "california"}, lambda row: row.state == "CA"),
    ({"item": "oak lodge"}, lambda row: row.item == "Oak Lodge"),
    ({"state": "NY", "rating_max": 4}, lambda row: row.state == "NY" and row.rating <= 4),
    ({"from": "2024-07"}, lambda row: row.date and row.date >= date(2024, 7, 1)),
    ({"extra:trip": "work"}, lambda row: row.trip == "work"),
]


def private_words(data):
    """In rows or bytes. The zeros that NumPy's strings have between their letters are passed over."""
    data = unpacked(data).replace(b"\0", b"") if isinstance(data, bytes) else repr(data).encode()
    return set(re.findall(rb"zorb[a-z]{3}ux", data.lower()))


@functools.cache
def ordinary_reviews():
    return whystars.demo_reviews(200).select("text", "rating").rows()


@dataclass
class Link:
    id: str
    url: str
    passes: object
    """Its filter, as a test of a row."""
    filtered: bool
    snapshot: tuple[str, int] | None
    """The fit and the revision that it shows. A live link has none."""
    revoked: bool = False


class Walk(JsonCalls):
    def __init__(self, service, seed):
        self.service, self.api, self.random = service, service.api, random.Random(seed)
        self.browser, self.stranger = service.client("viewer", prefix=""), service.client(prefix="")
        self.dataset, self.ledger = Dataset(service), Ledger()
        self.home = f"/datasets/{self.dataset.id}"
        self.words = (f"Zorb{''.join(letters)}ux" for letters in itertools.product("bdfgklmnprt", "aeiou", "bdgklmnpt"))
        self.people = map(str, itertools.count(1001))
        self.sent, self.nights, self.undoable, self.links = [], [], [], []
        self.deleted_ids = {}
        self.fits, self.current_fit = {}, None
        """The revision of each finished fit."""
        self.topic_words, self.removed_words = set(), set()
        """The private words that have been in a fit's topics, and those that a step has taken out of the dataset."""

    def begin(self):
        """Give every kind of step something to work on."""
        first = [self.new_row(*self.random.choice(HOTELS), trip=trip) for trip in ["work", "fun"] * 20]
        self.send(first, as_file=True)
        self.undoable.clear()  # These reviews stay, so that there are always enough to fit.
        self.add_with_ids()
        self.add_a_night_without_ids()
        self.fit(disturb=False)
        self.delete([self.ledger.current()[first[0].person]])  # A skipped row has a copy of this one.
        for step in (self.share_a_snapshot, self.share_live, self.edit_a_topic, self.delete_all_who_name_a_person):
            self.take(step)
        self.check_all_that_is_served(reports=100)
        self.check_storage()

    def post(self, path, body=None, **query):
        headers = {"Idempotency-Key": str(self.random.random())}
        return self.api.post(path, json=body, params=query, headers=headers).raise_for_status().json()

    def some(self, items, most):
        items = list(items)
        return self.random.sample(items, min(most, len(items)))

    def either(self):
        return self.random.random() < 0.5

    # Reviews

    def new_row(self, item, state, opening="", trip=None):
        (text, rating), word = self.random.choice(ordinary_reviews()), next(self.words)
        day = date(2024, 1, 1) + timedelta(self.random.randrange(365))
        text = f"{opening}{text} Ask {word}."
        return Row(next(self.people), text, int(rating), day, item, word, state, self.random.randint(1, 5), trip)

    def new_group(self):
        """Reviews that all name one person, often enough for the name to get into a fit's topics."""
        name = next(self.words)
        hotel = self.random.choice([*HOTELS, (f"{name} Inn", "TX")])
        opening = f"{name} insulted us. {name} insulted guests. {name} shouted. {name} shouted lies. "
        return [self.new_row(*hotel, opening) for _ in range(6)]

    def start_file(self, rows, with_ids):
        """Its last line is a faulty copy of a new review, which the service keeps as a skipped row."""
        table = pl.DataFrame([asdict(row) for row in rows], infer_schema_length=None).rename({"person": "id"})
        table = table.drop(*["id"] * (not with_ids), *["trip"] * (not table["trip"].count()))
        new = [place for place, row in enumerate(rows) if row.author and row not in self.sent]
        faulty = table[new[:1]].with_columns(stray=pl.lit("cell")).write_csv(include_header=False)
        answers = {"columns": json.dumps({"scale": "1-5", "subrating": ["service"]})}
        files = {"file": ("reviews.csv", table.write_csv() + faulty)}
        return self.api.post(f"{self.home}/uploads", files=files, data=answers)

    def post_batch(self, rows, with_ids):
        batch = [
            {"id": row.person if with_ids else None, "date": row.date and str(row.date)}
            | {name: getattr(row, name) for name in ("text", "rating", "item", "author", "state")}
            | {"subratings": row.service and {"service": row.service}, "extra": row.trip and {"trip": row.trip}}
            for row in rows
        ]
        return self.dataset.post(batch, scale="1-5")

    def send(self, rows, with_ids=True, as_file=False):
        """By default as a file or as a JSON batch, at random."""
        rows = [row for row in rows if self.ledger.can_recognise(row, with_ids)]
        if not rows:
            return
        if as_file or self.either():
            report = self.dataset.finish(self.start_file(rows, with_ids))
        else:
            report = self.post_batch(rows, with_ids).raise_for_status().json()
        counts = Counter({kind: report[kind] for kind in ("added", "updated", "unchanged", "deleted")})
        assert counts == self.ledger.upload(report["id"], rows, with_ids)
        self.sent += rows
        self.undoable.append(report["id"])

    def signed(self):
        """The current versions, apart from the stock phrases."""
        return [version for version in self.ledger.current().values() if version.row.author]

    def with_known_ids(self, most):
        return self.some((version.row for version in self.signed() if version.has_id), most)

    def add_with_ids(self):
        self.send(self.new_group())

    def add_a_night_without_ids(self):
        self.nights.append([*self.new_group(), Row(next(self.people), "Great!", 5)])
        self.send(self.nights[-1], with_ids=False)

    def repeat_a_night(self):
        for night in self.some(self.nights, 1):
            self.send(night, with_ids=False)

    def overlap(self):
        """Any earlier rows, also those that have since been edited, undone or deleted, and one new review."""
        signed = [row for row in self.sent if row.author]
        removed = [row for row in signed if row.person not in self.ledger.current()]
        rows = {row.person: row for row in self.some(signed, 6) + self.some(signed[-12:], 3) + self.some(removed, 4)}
        self.send([*rows.values(), self.new_row(*self.random.choice(HOTELS))], with_ids=self.either())

    def edit(self):
        word = next(self.words)
        ending = f" {word} refunded us. {word} apologised."
        self.send([replace(row, text=row.text + ending, rating=4) for row in self.with_known_ids(5)])

    def fill_in_a_column(self):
        self.send([replace(version.row, trip="work") for version in self.some(self.signed(), 8)], self.either())
        self.note_fits()
        self.check_reviews(self.current_fit, FILTERS[-1:])

    def send_other_reviews_under_known_ids(self):
        rows = [replace(new, person=old.person) for old in self.with_known_ids(3) for new in self.new_group()[:1]]
        if self.either():
            assert self.post_batch(rows, with_ids=True).status_code == 409
        else:
            upload = self.dataset.finish(self.start_file(rows, with_ids=True), "needs_input")
            self.post(f"/jobs/{upload['job']}/cancel")

    def undo_an_upload_that_a_later_one_repeats(self):
        self.send(group := self.new_group(), self.either())
        self.send(group[:3], with_ids=False)
        self.undo(self.undoable[-2:-1])

    def undo(self, among=None):
        for upload_id in self.some(among or self.undoable[-5:], 1):
            self.post(f"/uploads/{upload_id}/undo")
            self.undoable.remove(upload_id)
            self.ledger.undo(upload_id)

    def delete(self, versions):
        stored_ids = {text: review_id for review_id, text in self.dataset.texts().items()}
        for version in versions:
            review_id = version.row.person if version.has_id else stored_ids[version.row.text]
            self.api.delete(f"{self.home}/reviews/{review_id}").raise_for_status()
            self.deleted_ids[version.row.person] = review_id
            self.ledger.delete(version.row.person)

    def delete_one(self):
        self.delete(self.some(self.signed(), 1))

    def delete_all_who_name_a_person(self):
        """By preference one whose name has been in a fit's topics."""
        names = sorted({one.row.text.split()[0] for one in self.signed() if "insulted us" in one.row.text})
        for name in self.some([name for name in names if name.lower().encode() in self.topic_words] or names, 1):
            self.delete([version for version in self.signed() if name in version.row.text])

    def lift_a_deletion(self):
        for person in self.some(self.ledger.deleted, 1):
            [deletion] = self.get(f"{self.home}/deletions", review=self.deleted_ids[person])
            self.api.delete(f"/deletions/{deletion['id']}").raise_for_status()
            row = self.ledger.deleted.pop(person)[-1].row
            if self.either():
                self.send([row, self.new_row(*HOTELS[0])], self.either())

    # Fits and links

    def finish_fit(self, accepted, disturb=True):
        """To `disturb` a fit, reviews may be removed while it waits for a worker."""
        revision = len(self.ledger.revisions) - 1
        if disturb and self.either():
            self.random.choice([self.delete_one, self.undo])()
        self.service.wait(accepted["job"])
        self.note_fits()
        assert self.fits[accepted["id"]] == revision
        self.topic_words |= private_words(self.get(f"/fits/{accepted['id']}/summary"))

    def fit(self, disturb=True):
        self.finish_fit(self.post(f"{self.home}/fits", FIT_SETTINGS), disturb)

    def refit(self):
        self.finish_fit(self.post(f"/fits/{self.current_fit}/refit"))

    def go_back_to_another_fit(self):
        self.api.put(f"{self.home}/current-fit", json={"fit": self.random.choice(list(self.fits))}).raise_for_status()

    def edit_a_topic(self):
        topic = self.random.choice(self.get(f"/fits/{self.current_fit}/summary")["topics"])
        self.api.patch(f"/fits/{self.current_fit}/topics/{topic['id']}", json={"seeds": []}).raise_for_status()

    def draw_a_sample(self):
        """For raters to label."""
        self.post(
            f"{self.home}/samples", {"aspects": ["service", "room"], "size": 15, "seed": self.random.randrange(1000)}
        )

    def share(self, fit_id, live):
        revision = self.revision_shown(fit_id)
        query, passes = self.random.choice([one for one in FILTERS if any(map(one[1], self.ledger.rows(revision)))])
        link = self.post(f"/fits/{fit_id}/shares", {"live": live}, **query)
        self.links.append(Link(link["id"], link["url"], passes, bool(query), None if live else (fit_id, revision)))

    def share_a_snapshot(self):
        self.share(self.current_fit if self.either() else self.random.choice(list(self.fits)), live=False)

    def share_live(self):
        self.share(self.current_fit, live=True)

    def revoke(self):
        for link in self.some(self.links[:-2], 1):
            self.api.delete(f"/shares/{link.id}").raise_for_status()
            link.revoked = True

    def restart(self):
        cache.clear()

    # Checks

    def note_fits(self):
        """The service chooses the current fit, and starts one of its own when that has lost many reviews."""
        fits = self.get(f"{self.home}/fits")[::-1]
        self.fits = {fit["id"]: fit["revision"] for fit in fits if fit["status"] == "succeeded"}
        [self.current_fit] = [fit["id"] for fit in fits if fit["current"]]

    def revision_shown(self, fit_id):
        return len(self.ledger.revisions) - 1 if fit_id == self.current_fit else self.fits[fit_id]

    def words_allowed(self, fit_id, revision):
        """A fit's topics can have words of reviews that it learnt from, and that have been edited since."""
        return private_words(self.ledger.rows(self.fits[fit_id]) + self.ledger.rows(revision))

    def check_reviews(self, fit_id, filters):
        rows = self.ledger.rows(self.revision_shown(fit_id))
        for query, passes in filters:
            shown = self.get(f"/fits/{fit_id}/reviews", limit=1000, **query)["reviews"]
            expected = [(row.text, row.rating, row.item, row.author) for row in rows if passes(row)]
            assert Counter((one["text"], one["rating"], one["item"], one["author"]) for one in shown) == Counter(
                expected
            )

    def check_reports(self, fit_id, most):
        allowed = self.words_allowed(fit_id, self.revision_shown(fit_id))
        paths = [f"/api/v1/fits/{fit_id}/{name}" for name in REPORTS.split()] + [f"/fits/{fit_id}{p}" for p in PAGES]
        for path in self.some(paths, most):
            assert private_words(self.browser.get(path).raise_for_status().content) <= allowed, path

    def check_link(self, link):
        page = self.stranger.get(link.url)
        assert page.status_code == (404 if link.revoked else 200)
        if not link.revoked:
            fit_id, revision = link.snapshot or (self.current_fit, -1)
            rows = list(filter(link.passes, self.ledger.rows(revision)))
            assert int(re.search(r'class="lead">\s*(\d+) review', page.text)[1]) == len(rows)
            allowed = private_words(rows) if link.filtered else self.words_allowed(fit_id, revision)
            assert private_words(page.content) <= allowed

    def check_storage(self):
        """Once the jobs have run, the database holds the private words of the stored versions and no others."""
        self.service.run_jobs()
        self.note_fits()
        expected, found = self.stored_words(), set()
        for place, data in set(all_stored()):
            found |= (words := private_words(data))
            assert words <= expected, place
        assert found == expected
        assert {job["status"] for job in self.get("/jobs")} <= {"succeeded", "cancelled"}

    def check_step(self, removed_words):
        """Jobs do not run here, so an erasure may still be waiting."""
        self.note_fits()
        assert Counter(self.dataset.texts().values()) == Counter(row.text for row in self.ledger.rows())
        assert len(self.get(f"{self.home}/deletions", limit=1000)) == len(self.ledger.deleted)
        self.check_reviews(self.current_fit, [FILTERS[0], self.random.choice(FILTERS[1:])])
        if self.links and self.either():
            self.check_link(self.random.choice(self.links))
        else:
            self.check_reviews(self.random.choice(list(self.fits)), self.some(FILTERS, 1))
        if removed_words:
            for fit_id in self.fits:
                assert not private_words(self.get(f"/fits/{fit_id}/summary")) & removed_words
            self.check_reports(self.current_fit, most=2)

    def check_all_that_is_served(self, reports):
        listed = {link["id"]: link["active"] for link in self.get(f"/fits/{self.current_fit}/shares")}
        assert listed == {link.id: not link.revoked for link in self.links}
        for link in self.links:
            self.check_link(link)
        for fit_id in self.fits:
            self.check_reviews(fit_id, FILTERS[:1])
        self.check_reports(self.random.choice(list(self.fits)), most=reports)

    def stored_words(self):
        return private_words([version.row for version in self.ledger.versions])

    def take(self, step):
        print("Step:", step.__name__)
        before = self.stored_words()
        step()
        self.check_step(removed := before - self.stored_words())
        self.removed_words |= removed

    def round(self):
        steps = [self.add_with_ids, self.add_a_night_without_ids, self.repeat_a_night, self.overlap, self.overlap]
        steps += [self.edit, self.fill_in_a_column, self.send_other_reviews_under_known_ids, self.undo]
        steps += [self.undo_an_upload_that_a_later_one_repeats, self.draw_a_sample, self.restart, self.check_storage]
        steps += [self.delete_one, self.delete_all_who_name_a_person, self.lift_a_deletion, self.fit, self.refit]
        steps += [self.go_back_to_another_fit, self.edit_a_topic, self.share_a_snapshot, self.share_live, self.revoke]
        for step in self.some(steps, len(steps)):
            self.take(step)
        self.check_all_that_is_served(reports=6)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_service_agrees_with_a_plain_model_at_every_step(service_on_both, seed, request):
    walk = Walk(service_on_both, request.node.callspec.id)
    walk.begin()
    for _ in range(ROUNDS):
        walk.round()
    walk.check_storage()
    assert walk.topic_words & walk.removed_words, "No word of a topic was removed, so the walk proves little."
