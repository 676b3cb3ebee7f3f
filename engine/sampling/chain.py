"""One chain: its state, its generator and the draws that it has kept, and their stored form."""

import json
import time
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Array, Arrays, pack, prefixed, under, unpack
from ..kernels.tables import aligned
from ..models.base import Model
from .effects import EffectSampler

PARAMETER_DRAWS = 20
"""How many draws the large parameters are averaged over."""


@dataclass(frozen=True)
class Round:
    """Run a chain until it has made `until` sweeps, and keep `draws` evenly spaced draws from the last `span`."""

    until: int
    span: int
    draws: int
    parameters_only: bool = False

    def draw_number(self, sweep: int) -> int | None:
        """How many draws come after this sweep's; None if this sweep is not kept."""
        later, between = divmod(self.until - sweep, self.span // self.draws)
        return later if later < self.draws and not between else None


@dataclass
class Chain:
    state: Arrays
    rng: np.random.Generator
    sweeps: int = 0
    seconds: float = 0.0
    until: int = 0
    """The end of the round that `kept` and `sums` belong to."""
    kept: dict[str, list[Array]] = field(default_factory=dict)
    sums: Arrays = field(default_factory=dict)
    summed: int = 0

    def advance(self, model: Model, this_round: Round, seconds: float, effects: EffectSampler | None = None) -> None:
        """Sweep for about this long. Where the slices end makes no difference to the draws."""
        if self.until != this_round.until:
            self.until, self.kept, self.sums, self.summed = this_round.until, {}, {}, 0
        deadline = time.monotonic() + seconds
        while self.sweeps < this_round.until:
            model.sweep(self.state, self.rng)
            self.sweeps += 1
            if (later := this_round.draw_number(self.sweeps)) is not None:
                self._keep(model, effects, this_round, later)
            if time.monotonic() >= deadline:
                return

    def _keep(self, model: Model, effects: EffectSampler | None, this_round: Round, later: int) -> None:
        if not this_round.parameters_only:
            drawn = {"stars": np.empty(0)} | model.draw(self.state, self.rng)
            if effects:
                drawn |= effects.draw(self.state, self.rng)
            for name, value in drawn.items():
                self.kept.setdefault(name, []).append(np.array(value, np.float64))
        if later % -(-this_round.draws // PARAMETER_DRAWS) == 0:
            self.summed += 1
            for name, value in model.parameters(self.state).items():
                self.sums[name] = self.sums.get(name, 0.0) + np.asarray(value, np.float64)

    def outcome(self) -> Arrays:
        """The finished round: "draws/...", mean "parameters/...", and the chain's "seconds" so far."""
        means = {name: np.asarray(value / self.summed) for name, value in self.sums.items()}
        return self._draws() | prefixed("parameters", means) | {"seconds": np.array(self.seconds)}

    def _draws(self) -> Arrays:
        return prefixed("draws", {name: np.stack(values) for name, values in self.kept.items()})

    def to_bytes(self) -> bytes:
        counters = [self.rng.bit_generator.state, self.sweeps, self.seconds, self.until, self.summed]
        arrays = prefixed("state", self.state) | prefixed("sums", self.sums) | self._draws()
        return pack(arrays | {"counters": np.array(json.dumps(counters))})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Chain":
        arrays = unpack(data)
        rng = np.random.default_rng(0)
        rng.bit_generator.state, sweeps, seconds, until, summed = json.loads(str(arrays["counters"]))
        state = {name: aligned(value) for name, value in under("state", arrays).items()}
        kept = {name: list(values) for name, values in under("draws", arrays).items()}
        return cls(state, rng, sweeps, seconds, until, kept, under("sums", arrays), summed)
