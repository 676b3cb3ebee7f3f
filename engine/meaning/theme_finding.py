"""Finds the points that recur in a corpus's complaints and praise (key point analysis; Bar-Haim et al. 2021)."""

from dataclasses import replace

import numpy as np
import polars as pl
import scipy  # SciPy loads `cluster` and `spatial` on first use, so scoring never pays for those imports.
from scipy import sparse

from ..core.arrays import Array
from ..text.example_clauses import example_headings
from ..text.labelling import Opinions
from .rowwise import unit
from .themes import LEAST_COSINE, NONE, SIGNS, Subjects, ThemeModel, nearest_middle, plain_faults

CLUSTERED_CLAUSES = {-1: 4000, 1: 2000}
"""By sign. Clustering takes time in proportion to their square."""
CLUSTER_COSINE = {-1: 0.42, 1: 0.57}
LEAST_CLUSTER, LEAST_OWN_FAULT = 4, 12
WELL_PLACED = 0.1
"""A clause is not clustered again if its cosine to a subject is this much above the least."""
SAME_SUBJECT = 0.8
"""Subjects whose middles have this cosine are one."""
NEAR_STANDING = 0.6
"""A re-fit adds no subject this near an earlier one, whose clauses it would take."""
SAME_POINT = {"same fault": 0.58, "other faults": 0.85, "no clear fault": 0.48, "praise": 0.75}
"""Themes whose middles have this cosine are one."""
SAME_MERGED_POINT = 0.64
"""The same for complaints with one fault, after a first merging has made their middles less noisy."""
SAME_GENERAL_POINT = 0.42
"""The same for complaints that have one of the `GENERAL_FAULTS`, unless their topics differ."""
GENERAL_FAULTS = (
    "dirty or stained",
    "worn, old or dated",
    "expensive",
    "slow, late or a long wait",
    "crowded",
    "rude, arrogant or cold in manner",
)
"""Within a topic their subject adds little: rude staff and a rude front desk are one problem. With other faults the
subject is the point, as with a missing fridge or a smell of smoke."""
FURTHER_MERGINGS = 3
"""Each makes the middles less noisy, and so can bring more themes together."""
PRAISE, NO_CLEAR_FAULT = -1, -2
"""In place of a fault."""
MAIN_FAULT = 0.55
"""A subject is one problem when this share of the faults that its clauses name are the same."""
RARE_SUBJECT, RARE_MAIN_FAULT, INCIDENT_MAIN_FAULT = 70, 0.38, 0.25
"""A subject with no more clauses than this is seldom several problems, so a lower share will do, and for an
incident a lower one still."""
LEAST_NAMING_FAULTS = 0.35
"""A subject is not one problem unless this share of its clauses name a fault, or it is an incident."""
CLOSE_COSINE, INCIDENT_SHARE = 0.5, 0.55
"""An incident, such as a fire alarm, is a rare subject that is seldom brought up except to complain: of all the clauses
this close to it, this share are complaints."""
MOST_FAINT = 0.55
"""What is more often faint than this is background, such as a patient's own symptoms, and no theme."""
LEAST_KEYWORD_USES, KEYWORD_SHARE = 3, 0.4
"""A theme's keyword is used in so many of its clauses, and those are this share of all that use it."""
GROWTH = 2
"""Themes are drawn up afresh when the reviews have grown or shrunk by this factor, since more reviews part more."""


def candidate_themes(opinions: Opinions, topics: Array, earlier: ThemeModel | None = None) -> ThemeModel:
    """Every theme, however small or vague, and no `name_words`. `earlier` themes stand, and new ones join them.

    `topics` has each clause's likeliest topic, or `NONE`.
    """
    signs, size = opinions.signs, int(np.count_nonzero(opinions.signs))
    if earlier and not 1 / GROWTH < size / max(earlier.founded_on, 1) < GROWTH:
        earlier = None
    subjects = _subjects(opinions, earlier.subjects if earlier else None)
    directions = subjects.directions(opinions)
    subject, fault = subjects.nearest(directions, np.where(opinions.may_complain, -1, signs)), plain_faults(opinions)
    placed, is_faint = (subject != NONE) & (signs != 0), (subject != NONE) & (signs == 0)
    counts, faint = np.zeros((2, len(subjects.signs), opinions.faults.shape[1]), np.int64)
    np.add.at(faint, (subject[is_faint], fault[is_faint]), 1)
    subject, fault, directions = subject[placed], fault[placed], directions[placed]
    np.add.at(counts, (subject, fault), 1)

    part_of, faults = _split_by_fault(counts, subjects.signs, _mostly_complaints(subjects, opinions))
    parts = unit(_sums(directions, part_of[subject, fault], len(faults)))
    theme_of = np.append(_same_points(parts, faults), NONE)[part_of]
    for _ in range(FURTHER_MERGINGS):
        theme = theme_of[subject, fault]
        theme_of = _merged_again(theme_of, _sums(directions, theme), counts, _commonest(topics[placed], theme))
    theme_of[(_totals(theme_of, faint) > MOST_FAINT * _totals(theme_of, faint + counts))[theme_of]] = NONE
    if earlier:
        theme_of = _beside_earlier(theme_of, earlier.theme_of, counts)
    theme, count = theme_of[subject, fault], theme_of.max(initial=NONE) + 1
    chances = _sums(opinions.faults[placed], theme, count)
    usual = chances / chances.max(axis=1, keepdims=True, initial=1e-9)
    middles, founded_on = unit(_sums(directions, theme, count)), earlier.founded_on if earlier else size
    return _with_keywords(ThemeModel(subjects, theme_of, middles, usual, np.empty(0, np.uint64), founded_on), opinions)


