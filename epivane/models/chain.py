"""A Markov chain over a model's errors.

Ma et al. (2021) do not specify theirs. Our reading: cut the errors into states of equal size, count the moves
between states, and expect at step k the mean error under the last known state times the matrix to the power k.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Integers

STATES = 5


@dataclass(frozen=True, eq=False)
class Chain:
    edges: Floats  # (states - 1,): an error above one is in the next state
    means: Floats  # (states,): of each state's errors; 0 if it has none
    counts: Floats  # (from, to)

    @classmethod
    def of(cls, errors: Floats, states: int = STATES) -> Self:
        """From (series, periods), with NaN where unknown. No move is counted across a gap."""
        known = errors[np.isfinite(errors)]
        edges = np.quantile(known, np.arange(1, states) / states) if len(known) else np.zeros(states - 1)
        visits = edges.searchsorted(known)
        means = np.bincount(visits, known, states) / np.bincount(visits, minlength=states).clip(min=1)
        both = np.isfinite(errors[:, :-1] + errors[:, 1:])
        counts = np.zeros((states, states))
        np.add.at(counts, (edges.searchsorted(errors[:, :-1][both]), edges.searchsorted(errors[:, 1:][both])), 1)
        return cls(edges, means, counts)

    @property
    def matrix(self) -> Floats:
        """A state that was never left says nothing, so its row is that of all moves together."""
        rows = np.where(self.counts.any(axis=1, keepdims=True), self.counts, self.counts.sum(axis=0))
        return rows / rows.sum(axis=1, keepdims=True).clip(min=1)

    @property
    def long_run(self) -> Floats:
        """The share of time in each state, after many moves from the states that were visited."""
        # Staying put half the time changes no share, and lets a chain that alternates settle too.
        settled = np.linalg.matrix_power((np.eye(len(self.means)) + self.matrix) / 2, 2**16)
        return self.counts.sum(axis=1) @ settled / max(self.counts.sum(), 1)

    def state(self, errors: Floats) -> Integers:
        return self.edges.searchsorted(errors)

    def expected(self, last_errors: Floats, steps: int) -> Floats:
        """The error (series, steps) that follows each last one; 0 where that is unknown."""
        by_step = np.stack([np.linalg.matrix_power(self.matrix, k) @ self.means for k in range(1, steps + 1)], axis=1)
        return np.where(np.isfinite(last_errors)[:, None], by_step[self.state(last_errors)], 0)
