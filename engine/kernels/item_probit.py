"""The ordinal probit with item effects integrated out by expectation propagation (Minka 2001).

    level(i) = l  when  c[l] < eta(i) + N(0, 1) < c[l + 1],    eta(i) = x(i) beta + u[item(i)]
    u[j] ~ N(z(j) gamma, tau2),    z(j) = weight[j] * (the item's total of each label, its number of reviews)

The parameters lie in one vector: beta (effects), gamma (effects + 1), then c (levels + 1, both ends far away).
Reviews are in item order, and x is sparse: review i has the effects `labels[start[i]:start[i + 1]]`, in rising order.

Each review's likelihood is approximated by a Gaussian site, whose slope in eta is
`site[0] + site[1] * (c[l] - eta) + site[2] * (c[l + 1] - eta)`. This is exact for an item with one review.
Laplace's method, which uses the mode of u, would shrink every coefficient in that case.
"""

import math

import numpy as np

from ..core.arrays import Array
from .compiler import inline, inline_allocating, kernel
from .normal import interval, pdf

TAIL = 25.0
"""A rating's distance from its prediction is capped at this many deviations, so that no probability underflows."""


@kernel
def sparse_labels(present: Array, rows: Array, start: Array, labels: Array) -> None:
    """Write these rows of `present` in sparse form, to `start` and `labels`. `labels` needs one spare element."""
    filled = 0
    start[0] = 0
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for effect in range(present.shape[1]):
            labels[np.uint64(filled)] = effect
            filled += present[row, effect]
        start[i + 1] = filled


@inline_allocating
def _label_sums(start: Array, labels: Array, coefficients: Array) -> Array:
    """Each review's x beta, as differences of one running sum: a short loop per review is often mispredicted."""
    running, total = np.zeros(start[-1] + 1), 0.0
    for at in range(start[-1]):
        total += coefficients[labels[at]]
        running[at + 1] = total
    sums = np.empty(len(start) - 1)
    for i in range(len(sums)):
        sums[i] = running[np.uint64(start[i + 1])] - running[np.uint64(start[i])]
    return sums


@inline
def _slope(sites: Array, i: int, low: float, high: float) -> float:
    """Site i's slope at u = 0, where `low` and `high` are its cut points less x beta."""
    return float(sites[i, 0] + sites[i, 1] * low + sites[i, 2] * high)


@inline
def _item_sums(
    first: int,
    last: int,
    weight: float,
    level: Array,
    fixed: Array,
    context: Array,
    gamma: Array,
    cuts: Array,
    sites: Array,
) -> tuple[float, float, float]:
    """The prior mean of an item's u, and the precision and the slope at u = 0 that its reviews' sites add."""
    prior_mean = precision = shift = 0.0
    for i in range(first, last):
        prior_mean += weight * (context[i] + gamma[-1])
        precision += sites[i, 1] + sites[i, 2]
        shift += _slope(sites, i, cuts[level[i]] - fixed[i], cuts[level[i] + 1] - fixed[i])
    return prior_mean, precision, shift


@inline
def _site(low: float, high: float, variance: float) -> tuple[float, float, float, float, float]:
    """The Gaussian site that, averaged over the cavity, has the slopes and curvature of the exact likelihood.

    `low` and `high` are the cut points less the cavity's mean. Returns the slopes in those two, and minus the
    second derivatives: low-low, low-high and high-high.
    """
    shrink = 1 / math.sqrt(1 + variance)
    a, b = low * shrink, high * shrink
    excess = max(a - TAIL, 0.0) + min(b + TAIL, 0.0)
    a, b = a - excess, b - excess
    scale = shrink / interval(a, b)
    g_low = -pdf(a) * scale if a > -2 * TAIL else 0.0
    g_high = pdf(b) * scale if b < 2 * TAIL else 0.0
    h_low, h_both, h_high = g_low * (g_low + a * shrink), g_low * g_high, g_high * (g_high + b * shrink)
    w_low, w_high = h_low + h_both, h_high + h_both
    undo = variance / (1 - variance * (w_low + w_high))
    pull = undo * (g_low + g_high)
    return (
        g_low + w_low * pull,
        g_high + w_high * pull,
        h_low + undo * w_low * w_low,
        h_both + undo * w_low * w_high,
        h_high + undo * w_high * w_high,
    )


