"""The only source of randomness. Seeded here; `enumeration` takes every branch instead."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from core.sampling import Distribution


class Chance(Protocol):
    last_draw: float | None  # the uniform number behind the last outcome, if there was one

    def flip(self, probability: float) -> bool: ...

    def pick(self, probs: Distribution) -> int: ...


class SeededChance:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self.last_draw: float | None = None

    def _draw(self) -> float:
        self.last_draw = float(self._rng.random())
        return self.last_draw

    def flip(self, probability: float) -> bool:
        # Strictly less: a draw of 0 must not accept an impossible token.
        return bool(self._draw() < probability)

    def pick(self, probs: Distribution) -> int:
        possible = np.flatnonzero(probs > 0)
        edges = np.cumsum(probs[possible])
        return int(possible[np.searchsorted(edges, self._draw() * edges[-1], side="right")])


class RacedChance(SeededChance):
    """Each pick is a race between the tokens (the Gumbel-max trick), whose luck is dealt early.

    A drafter that knows a position's luck guesses a sampled token more often
    (Daliri et al., 2024). Looking changes no pick.
    """

    def __init__(self, seed: int, vocab_size: int) -> None:
        super().__init__(seed)
        self._dealer, self._vocab_size = np.random.default_rng([seed, 1]), vocab_size
        self._dealt: list[NDArray[np.float64]] = []

    def waits(self, ahead: int) -> NDArray[np.float64]:
        """Every token's luck in the pick that is `ahead` picks away. Less is luckier."""
        while len(self._dealt) <= ahead:
            self._dealt.append(self._dealer.standard_exponential(self._vocab_size))
        return self._dealt[ahead]

    def pick(self, probs: Distribution) -> int:
        speeds = probs / self.waits(0)
        del self._dealt[0]
        token = int(speeds.argmax())
        # The winning time is independent of the winner. So this is a uniform draw, and the one
        # that `SeededChance` would have needed to pick the same token.
        within = -np.expm1(-1 / speeds[token])
        self.last_draw = float(probs[:token].sum() + probs[token] * within)
        return token
