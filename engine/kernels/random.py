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

from ..core.arrays import Array
from .compiler import inline, kernel
from .lane_math import exp, log, sin
from .lanes import (
    FLOATS,
    I32,
    INTEGERS,
    LANES,
    WIDTH,
    Lanes,
    bits_below,
    if_below,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    shuffle,
    sqrt,
    store,
)

GOLDEN = 0x9E3779B97F4A7C15
PAIRS = ir.VectorType(ir.IntType(64), WIDTH // 2)
GAMMA_CHUNK = 80 * WIDTH
SMALLEST_GAMMA = 2.0**-80
"""The least value of a gamma draw, so that a sum of them is never zero."""


def new_key(rng: np.random.Generator) -> int:
    """63 random bits. `rng.integers` gives the same ones, at several times the cost."""
    return int(rng.bit_generator.random_raw()) >> 1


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
    """One draw strictly between 0 and 1. With the key of `uniform_lanes`, use only negative counters."""
    x = np.uint64(key) + np.uint64(counter) * np.uint64(GOLDEN)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(x >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


@inline
def _try_gammas(shapes: Array, count: int, key: int, counter: int, work: Array) -> None:
    """One round of Marsaglia and Tsang (2000), in place. An accepted shape becomes its draw, a rejected one -shape.

    Several short loops keep more vectors in flight than one long loop would. A round uses fewer than
    `count + WIDTH` counter values.
    """
    normal, slack = 0, len(shapes)
    for at in range(0, count, WIDTH):
        store(work, slack + at, uniform_lanes(key, counter + at))
    for at in range(0, count, 2 * WIDTH):
        store(work, normal + at, uniform_lanes(key, counter + at + 1))
        store(work, normal + at + WIDTH, uniform_lanes(key, counter + at + 2))
    for at in range(0, count, 2 * WIDTH):
        store(work, normal + at, sqrt(-2.0 * log(load(work, normal + at))))
    for at in range(0, count, 2 * WIDTH):
        # Box and Muller (1958), from the sine and cosine of half the angle.
        radius, half = load(work, normal + at), math.pi * (load(work, normal + at + WIDTH) - 0.5)
        sine, cosine = sin(half), sin(math.pi / 2 - maximum(half, 0.0 - half))
        store(work, normal + at, radius * (2.0 * sine * cosine))
        store(work, normal + at + WIDTH, radius * (1.0 - 2.0 * sine * sine))
    for at in range(0, count, WIDTH):
        store(work, slack + at, log(load(work, slack + at)))
    for at in range(0, count, WIDTH):
        store(work, 2 * slack + at, load(work, normal + at) / sqrt(9.0 * _centre(load(shapes, at))))
    for at in range(0, count, WIDTH):
        d, x, t = _centre(load(shapes, at)), load(work, normal + at), load(work, 2 * slack + at)
        root = maximum(1.0 + t, 1e-9)
        v = root * root * root
        # The test's bound is x²/2 + d (1 - v + log v). Its terms cancel in float32 when t is small: use its series.
        t2 = t * t
        series = t2 * t2 * (-3 / 4 + t * (3 / 5 + t * (-3 / 6 + t * (3 / 7 - t * (3 / 8)))))
        bound = if_below(t2, 0.01, d * series, 0.5 * x * x + d * (1.0 - v + 3.0 * log(root)))
        store(work, slack + at, load(work, slack + at) - bound)
        store(work, normal + at, d * v)
    for at in range(0, count, WIDTH):
        # Gamma(a) is Gamma(a + 1) × U**(1/a), which serves shapes below 1. The margin by which the acceptance test
        # passed is itself distributed as log U, so no further uniform draw is needed.
        shape, left = load(shapes, at), load(work, slack + at)
        boost = exp(if_below(maximum(left, shape - 1.0), 0.0, left / maximum(shape, 1e-30), 0.0))
        draw = if_below(left, 0.0, maximum(load(work, normal + at) * boost, SMALLEST_GAMMA), 0.0 - shape)
        store(shapes, at, if_below(0.0, shape, draw, 0.0))


@inline
def _centre(shape: Lanes) -> Lanes:
    """Marsaglia and Tsang's d, for the shape or, below 1, for the shape plus 1."""
    return shape + if_below(shape, 1.0, 2 / 3, -1 / 3)


@inline
def _find_negative(values: Array, count: int, places: Array) -> int:
    """Write the places of the negative ones among the first `count` values, and return how many there are."""
    found = 0
    for at in range(0, count, WIDTH):
        bits = bits_below(load(values, at), 0.0) & ((1 << min(count - at, WIDTH)) - 1)
        # A vector seldom has more than two. Writing two places whether needed or not avoids a mispredicted branch.
        for _ in range(2):
            places[np.uint64(found)] = at + lowest_bit(bits | 1 << WIDTH)
            found += bits != 0
            bits &= bits - 1
        while bits:
            places[np.uint64(found)] = at + lowest_bit(bits)
            found += 1
            bits &= bits - 1
    return found


@kernel
def draw_gammas(table: Array, topics: int, key: int) -> None:
    """Replace each shape in a float32 lane table by a Gamma(shape, 1) draw. A shape of zero gives zero.

    Rows are packed without their padding, and so are the shapes that a round rejects, so that few lanes idle.
    """
    stride, rows = table.shape[1], GAMMA_CHUNK // topics
    room = GAMMA_CHUNK + 2 * WIDTH
    shapes, again, work = np.zeros(room, np.float32), np.zeros(room, np.float32), np.empty(3 * room, np.float32)
    places, counter = np.empty(room, np.uint16), 0
    for start in range(0, len(table), rows):
        count = min(rows, len(table) - start)
        for row in range(count):
            for block in range(0, stride, WIDTH):
                store(shapes, row * topics + block, load(table, (start + row) * stride + block))
        tried, waiting = shapes, count * topics
        while waiting:
            _try_gammas(tried, waiting, key, counter, work)
            counter += waiting + WIDTH
            rejected = 0
            if tried is shapes:
                rejected = _find_negative(shapes, waiting, places)
            else:
                for i in range(waiting):
                    shapes[places[i]], places[np.uint64(rejected)] = again[i], places[i]
                    rejected += again[i] < 0
            for i in range(rejected):
                again[i] = -shapes[places[i]]
            again[rejected : rejected + WIDTH] = 0
            tried, waiting = again, rejected
        for row in range(count):
            for block in range(0, stride, WIDTH):
                draws = if_below(lane_numbers(block), topics, load(shapes, row * topics + block), 0.0)
                store(table, (start + row) * stride + block, draws)
