"""Finds the points that recur in a corpus's complaints and praise (key point analysis; Bar-Haim et al. 2021)."""

from dataclasses import replace

import numpy as np
import scipy  # SciPy loads `cluster` and `spatial` on first use, so scoring never pays for those imports.
from scipy import sparse

from ..core.arrays import Array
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
SAME_POINT = {"same fault": 0.58, "other faults": 0.88, "praise": 0.75}
"""Themes whose middles have this cosine are one."""
MAIN_FAULT = 0.55
"""A subject is one problem when this share of the faults that its clauses name are the same."""
RARE_SUBJECT, RARE_MAIN_FAULT = 70, 0.25
"""A subject with no more clauses than this is seldom several problems, so a lower share will do."""
LEAST_NAMING_FAULTS = 0.35
"""No subject is one problem unless this share of its clauses name a fault."""
GROWTH = 2
"""Themes are drawn up afresh when the reviews have grown or shrunk by this factor, since more reviews part more."""


def candidate_themes(opinions: Opinions, earlier: ThemeModel | None = None) -> ThemeModel:
    """Every theme, however small or vague, and no `name_words`. `earlier` themes stand, and new ones join them."""
    size = len(opinions.signs)
    if earlier and not 1 / GROWTH < size / max(earlier.founded_on, 1) < GROWTH:
        earlier = None
    subjects = _subjects(opinions, earlier.subjects if earlier else None)
    directions = subjects.directions(opinions)
    subject = subjects.nearest(directions, opinions.signs)
    placed = subject != NONE
    subject, fault, directions = subject[placed], plain_faults(opinions)[placed], directions[placed]
    counts = np.zeros((len(subjects.signs), opinions.faults.shape[1]), np.int64)
    np.add.at(counts, (subject, fault), 1)

    part_of, faults = _split_by_fault(counts, subjects.signs)
    parts = unit(_sums(directions, part_of[subject, fault], len(faults)))
    theme_of = np.append(_same_points(parts, faults, faults == counts.shape[1] - 1), NONE)[part_of]
    if earlier:
        theme_of = _beside_earlier(theme_of, earlier.theme_of, counts)
    theme, count = theme_of[subject, fault], theme_of.max(initial=NONE) + 1
    chances = _sums(opinions.faults[placed], theme, count)
    usual = chances / chances.max(axis=1, keepdims=True, initial=1e-9)
    middles, founded_on = unit(_sums(directions, theme, count)), earlier.founded_on if earlier else size
    return ThemeModel(subjects, theme_of, middles, usual, np.empty(0, np.uint64), founded_on)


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
    signs, praises = opinions.signs, (opinions.signs > 0).astype(int)
    centres = _sums(opinions.places, praises, 2) / np.bincount(praises, minlength=2).clip(1)[:, None]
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


def _split_by_fault(counts: Array, signs: Array) -> tuple[Array, Array]:
    """From (subjects, faults) counts of clauses: the part that each cell belongs to, and each part's fault.

    A fault that recurs makes a part of its own. A subject's other clauses join its main fault, if it has one.
    """
    part_of, faults, no_fault = np.full(counts.shape, NONE), list[int](), counts.shape[1] - 1
    for subject in np.flatnonzero(counts.any(axis=1)):
        named = counts[subject, :no_fault]
        share = MAIN_FAULT if counts[subject].sum() > RARE_SUBJECT else RARE_MAIN_FAULT
        has_main = named.max() >= share * named.sum()
        if (has_main and named.sum() >= LEAST_NAMING_FAULTS * counts[subject].sum()) or signs[subject] > 0:
            part_of[subject] = len(faults)
            faults.append(int(named.argmax()) if signs[subject] < 0 else no_fault)
            apart = [fault for fault in np.flatnonzero(named >= LEAST_OWN_FAULT).tolist() if fault != faults[-1]]
        else:
            apart = np.flatnonzero(named >= LEAST_CLUSTER).tolist()
        part_of[subject, apart] = len(faults) + np.arange(len(apart))
        faults += apart
    return part_of, np.array(faults, int)


def _same_points(middles: Array, faults: Array, praises: Array) -> Array:
    """A number for each part, which those that say the same share."""
    needed = np.select(
        [praises[:, None] != praises, praises[:, None] & praises, faults[:, None] == faults],
        [2, SAME_POINT["praise"], SAME_POINT["same fault"]],
        SAME_POINT["other faults"],
    )
    return _clusters(middles @ middles.T - needed, 0)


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