@kernel
def linearise(
    start: Array,
    labels: Array,
    level: Array,
    item_start: Array,
    weight: Array,
    effects: int,
    parameters: Array,
    tau2: float,
    sites: Array,
) -> tuple[Array, Array, float, float]:
    """Refresh `sites` in place. Return the log likelihood's gradient and curvature, and tau2's score and information.

    The curvature is minus the Hessian. Only its lower triangle is filled.
    """
    size, first_cut = len(parameters), 2 * effects + 1
    gamma, cuts = parameters[effects:first_cut], parameters[first_cut:]
    fixed, context = _label_sums(start, labels, parameters), _label_sums(start, labels, gamma)
    gradient, curvature = np.zeros(size), np.zeros((size, size))
    cross, z = np.zeros(size), np.zeros(size)
    touched, values = np.empty(size, np.uint32), np.empty(size)
    score = information = 0.0
    for j in range(len(weight)):
        first, last = item_start[j], item_start[j + 1]
        alone = last - first == 1
        prior_mean, precision, shift = _item_sums(first, last, weight[j], level, fixed, context, gamma, cuts, sites)
        for i in range(first, last):
            below, above = first_cut + level[i], first_cut + level[i] + 1
            low, high = parameters[below] - fixed[i], parameters[above] - fixed[i]
            if alone:
                # u only widens the noise, so the likelihood is a probit's own, with a larger deviation.
                narrow = 1 / (1 + tau2)
                shrink = math.sqrt(narrow)
                g_low, g_high, h_low, h_both, h_high = _site(low * shrink, high * shrink, 0.0)
                g_low, g_high = g_low * shrink, g_high * shrink
                h_low, h_both, h_high = h_low * narrow, h_both * narrow, h_high * narrow
                mean = 0.0
            else:
                precision -= sites[i, 1] + sites[i, 2]
                shift -= _slope(sites, i, low, high)
                variance = tau2 / (1 + tau2 * precision)
                mean = prior_mean + variance * (shift - precision * prior_mean)
                g_low, g_high, h_low, h_both, h_high = _site(low - mean, high - mean, variance)
            w_low, w_high = h_low + h_both, h_high + h_both
            w = w_low + w_high
            g_low, g_high = g_low - w_low * mean, g_high - w_high * mean
            slope = -g_low - g_high
            gradient[below] += g_low
            gradient[above] += g_high
            curvature[below, below] += h_low
            curvature[above, below] += h_both
            curvature[above, above] += h_high
            for at in range(start[i], start[i + 1]):
                effect = labels[np.uint64(at)]
                gradient[effect] += slope
                curvature[below, effect] -= w_low
                curvature[above, effect] -= w_high
                for other in range(start[i], at + 1):
                    curvature[effect, labels[np.uint64(other)]] += w
            if not alone:
                sites[i, 0], sites[i, 1], sites[i, 2] = slope - w_low * low - w_high * high, w_low, w_high
                precision += w
                shift += slope
                cross[below] -= w_low
                cross[above] -= w_high
                for at in range(start[i], start[i + 1]):
                    cross[labels[np.uint64(at)]] += w
                    z[effects + labels[np.uint64(at)]] += weight[j]
        if alone:
            continue

        # Move the item's quadratic from u = 0 to u = z gamma, then integrate u out: a Schur complement.
        z[2 * effects] = weight[j] * (last - first)
        shift -= precision * prior_mean
        variance = tau2 / (1 + tau2 * precision)
        kept = 1 - variance * precision
        count = 0
        for k in range(size):
            if cross[k] != 0.0 or z[k] != 0.0:
                touched[count], values[count] = k, cross[k] + z[k]
                count += 1
        for p in range(count):
            k, value = touched[p], values[p]
            if effects <= k < first_cut:
                gradient[k] += value * shift * kept
                with_cross, with_z = value * kept, value * precision * kept
            else:
                gradient[k] -= value * (prior_mean + variance * shift)
                with_cross, with_z = -value * variance, value * kept
            for q in range(p + 1):
                other = touched[q]
                curvature[k, other] += with_cross * cross[other] + with_z * z[other]
        for p in range(count):
            cross[touched[p]] = z[touched[p]] = 0.0
        score += (shift * kept) ** 2 - precision * kept
        information += (precision * kept) ** 2
    return gradient, curvature, score / 2, information / 2


