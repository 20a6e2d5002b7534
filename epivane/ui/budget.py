"""How much work a page may ask for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from epivane.core.paths import is_for_one_person
from epivane.evaluation.jobs import Job


@dataclass(frozen=True)
class Budget:
    jobs: int
    forecasts: int  # which the page then holds and scores
    effort: float  # in fits of the default model

    def excess(self, jobs: Sequence[Job]) -> str | None:
        """Why these jobs are too much, if they are."""
        forecasts, effort = sum(job.forecasts for job in jobs), sum(job.effort for job in jobs)
        if len(jobs) > self.jobs or forecasts > self.forecasts:
            return (
                f"This takes {len(jobs):,} jobs and makes {forecasts:,} forecasts; a page allows {self.jobs:,} and "
                f"{self.forecasts:,}."
            )
        return self.excess_effort(effort)

    def excess_effort(self, effort: float) -> str | None:
        if effort > self.effort:
            return (
                f"This is as much training as {math.ceil(effort):,} standard forecasts, and this server, which others "
                f"share, allows {self.effort:,.0f}."
            )
        return None


SHARED = Budget(jobs=150, forecasts=200_000, effort=150)
LOCAL = Budget(jobs=1500, forecasts=4_000_000, effort=math.inf)


def budget() -> Budget:
    return LOCAL if is_for_one_person() else SHARED
