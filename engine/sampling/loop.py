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
from .chain import Chain, Stretch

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
class Piece:
    """One stretch of one chain. Its outcome is saved under `name`, and the chain itself under `chain`."""

    name: str
    chain: str
    model: Model
    stretch: Stretch
    seed: tuple[int, ...]
    near: Arrays | None = None
    """Parameters that a new chain starts from."""


def run_pieces(pieces: Sequence[Piece], store: Checkpoints, threads: int, report: Callable[[float], None]) -> None:
    """Finish the pieces. `store`, and `report` with the share done, are called from this thread only."""
    waiting = deque(pieces)
    running: dict[Future[Chain], Piece] = {}
    done = dict.fromkeys((piece.name for piece in pieces), 0.0)
    unbooked = dict(done)
    saved: dict[str, float] = {}
    with ThreadPoolExecutor(threads, "chain") as pool:
        while waiting or running:
            while waiting and len(running) < threads:
                piece = waiting.popleft()
                stored = store.load(piece.chain)
                running[pool.submit(_slice, piece, Chain.from_bytes(stored) if stored else None)] = piece
                saved[piece.name] = time.monotonic()
            before = time.monotonic()
            finished, _ = wait(running, SLICE_SECONDS, FIRST_COMPLETED)
            now = time.monotonic()
            # Chains that run together split the wall time, so that their seconds add up to it.
            for piece in running.values():
                unbooked[piece.name] += (now - before) / len(running)
            for future in finished:
                piece, chain = running.pop(future), future.result()
                chain.seconds, unbooked[piece.name] = chain.seconds + unbooked[piece.name], 0.0
                left = piece.stretch.until - chain.sweeps
                done[piece.name] = 1 - left / max(piece.stretch.until, 1)
                if left <= 0 or now - saved[piece.name] >= CHECKPOINT_SECONDS:
                    store.save(piece.chain, chain.to_bytes())
                    saved[piece.name] = now
                if left > 0:
                    running[pool.submit(_slice, piece, chain)] = piece
                elif left == 0:
                    store.save(piece.name, pack(chain.outcome()))
            report(sum(done.values()) / len(done))


def _slice(piece: Piece, chain: Chain | None) -> Chain:
    if chain is None:
        rng = np.random.default_rng(piece.seed)
        chain = Chain(piece.model.start(rng, piece.near), rng)
    chain.advance(piece.model, piece.stretch, SLICE_SECONDS)
    return chain
