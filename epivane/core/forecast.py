"""Quantiles by region and step: what every model gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, is_whole, read_only
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.names import match_name
from epivane.core.quantiles import LEVELS, MEDIAN, SCORES, value_at_score
from epivane.core.steps import Step


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """Finite, non-negative quantiles that never cross, in the signal's own units."""

    model: str
    signal: str
    step: Step
    origin: pd.Timestamp  # the last date that the model saw
    regions: tuple[str, ...]
    quantiles: Floats  # (regions, steps, levels)
    correlation: Floats  # (steps, steps): how an error in the trend carries from one step to another
    noise_share: Floats  # (regions, steps): the part of the variance that does not carry over
    skipped: Mapping[str, str] = field(default_factory=dict)  # region -> why it has no forecast

    def __post_init__(self) -> None:
        for name in ("quantiles", "correlation", "noise_share"):
            object.__setattr__(self, name, read_only(getattr(self, name)))
        if self.quantiles.shape != (len(self.regions), len(self.correlation), len(LEVELS)):
            raise ValueError(f"Quantiles must be regions by steps by levels, not {self.quantiles.shape}.")
        if not np.isfinite(self.quantiles).all() or (self.quantiles < 0).any():
            raise ValueError("Quantiles must be finite and non-negative.")
        if (np.diff(self.quantiles) < 0).any():
            raise ValueError("Quantiles must not cross.")

    def __repr__(self) -> str:
        return (
            f"Forecast({self.signal} by {self.model}, {len(self.regions)} regions, "
            f"{self.step.spell(self.horizon)} from {self.origin.date()})"
        )

    @property
    def horizon(self) -> int:
        return len(self.correlation)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.step.dates_after(self.origin, self.horizon)

    @property
    def median(self) -> Floats:
        return self.quantiles[..., MEDIAN]

    def select(self, regions: Sequence[str]) -> Self:
        """These regions alone. Asking for a skipped one raises the reason."""
        positions = {region: row for row, region in enumerate(self.regions)}
        for region in regions:
            if region in self.skipped:
                raise NotEnoughDataError(f"No forecast for {region}: {self.skipped[region]}.")
        rows = [positions[match_name(region, positions, "region")] for region in regions]
        return replace(
            self,
            regions=tuple(self.regions[row] for row in rows),
            quantiles=self.quantiles[rows],
            noise_share=self.noise_share[rows],
            skipped={},
        )

    def first(self, steps: int) -> Self:
        if not 1 <= steps <= self.horizon:
            raise InputError(f"This forecast has {self.step.spell(self.horizon)}, not {steps}.")
        return replace(
            self,
            quantiles=self.quantiles[:, :steps],
            correlation=self.correlation[:steps, :steps],
            noise_share=self.noise_share[:, :steps],
        )

    def sample_paths(self, draws: int = 2000, seed: int = 0) -> Floats:
        """Possible futures (regions, steps, draws), for sums and peaks over time.

        A Gaussian copula joins the steps. Every region gets the same draws, so a region's paths do not
        depend on which others were selected; for that reason they must not be summed across regions.
        """
        # Drawn a step at a time, so that a longer horizon leaves the earlier steps as they were.
        trend, noise = np.random.default_rng(seed).standard_normal((self.horizon, 2, draws)).swapaxes(0, 1)
        trend = np.linalg.cholesky(self.correlation + 1e-9 * np.eye(self.horizon)) @ trend
        share = self.noise_share[..., None]
        scores = np.sqrt(1 - share) * trend + np.sqrt(share) * noise
        paths = value_at_score(self.quantiles, SCORES, scores).clip(min=0)
        return np.rint(paths) if is_whole(self.quantiles) else paths

    def to_frame(self) -> pd.DataFrame:
        """The columns `region, origin, date, step, level, value`."""
        region, step, level = np.indices(self.quantiles.shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "region": pd.Index(self.regions)[region],
                "origin": self.origin,
                "date": self.dates[step],
                "step": step + 1,
                "level": np.array(LEVELS)[level],
                "value": self.quantiles.ravel(),
            }
        )