@inline
def _read(curves: Array, draw: int, place: float) -> float:
    place = min(max(place, 0.0), curves.shape[1] - 1.001)
    left = np.uint32(place)
    return float(curves[draw, left] + (place - left) * (curves[draw, left + np.uint32(1)] - curves[draw, left]))


@inline
def _add_multiple(sums: Array, factor: float, draws: Array, parameter: int) -> None:
    for draw in range(len(sums)):
        sums[draw] += factor * draws[parameter, draw]


@kernel
def star_effects(
    start: Array,
    labels: Array,
    level: Array,
    item_start: Array,
    weight: Array,
    effects: int,
    wanted: int,
    draws: Array,
    tau2: float,
    sites: Array,
    rng: np.random.Generator,
    grids: Array,
    curves: Array,
) -> Array:
    """(wanted, draws): each of the first effects' mean change in expected stars, over the reviews that have it.

    `draws` has a column of parameters for each draw. `curves[:, draw]` holds expected stars on the even `grids[draw]`
    of eta: row 0 given u, and row 1 averaged over it, for reviews that are alone in their item.
    An effect that no review has is tried on the average review.
    """
    count, first_cut = draws.shape[1], 2 * effects + 1
    lowest, density = grids[:, 0].copy(), 1 / (grids[:, 1] - grids[:, 0])
    totals, reviews_with = np.zeros((wanted, count)), np.zeros(effects)
    u, eta, eta_sum, loading = np.empty(count), np.empty(count), np.zeros(count), np.zeros(len(draws))
    for j in range(len(weight)):
        first, last = item_start[j], item_start[j + 1]
        alone = last - first == 1
        u[:] = 0.0
        if not alone:
            # The mean of u is linear in the parameters, so one pass over the item's reviews serves every draw.
            precision = sites[first:last, 1:].astype(np.float64).sum()
            variance, constant = tau2 / (1 + tau2 * precision), 0.0
            context = weight[j] * (1 - variance * precision)
            for i in range(first, last):
                constant += variance * sites[i, 0]
                loading[2 * effects] += context
                loading[first_cut + level[i]] += variance * sites[i, 1]
                loading[first_cut + level[i] + 1] += variance * sites[i, 2]
                for at in range(start[i], start[i + 1]):
                    loading[labels[at]] -= variance * (sites[i, 1] + sites[i, 2])
                    loading[effects + labels[at]] += context
            for draw in range(count):
                u[draw] = constant + math.sqrt(variance) * rng.standard_normal()
            for parameter in range(len(loading)):
                if loading[parameter] != 0.0:
                    _add_multiple(u, loading[parameter], draws, parameter)
                    loading[parameter] = 0.0
            for draw in range(count):
                eta_sum[draw] += (last - first) * u[draw]
        curve = curves[int(alone)]
        for i in range(first, last):
            own = range(np.uint64(start[i]), np.uint64(start[i + 1]))
            for at in own:
                reviews_with[labels[at]] += 1
            if start[i] == start[i + 1] or labels[start[i]] >= wanted:
                continue
            for draw in range(count):
                eta[draw] = u[draw] - lowest[draw]
            for at in own:
                _add_multiple(eta, 1.0, draws, labels[at])
            for draw in range(count):
                stars = _read(curve, draw, eta[draw] * density[draw])
                for at in own:
                    label = labels[at]
                    if label >= wanted:
                        break
                    without = (eta[draw] - draws[label, draw]) * density[draw]
                    totals[label, draw] += stars - _read(curve, draw, without)
    for effect in range(effects):
        _add_multiple(eta_sum, reviews_with[effect], draws, effect)
    for effect in range(wanted):
        for draw in range(count):
            if reviews_with[effect]:
                totals[effect, draw] /= reviews_with[effect]
            else:
                average = (eta_sum[draw] / len(level) - lowest[draw]) * density[draw]
                with_effect = average + draws[effect, draw] * density[draw]
                totals[effect, draw] = _read(curves[1], draw, with_effect) - _read(curves[1], draw, average)
    return totals
