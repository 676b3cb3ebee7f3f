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
SAME_POINT = {"same fault": 0.58, "other faults": 0.88, "praise": 0.75}
"""Themes whose middles have this cosine are one."""
MAIN_FAULT = 0.55
"""A subject is one problem when this share of the faults that its clauses name are the same."""
RARE_SUBJECT, RARE_MAIN_FAULT = 70, 0.25
"""A subject with no more clauses than this is seldom several problems, so a lower share will do."""
LEAST_NAMING_FAULTS = 0.35
"""But not unless this share of its clauses name a fault."""


def candidate_themes(opinions: Opinions, earlier: Subjects | None = None) -> ThemeModel:
    """Every theme, however small or vague, and no `name_words`. Starting from `earlier` subjects keeps them steady."""
    subjects = _subjects(opinions, earlier)
    directions = subjects.directions(opinions)
    subject = subjects.nearest(directions, opinions.signs)
    placed = subject != NONE
    subject, fault, directions = subject[placed], plain_faults(opinions)[placed], directions[placed]
    counts = np.zeros((len(subjects.signs), opinions.faults.shape[1]), np.int64)
    np.add.at(counts, (subject, fault), 1)

    part_of, faults = _split_by_fault(counts, subjects.signs)
    sums = _sums(directions, part_of[subject, fault], len(faults))
    theme = _same_points(unit(sums), faults, faults == counts.shape[1] - 1)
    theme_of = np.append(theme, NONE)[part_of]
    chances = _sums(opinions.faults[placed], theme_of[subject, fault])
    usual = chances / chances.max(axis=1, keepdims=True, initial=1e-9)
    return ThemeModel(subjects, theme_of, unit(_sums(sums, theme)), usual, np.empty(0, np.uint64))


def _subjects(opinions: Opinions, earlier: Subjects | None) -> Subjects:
    signs, praises = opinions.signs, (opinions.signs > 0).astype(int)
    centres = _sums(opinions.places, praises, 2) / np.bincount(praises, minlength=2).clip(1)[:, None]
    start = earlier or Subjects(centres, opinions.places[:0], signs[:0])
    start = replace(start, centres=centres.astype(np.float32))
    directions, found = start.directions(opinions), []
    for sign in SIGNS:
        middles = start.middles[start.signs == sign]
        # The second round clusters what the first left over, and so finds rare subjects.
        for _ in range(1 if earlier else 2):
            middles = _with_new_subjects(middles, directions[signs == sign], sign)
        found.append(middles)
    return replace(start, middles=np.concatenate(found), signs=np.repeat(SIGNS, list(map(len, found))))


def _with_new_subjects(middles: Array, directions: Array, sign: int) -> Array:
    left = directions[nearest_middle(directions, middles, LEAST_COSINE[sign] + WELL_PLACED) == NONE]
    sample = left[:: len(left) // CLUSTERED_CLAUSES[sign] + 1]
    middles = np.concatenate([middles, unit(_large_sums(sample, _clusters(sample @ sample.T, CLUSTER_COSINE[sign])))])
    sums = _large_sums(directions, nearest_middle(directions, middles, LEAST_COSINE[sign]))
    return unit(_sums(sums, _clusters(unit(sums) @ unit(sums).T, SAME_SUBJECT)))


def _split_by_fault(counts: Array, signs: Array) -> tuple[Array, Array]:
    """From (subjects, faults) counts of clauses: the part that each cell belongs to, and each part's fault.

    A fault that recurs makes a part of its own. A subject's other clauses join its main fault, if it has one.
    """
    part_of, faults, no_fault = np.full(counts.shape, NONE), list[int](), counts.shape[1] - 1
    for subject in np.flatnonzero(counts.any(axis=1)):
        named = counts[subject, :no_fault]
        has_main = (
            named.max() >= (MAIN_FAULT if counts[subject].sum() > RARE_SUBJECT else RARE_MAIN_FAULT) * named.sum()
        )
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
