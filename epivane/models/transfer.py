"""Pandianchery et al.'s transfer, for any model: train on one region, and forecast them all."""

from dataclasses import dataclass

import numpy as np

from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.models.wrapping import Wrapper


@dataclass(frozen=True, kw_only=True)
class Transferred(Wrapper):
    donor: str | None = None

    @property
    def name(self) -> str:
        return f"transferred-{self.base.name}"

    @property
    def summary(self) -> str:
        donor = self.donor or "the one with the highest counts so far"
        return f"{self.base.name}, which of all the regions learns only from {donor}."

    def taught(self, history: Panel) -> Panel:
        # The paper chose Maharashtra for having the most cases.
        worst_hit = history.regions[int(np.nansum(history.target, axis=1).argmax())]
        return history.select([match_name(self.donor or worst_hit, history.regions, "region")])