def _with_keywords(model: ThemeModel, opinions: Opinions) -> ThemeModel:
    def uses(clauses: pl.DataFrame, *by: str) -> pl.DataFrame:
        return clauses.select(*by, pl.col("words").list.unique()).explode("words").group_by(*by, "words").len()

    own = uses(model.match(opinions).filter(pl.col("sign") < 0), "theme").filter(pl.col("len") >= LEAST_KEYWORD_USES)
    found = own.join(uses(opinions.table), on="words").filter(pl.col("len") >= KEYWORD_SHARE * pl.col("len_right"))
    found = found.sort("theme", "words")
    return replace(model, keywords=found["words"].to_numpy(), keyword_themes=found["theme"].to_numpy())


def _commonest(topics: Array, theme: Array) -> Array:
    """By theme, the topic that most of its clauses have, which may be `NONE`."""
    counts = np.zeros((theme.max(initial=NONE) + 2, topics.max(initial=NONE) + 2))
    np.add.at(counts, (theme, topics - NONE), 1)
    return np.asarray(counts[:-1].argmax(axis=1) + NONE)


def _totals(theme_of: Array, counts: Array) -> Array:
    """By theme, the sum of its cells' counts. The last is that of `NONE`."""
    totals = np.zeros(theme_of.max(initial=NONE) + 2)
    np.add.at(totals, theme_of, counts)
    return totals


def _mostly_complaints(subjects: Subjects, opinions: Opinions) -> Array:
    """(subjects,): whether those who bring it up mostly complain. Many who bring up the pool do not."""
    own, count = np.flatnonzero(subjects.signs < 0), len(subjects.signs)
    directions = unit(opinions.places - subjects.centres[0])
    nearest = np.append(own, count)[nearest_middle(directions, subjects.middles[own], CLOSE_COSINE)]
    complaints, clauses = (np.bincount(some, minlength=count + 1) for some in (nearest[opinions.signs < 0], nearest))
    return np.asarray(complaints > INCIDENT_SHARE * clauses)[:-1]


def _beside_earlier(theme_of: Array, earlier: Array, counts: Array) -> Array:
    """Cells keep their earlier themes. A theme that mostly repeats an earlier one joins it, and any other is new."""
    before, first_new = np.full(theme_of.shape, NONE), earlier.max(initial=NONE) + 1
    before[: len(earlier)] = earlier
    shared = np.zeros((theme_of.max(initial=NONE) + 2, first_new + 1))  # The last row and column are those of NONE.
    np.add.at(shared, (theme_of, before), counts)
    becomes = np.where(shared.argmax(axis=1) < first_new, shared.argmax(axis=1), first_new + np.arange(len(shared)))
    becomes[NONE] = NONE
    return np.where(before != NONE, before, becomes[theme_of])


def _subjects(opinions: Opinions, earlier: Subjects | None) -> Subjects:
    """Earlier subjects stay as they are, and come first."""
    signs = opinions.signs
    centres = np.stack([opinions.places[signs == sign].sum(axis=0) / max((signs == sign).sum(), 1) for sign in SIGNS])
    subjects = earlier or Subjects(centres.astype(np.float32), opinions.places[:0], signs[:0])
    directions = subjects.directions(opinions)
    for sign in SIGNS:
        own, standing = directions[signs == sign], subjects.middles[subjects.signs == sign]
        # The second round clusters what the first left over, and so finds rare subjects.
        found = _new_subjects(own, standing, standing[:0], sign)
        found = found if earlier else _new_subjects(own, standing, found, sign)
        middles, middle_signs = np.vstack([subjects.middles, found]), np.append(subjects.signs, [sign] * len(found))
        subjects = replace(subjects, middles=middles, signs=middle_signs.astype(np.int8))
    return subjects


