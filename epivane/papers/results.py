"""Results over one or more seeds, and the verdicts that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.core.paths import SHIPPED_DATA
from epivane.papers.findings import KEYS, Findings, Protocol
from epivane.papers.paper import Claim, Kind, Paper, Verdict


def over_seeds(findings: Sequence[Findings]) -> pd.DataFrame:
    """The keys, `value` and `published`. With several seeds, `value` is the mean, and `sd` and each seed's follow."""
    tables = [each.results().set_index(KEYS) for each in findings]
    if len(tables) == 1:
        return tables[0].reset_index()
    seeds = pd.DataFrame({f"seed_{seed}": table["value"] for seed, table in enumerate(tables)})
    spread = seeds.sub(seeds["seed_0"], axis="index").std(axis="columns")  # exactly 0 where all are the same
    return tables[0].assign(value=seeds.mean(axis="columns", skipna=False), sd=spread).join(seeds).reset_index()


def seed_columns(results: pd.DataFrame) -> list[str]:
    return [name for name in results.columns if name.startswith("seed_")]


def recorded(paper: Paper) -> pd.DataFrame:
    """The results.csv that `epivane reproduce PAPER --seeds 5` wrote for this release."""
    return pd.read_csv(SHIPPED_DATA / "papers" / f"{paper.name}.csv")


def rows_of(claim: Claim, results: pd.DataFrame) -> pd.DataFrame:
    for column, wanted in claim.where.items():
        results = results[results[column].isin([wanted] if isinstance(wanted, str) else wanted)]
    return results


@dataclass(frozen=True)
class Judgement:
    protocol: Protocol
    verdict: Verdict  # on the mean over seeds
    by_seed: tuple[bool, ...]  # empty for one seed

    @property
    def outcome(self) -> str:
        return "Holds" if self.verdict.holds else "Fails"

    @property
    def seeds(self) -> str:
        return f"It holds on {sum(self.by_seed)} of {len(self.by_seed)} seeds." if self.by_seed else ""


def judge(paper: Paper, claim: Claim, results: pd.DataFrame) -> list[Judgement]:
    """One for each protocol; none if the claim's experiment is not among the results."""
    rows = rows_of(claim, results)
    return [
        Judgement(
            protocol,
            claim.judge(rows, protocol),
            tuple(bool(claim.judge(rows.assign(value=rows[seed]), protocol).holds) for seed in seed_columns(rows)),
        )
        for protocol in paper.protocols(claim)
        if (rows["protocol"] == protocol).any()
    ]


def tally(paper: Paper, judgements: Sequence[Sequence[Judgement]]) -> str:
    """A summary, from each claim's judgements."""

    def count(kind: Kind, protocol: Protocol) -> str:
        held = [
            each.verdict.holds
            for claim, own in zip(paper.claims, judgements, strict=True)
            for each in own
            if claim.kind == kind and each.protocol is protocol
        ]
        return f"{sum(held)} of {len(held)}"

    own = Protocol.LEAKING if paper.leak else Protocol.PAPER
    text = f"In our runs of its method, {count('claim', own)} claims hold"
    text += f"; without the leak, {count('claim', Protocol.LEAK_FREE)}." if paper.leak else "."
    return (
        f"{text} It beats the naive forecasts in {count('naive', own)} tests as the paper trains it, and in "
        f"{count('naive', Protocol.PRODUCT)} as epivane does."
    )


def evidence(claim: Claim, results: pd.DataFrame) -> pd.DataFrame:
    """The claim's results as `case, series, protocol, value, lowest, highest`, with the published ones as rows."""
    rows = rows_of(claim, results)
    spread = rows[seed_columns(rows) or ["value"]]
    rows = rows.assign(lowest=spread.min(axis="columns"), highest=spread.max(axis="columns"))
    published = rows.dropna(subset="published").assign(protocol="published")
    rows = pd.concat([published.assign(**dict.fromkeys(("value", "lowest", "highest"), published["published"])), rows])
    labels = rows[KEYS]
    if "protocol" in claim.across:  # each has the naive forecasts in its own row
        is_naive = rows["protocol"] == Protocol.NAIVE
        parts = [(own, part) for own, ours in rows[~is_naive].groupby("protocol") for part in (ours, rows[is_naive])]
        rows = pd.concat(part for _, part in parts)
        labels = pd.concat(part[KEYS].assign(protocol=own) for own, part in parts)

    varying = [name for name in ("model", "experiment", "region", "signal") if labels[name].nunique() > 1]
    within = [name for name in ("protocol", *varying) if name not in claim.across]
    table = rows[["protocol", "value", "lowest", "highest"]].assign(
        case=labels[list(claim.across)].agg(", ".join, axis="columns").to_numpy(),
        series=labels[within].agg(", ".join, axis="columns").to_numpy(),
    )
    # In the order in which the claim names things, or else the experiment gave them.
    orders = {
        name: [*claim.where.get(name, ()), *(Protocol if name == "protocol" else ()), *labels[name]] for name in KEYS
    }
    return table.iloc[np.lexsort([labels[name].map(orders[name].index) for name in claim.across[::-1]])]


def report(paper: Paper, results: pd.DataFrame) -> str:
    """Each claim and its verdicts, as Markdown."""
    lines = ["| Claim | Protocol | Verdict | Evidence |", "|---|---|---|---|"]
    for claim in paper.claims:
        text = f"{'Our check: ' * (claim.kind != 'claim')}{claim.text}"
        judgements = judge(paper, claim, results)
        if not judgements:
            lines.append(f"| {text} | | Not run | |")
        for number, each in enumerate(judgements):
            seeds = f" ({sum(each.by_seed)}/{len(each.by_seed)})" if each.by_seed else ""
            lines.append(
                f"| {text * (number == 0)} | {each.protocol} | {each.outcome}{seeds} | {each.verdict.evidence} |"
            )
    return "\n".join(lines) + "\n"
