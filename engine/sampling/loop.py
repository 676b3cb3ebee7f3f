"""The one loop: runs chains on threads in short slices, with progress and checkpoints."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..core.arrays import Arrays, pack
from ..models.base import Model
from .chain import Chain, Round
from .effects import EffectSampler

SLICE_SECONDS = 0.2
CHECKPOINT_SECONDS = 15.0


class Checkpoints(Protocol):
    def load(self, name: str) -> bytes | None: ...

    def save(self, name: str, data: bytes) -> None: ...


class MemoryCheckpoints(dict[str, bytes]):
    def load(self, name: str) -> bytes | None:
        return self.get(name)

    def save(self, name: str, data: bytes) -> None:
        self[name] = data


@dataclass(frozen=True)
class ChainTask:
    """One round of one chain. Its outcome is saved under `name`, and the chain itself under `chain`."""

    name: str
    chain: str
    model: Model
    this_round: Round
    seed: tuple[int, ...]
    near: Arrays | None = None
    """Parameters that a new chain starts from."""
    effects: EffectSampler | None = None


def run_tasks(tasks: Sequence[ChainTask], store: Checkpoints, threads: int, report: Callable[[float], None]) -> None:
    """Finish the tasks. `store`, and `report` with the share done, are called from this thread only."""
    waiting = deque(tasks)
    running: dict[Future[Chain], ChainTask] = {}
    done = dict.fromkeys((task.name for task in tasks), 0.0)
    unbooked = dict(done)
    saved: dict[str, float] = {}
    with ThreadPoolExecutor(threads, "chain") as pool:
        while waiting or running:
            while waiting and len(running) < threads:
                task = waiting.popleft()
                stored = store.load(task.chain)
                running[pool.submit(_slice, task, Chain.from_bytes(stored) if stored else None)] = task
                saved[task.name] = time.monotonic()
            before = time.monotonic()
            finished, _ = wait(running, SLICE_SECONDS, FIRST_COMPLETED)
            now = time.monotonic()
            # Chains that run together split the wall time, so that their seconds add up to it.
            for task in running.values():
                unbooked[task.name] += (now - before) / len(running)
            for future in finished:
                task, chain = running.pop(future), future.result()
                chain.seconds, unbooked[task.name] = chain.seconds + unbooked[task.name], 0.0
                left = task.this_round.until - chain.sweeps
                done[task.name] = 1 - left / max(task.this_round.until, 1)
                if left <= 0 or now - saved[task.name] >= CHECKPOINT_SECONDS:
                    store.save(task.chain, chain.to_bytes())
                    saved[task.name] = now
                if left > 0:
                    running[pool.submit(_slice, task, chain)] = task
                elif left == 0:
                    store.save(task.name, pack(chain.outcome()))
            report(sum(done.values()) / len(done))


def _slice(task: ChainTask, chain: Chain | None) -> Chain:
    if chain is None:
        rng = np.random.default_rng(task.seed)
        chain = Chain(task.model.start(rng, task.near), rng)
    chain.advance(task.model, task.this_round, SLICE_SECONDS, task.effects)
    return chain
