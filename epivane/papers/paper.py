"""A paper as declarations: experiments made of jobs, and claims that results decide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from epivane.evaluation.search import BUDGET
from epivane.papers.findings import Findings, Protocol


@dataclass(frozen=True)
class Run:
    seed: int = 0
    full: bool = False  # the paper's own schedule, in place of a short one
    trials: int | None = BUDGET  # of a search; None for its whole grid
    folder: Path | None = None  # where a search keeps its trials


# Called with a `Run` and a `Progress`. Jobs share nothing, so any process may take any.
Job = Callable[..., Findings]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    method: str
    jobs: tuple[Job, ...]
    effort: float  # roughly how long it takes, in fits of the default model
    is_search: bool = False  # it runs only when asked for


@dataclass(frozen=True)
class Verdict:
    holds: bool
    evidence: str


# The paper's own; our check against the naive forecasts; or another check of ours.
Kind = Literal["claim", "naive", "check"]
# Column of results -> the value wanted, or any of several.
Where = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Claim:
    text: str
    experiment: str  # the name of the one that decides it
    where: Where  # the results that do, all of one metric
    across: tuple[str, ...]  # the columns that label the rows of its table and chart
    judge: Callable[[pd.DataFrame, Protocol], Verdict]  # given those results
    protocols: tuple[Protocol, ...] = ()  # if not the paper's
    kind: Kind = "claim"


@dataclass(frozen=True)
class Paper:
    name: str
    authors: str
    title: str
    citation: str
    idea: str
    leak: str | None  # how its protocol lets the future in
    sources: tuple[str, ...]
    experiments: tuple[Experiment, ...]
    claims: tuple[Claim, ...]

    def protocols(self, claim: Claim) -> tuple[Protocol, ...]:
        return claim.protocols or ((Protocol.LEAKING, Protocol.LEAK_FREE) if self.leak else (Protocol.PAPER,))
