"""Loops over groups of reviews, which reports run afresh for every filter. No index is checked here."""

import numpy as np

from ..core.arrays import Array
from .compiler import kernel


@kernel
def number_keys(keys: Array) -> tuple[Array, Array]:
    """Number distinct uint64 keys in order of appearance. Returns each row's number, and each number's first row."""
    numbers, first, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), 0
    # Most columns have few distinct keys. The table starts small enough for the processor's cache, and grows.
    for bits in range(12, 64, 3):
        slots, held = np.full(1 << bits, -1, np.int32), np.empty(1 << bits, np.uint64)
        count = 0
        for row, key in enumerate(keys):
            slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
            while slots[slot] >= 0 and held[slot] != key:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            if slots[slot] < 0:
                slots[slot], held[slot], first[count] = count, key, row
                count += 1
                if 2 * count > len(slots):
                    break
            numbers[row] = slots[slot]
        else:
            break
    return numbers, first[:count]


@kernel
def add_rows(group: Array, rows: Array, weights: Array, values: Array, first: int, sums: Array, squares: Array) -> None:
    """Add `values[rows[i], first:]`, weighted, to row `group[i]` of `sums`, and its plain squares to `squares`.

    Group -1 is left out. Empty `rows` stand for every row, and empty `weights` for ones.
    """
    for at in range(len(group)):
        if group[at] >= 0:
            place, row = np.uint64(group[at]), np.uint64(rows[at] if len(rows) else at)
            weight = weights[at] if len(weights) else 1.0
            for k in range(np.uint64(len(squares))):
                value = np.float64(values[row, np.uint64(first) + k])
                sums[place, k] += value * weight
                squares[k] += value * value


@kernel
def add_members(
    group: Array, rows: Array, weights: Array, starts: Array, members: Array, column: Array, sums: Array, counts: Array
) -> None:
    """For each distinct member of list `rows[i]`, add a weight to `sums[group[i], column[member]]` and count it.

    Group -1 is left out. Empty `weights` stand for ones. The last column is for unwanted members, and ends as zeros.
    """
    last_seen = np.full(len(counts), -1)
    for at in range(len(group)):
        if group[at] >= 0:
            place, row = np.uint64(group[at]), np.uint64(rows[at])
            weight = weights[at] if len(weights) else 1.0
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
                k = np.uint64(column[members[entry]])
                is_new = np.float64(last_seen[k] != at)
                last_seen[k] = at
                sums[place, k] += is_new * weight
                counts[k] += is_new
    sums[:, -1], counts[-1] = 0, 0


@kernel
def add_known(group: Array, values: Array, counts: Array, sums: Array, squares: Array) -> None:
    """Count and add up each group's values that are not NaN, and their squares. Group -1 is left out."""
    for row in range(len(group)):
        place = group[row]
        if place >= 0:
            for k in range(values.shape[1]):
                known = values[row, k] == values[row, k]
                value = np.float64(values[row, k]) if known else 0.0
                counts[place, k] += known
                sums[place, k] += value
                squares[place, k] += value * value


@kernel
def centre_groups(group: Array, sizes: Array, values: Array) -> float:
    """Take each group's mean off its values, in place. Returns the total size of the groups' sums before that."""
    sums = np.zeros(len(sizes))
    for row in range(len(group)):
        sums[np.uint64(group[row])] += values[row]
    means = sums / np.maximum(sizes, 1)
    for row in range(len(group)):
        values[row] -= means[np.uint64(group[row])]
    size = 0.0
    for one in sums:  # Loading a kernel that calls `sum` imports SciPy's linear algebra.
        size += abs(one)
    return size


@kernel
def excess_spread(
    group: Array, groups: int, means: Array, counts: Array, noise: Array, within: Array, between: Array
) -> Array:
    """(outcomes,) the moment estimate of the variance between the clusters of a group.

    With weights w = count / (within + between * count) and f = w (1 - w / the group's total w), it is
    (sum of w (mean - the group's weighted mean)^2 - noise * sum of f / count) / sum of f, and at least 0.
    `counts` has a column for each outcome, or one for all.
    """
    clusters, outcomes = means.shape
    step = np.uint64(counts.shape[1] > 1)
    total, centre = np.zeros((groups, outcomes)), np.zeros((groups, outcomes))
    for c in range(clusters):
        g = np.uint64(group[c])
        for k in range(np.uint64(outcomes)):
            weight = counts[c, k * step] / (within[k] + between[k] * counts[c, k * step])
            total[g, k] += weight
            centre[g, k] += weight * means[c, k]
    excess, room, whole = np.zeros(outcomes), np.zeros(outcomes), np.zeros(outcomes)
    for each in range(groups):
        for k in range(outcomes):
            whole[k] += total[each, k]
            total[each, k] = total[each, k] if total[each, k] > 0 else 1.0
            centre[each, k] /= total[each, k]
    for c in range(clusters):
        g = np.uint64(group[c])
        for k in range(np.uint64(outcomes)):
            count = counts[c, k * step]
            each = (count > 0) / (within[k] + between[k] * count)
            weight, distance = each * count, means[c, k] - centre[g, k]
            free = 1 - weight / total[g, k]
            excess[k] += weight * distance * distance - noise[k] * free * each
            room[k] += weight * free
    for k in range(outcomes):
        excess[k] = max(excess[k] / room[k], 0.0) if room[k] > 1e-9 * whole[k] else 0.0
    return excess