def _new_subjects(directions: Array, standing: Array, found: Array, sign: int) -> Array:
    """The middles of the subjects `found` so far and of further ones, each moved to the middle of its clauses."""
    least = LEAST_COSINE[sign]
    left = directions[nearest_middle(directions, np.vstack([standing, found]), least + WELL_PLACED) == NONE]
    sample = left[:: len(left) // CLUSTERED_CLAUSES[sign] + 1]
    found = np.vstack([found, unit(_large_sums(sample, _clusters(sample @ sample.T, CLUSTER_COSINE[sign])))])
    nearest = nearest_middle(directions, np.vstack([standing, found]), least)
    sums = _large_sums(directions, np.maximum(nearest - len(standing), NONE))
    middles = unit(_sums(sums, _clusters(unit(sums) @ unit(sums).T, SAME_SUBJECT)))
    return np.asarray(middles[nearest_middle(middles, standing, NEAR_STANDING) == NONE])


def _split_by_fault(counts: Array, signs: Array, mostly_complaints: Array) -> tuple[Array, Array]:
    """From (subjects, faults) counts of clauses: the part that each cell belongs to, and each part's fault.

    A fault that recurs makes a part of its own. A subject's other clauses join its main fault, if it has one.
    """
    part_of, faults = np.full(counts.shape, NONE), list[int]()
    for subject in np.flatnonzero(counts.any(axis=1)):
        named, size = counts[subject, :-1], counts[subject].sum()
        is_incident = size <= RARE_SUBJECT and mostly_complaints[subject]
        share = INCIDENT_MAIN_FAULT if is_incident else RARE_MAIN_FAULT if size <= RARE_SUBJECT else MAIN_FAULT
        has_main = named.max() >= share * named.sum() and named.sum() >= LEAST_NAMING_FAULTS * size
        if has_main or signs[subject] > 0 or is_incident:
            part_of[subject] = len(faults)
            faults.append(PRAISE if signs[subject] > 0 else int(named.argmax()) if has_main else NO_CLEAR_FAULT)
            apart = [fault for fault in np.flatnonzero(named >= LEAST_OWN_FAULT).tolist() if fault != faults[-1]]
        else:
            apart = np.flatnonzero(named >= LEAST_CLUSTER).tolist()
        part_of[subject, apart] = len(faults) + np.arange(len(apart))
        faults += apart
    return part_of, np.array(faults, int)


def _same_points(middles: Array, faults: Array) -> Array:
    """A number for each part, which those that say the same share."""
    praises, unclear = faults == PRAISE, (faults == NO_CLEAR_FAULT)[:, None] | (faults == NO_CLEAR_FAULT)
    needed = np.select(
        [
            praises[:, None] != praises,
            praises[:, None] & praises,
            faults[:, None] == faults,
            unclear,
        ],
        [2, SAME_POINT["praise"], SAME_POINT["same fault"], SAME_POINT["no clear fault"]],
        SAME_POINT["other faults"],
    )
    return _clusters(middles @ middles.T - needed, 0)


def _merged_again(theme_of: Array, sums: Array, counts: Array, topics: Array) -> Array:
    by_fault = np.zeros((len(sums) + 1, counts.shape[1]))
    np.add.at(by_fault, (theme_of, np.arange(counts.shape[1])), counts)
    named, middles = by_fault[:-1, :-1], unit(sums)
    same_fault = (named.argmax(axis=1)[:, None] == named.argmax(axis=1)) & np.outer(
        named.any(axis=1), named.any(axis=1)
    )
    general = np.isin(named.argmax(axis=1), [example_headings("faults").index(fault) for fault in GENERAL_FAULTS])
    same_topic = (topics[:, None] == topics) | (topics[:, None] == NONE) | (topics == NONE)
    needed = np.select([same_fault & same_topic & general, same_fault], [SAME_GENERAL_POINT, SAME_MERGED_POINT], 2)
    return np.append(_clusters(middles @ middles.T - needed, 0), NONE)[theme_of]


def _clusters(likeness: Array, least: float) -> Array:
    """Each row's cluster, by average linkage: two clusters join if their rows' mean likeness is at least this."""
    if len(likeness) < 2:
        return np.zeros(len(likeness), int)
    tree = scipy.cluster.hierarchy.linkage(2 - scipy.spatial.distance.squareform(likeness, checks=False), "average")
    return np.asarray(scipy.cluster.hierarchy.fcluster(tree, 2 - least, "distance") - 1)


def _large_sums(vectors: Array, group: Array) -> Array:
    return np.asarray(_sums(vectors, group)[np.bincount(group[group != NONE]) >= LEAST_CLUSTER])


def _sums(vectors: Array, group: Array, groups: int | None = None) -> Array:
    """(groups, dimensions), without the rows whose group is `NONE`."""
    rows = np.flatnonzero(group != NONE)
    shape = group.max(initial=NONE) + 1 if groups is None else groups, len(vectors)
    return np.asarray(sparse.csr_array((np.ones(len(rows), np.float32), (group[rows], rows)), shape) @ vectors)
