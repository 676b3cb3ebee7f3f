"""Random numbers for kernels.

They are counter-based (SplitMix64; Steele, Lea and Flood 2014): a draw depends on a key and a position, never on
a thread. Each kernel call takes a fresh key from its chain's generator.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..arrays import Array
from .compiler import inline, kernel
from .lane_math import exp, log, sin
from .lanes import (
    FLOATS,
    I32,
    INTEGERS,
    LANES,
    WIDTH,
    Lanes,
    if_below,
    load,
    maximum,
    shuffle,
    sqrt,
    store,
)

GOLDEN = 0x9E3779B97F4A7C15
PAIRS = ir.VectorType(ir.IntType(64), WIDTH // 2)
SMALLEST_GAMMA = 2.0**-80
"""Gamma draws are raised to this, so that a sum of them is never zero."""


def new_key(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _uniform_lanes(_: Any, key: Any, counter: Any) -> Any:
    """Sixteen independent draws strictly between 0 and 1, on a grid of 2**-23."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        seed, at = (context.cast(builder, *pair, types.int64) for pair in zip(values, signature.args, strict=True))
        state = builder.add(seed, builder.mul(at, at.type(GOLDEN * PAIRS.count % 2**64)))
        x = builder.insert_element(ir.Constant(PAIRS, None), state, I32(0))
        steps = ir.Constant(PAIRS, [GOLDEN * pair % 2**64 for pair in range(PAIRS.count)])
        x = builder.add(shuffle(builder, x, x, [0] * PAIRS.count), steps)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            x = builder.mul(builder.xor(x, builder.lshr(x, ir.Constant(PAIRS, shift))), ir.Constant(PAIRS, factor))
        whole = builder.sitofp(builder.lshr(builder.bitcast(x, INTEGERS), ir.Constant(INTEGERS, 9)), FLOATS)
        return builder.fmul(builder.fadd(whole, ir.Constant(FLOATS, 0.5)), ir.Constant(FLOATS, 2.0**-23))

    return LANES(key, counter), emit


uniform_lanes: Callable[[Any, Any], Lanes] = intrinsic(_uniform_lanes)


@inline
def uniform(key: int, counter: int) -> np.float32:
    """One draw strictly between 0 and 1. Do not share a key with `uniform_lanes`."""
    x = np.uint64(key) + np.uint64(counter) * np.uint64(GOLDEN)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(x >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


@inline
def _try_gammas(shapes: Array, count: int, key: int, counter: int, work: Array) -> None:
    """One round of Marsaglia and Tsang (2000), in place. A rejected shape becomes minus itself.

    Several short loops keep more vectors in flight than one long loop would. It uses fewer than `count + WIDTH`
    counter values.
    """
    normal, slack, boost = 0, len(shapes), 2 * len(shapes)
    for at in range(0, count, WIDTH):
        store(work, slack + at, log(uniform_lanes(key, counter + at)))
        store(work, boost + at, log(uniform_lanes(key, counter + at + 1)))
    for at in range(0, count, WIDTH):
        store(work, normal + at, sqrt(-2.0 * log(uniform_lanes(key, counter + at + 2))))
    for at in range(0, count, WIDTH):
        angle = math.pi * (uniform_lanes(key, counter + at + 3) - 0.5)
        store(work, normal + at, load(work, normal + at) * sin(angle))
    for at in range(0, count, WIDTH):
        # Gamma(a) is Gamma(a + 1) × U**(1/a), which serves shapes below 1.
        shape = load(shapes, at)
        store(work, boost + at, if_below(shape, 1.0, exp(load(work, boost + at) / maximum(shape, 1e-30)), 1.0))
    for at in range(0, count, WIDTH):
        shape, x = load(shapes, at), load(work, normal + at)
        d = if_below(shape, 1.0, maximum(shape, 0.0) + 2 / 3, shape - 1 / 3)
        t = x / sqrt(9.0 * d)
        root = maximum(1.0 + t, 1e-9)
        v = root * root * root
        # The test's bound is x²/2 + d (1 - v + log v). Its terms cancel in float32 when t is small: use its series.
        t2 = t * t
        series = t2 * t2 * (-3 / 4 + t * (3 / 5 + t * (-3 / 6 + t * (3 / 7 - t * (3 / 8)))))
        bound = if_below(t2, 0.01, d * series, 0.5 * x * x + d * (1.0 - v + 3.0 * log(root)))
        draw = maximum(d * v * load(work, boost + at), SMALLEST_GAMMA)
        store(shapes, at, if_below(load(work, slack + at), bound, draw, 0.0 - shape))


@kernel
def draw_gammas(values: Array, key: int) -> None:
    """Replace each shape in a C-contiguous float32 array by a Gamma(shape, 1) draw. A shape of zero gives zero.

    Lanes that a round rejects are packed together for the next round, so that few lanes idle.
    """
    flat = values.reshape(-1)
    chunk = 96 * WIDTH
    shapes, places = np.zeros(chunk + WIDTH, np.float32), np.zeros(chunk, np.int64)
    work = np.empty(3 * len(shapes), np.float32)
    counter = 0
    for start in range(0, len(flat), chunk):
        waiting = 0
        for place in range(start, min(start + chunk, len(flat))):
            shape = flat[np.uint64(place)]
            shapes[np.uint64(waiting)], places[np.uint64(waiting)] = shape, place
            waiting += shape > 0
        while waiting:
            _try_gammas(shapes, waiting, key, counter, work)
            counter += waiting + WIDTH
            rejected = 0
            for i in range(waiting):
                draw, place = shapes[np.uint64(i)], places[np.uint64(i)]
                flat[np.uint64(place)] = draw
                shapes[np.uint64(rejected)], places[np.uint64(rejected)] = -draw, place
                rejected += draw < 0
            waiting = rejected
