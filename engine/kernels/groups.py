"""Loops over groups of reviews, which reports run afresh for every filter. No index is checked here."""

import numpy as np

from ..core.arrays import Array
from .compiler import kernel


@kernel
def number_keys(keys: Array) -> tuple[Array, Array]:
    """Number distinct uint64 keys in order of appearance. Returns each row's number, and each number's first row."""
    bits = 1
    while 1 << bits < 2 * len(keys):
        bits += 1
    slots = np.full(1 << bits, -1, np.int32)
    numbers, first, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), 0
    for row, key in enumerate(keys):
        slot = np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
        while slots[slot] >= 0 and keys[first[slots[slot]]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], first[count] = count, row
            count += 1
        numbers[row] = slots[slot]
    return numbers, first[:count]


@kernel
def add_rows(group: Array, values: Array, sums: Array, squares: Array) -> None:
    """Add each row of `values` to its group's row of `sums`, and its squares to `squares`. Group -1 is left out."""
    for row in range(len(group)):
        place = group[row]
        if place >= 0:
            for k in range(values.shape[1]):
                value = np.float64(values[row, k])
                sums[place, k] += value
                squares[k] += value * value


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
def excess_spread(group: Array, groups: int, means: Array, counts: Array, weights: Array, noise: Array) -> Array:
    """(outcomes,) the moment estimate of the variance between the clusters of a group, for these weights.

    With w the weights and f = w (1 - w / the group's total w), it is
    (sum of w (mean - the group's weighted mean)^2 - noise * sum of f / count) / sum of f, and at least 0.
    """
    clusters, outcomes = means.shape
    total, centre = np.zeros((groups, outcomes)), np.zeros((groups, outcomes))
    for c in range(clusters):
        for k in range(outcomes):
            total[group[c], k] += weights[c, k]
            centre[group[c], k] += weights[c, k] * means[c, k]
    excess, room, whole = np.zeros(outcomes), np.zeros(outcomes), np.zeros(outcomes)
    for c in range(clusters):
        for k in range(outcomes):
            weight = weights[c, k]
            if weight > 0:
                free = weight * (1 - weight / total[group[c], k])
                distance = means[c, k] - centre[group[c], k] / total[group[c], k]
                excess[k] += weight * distance * distance - noise[k] * free / counts[c, k]
                room[k] += free
                whole[k] += weight
    for k in range(outcomes):
        excess[k] = max(excess[k] / room[k], 0.0) if room[k] > 1e-9 * whole[k] else 0.0
    return excess
