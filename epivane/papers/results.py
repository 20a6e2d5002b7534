"""Results over one or more seeds, and the verdicts that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from epivane.core.paths import SHIPPED_DATA
from epivane.papers.findings import KEYS, Findings, Protocol
from epivane.papers.paper import Claim, Paper, Verdict


def over_seeds(findings: Sequence[Findings]) -> pd.DataFrame:
    """The keys, `value` and `published`. With several seeds, `value` is the mean, and `sd` and each seed's follow."""
    tables = [each.results().set_index(KEYS) for each in findings]
    if len(tables) == 1:
        return tables[0].reset_index()
    seeds = pd.DataFrame({f"seed_{seed}": table["value"] for seed, table in enumerate(tables)})
    spread = seeds.sub(seeds["seed_0"], axis="index").std(axis="columns")  # exactly 0 where all are the same
    return tables[0].assign(value=seeds.mean(axis="columns", skipna=False), sd=spread).join(seeds).reset_index()


def seed_columns(results: pd.DataFrame) -> list[str]:
    return [name for name in results.columns if name.startswith("seed_") and results[name].notna().any()]


def recorded(paper: Paper) -> pd.DataFrame:
    """What `epivane reproduce` wrote for this release. docs/papers.md has the commands."""
    files = sorted((SHIPPED_DATA / "papers").glob(f"{paper.name}*.csv"), key=lambda path: path.stem)
    return pd.concat(map(pd.read_csv, files), ignore_index=True)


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

    def count(is_ours: bool, protocol: Protocol) -> str:
        held = [
            each.verdict.holds
            for claim, own in zip(paper.claims, judgements, strict=True)
            for each in own
            if claim.is_ours == is_ours and each.protocol is protocol
        ]
        return f"{sum(held)} of {len(held)}"

    own = Protocol.LEAKING if paper.leak else Protocol.PAPER
    text = f"Claims that hold: {count(False, own)} by the paper's own method"
    text += f", and {count(False, Protocol.LEAK_FREE)} without its leak." if paper.leak else "."
    return (
        f"{text} Our own checks that it passes: {count(True, own)} by the paper's method, and "
        f"{count(True, Protocol.PRODUCT)} as epivane trains it."
    )


def evidence(claim: Claim, results: pd.DataFrame) -> pd.DataFrame:
    """The claim's results as `case, series, protocol, value, lowest, highest`, with the published ones as rows."""
    rows = rows_of(claim, results)
    spread = rows[seed_columns(rows) or ["value"]]
    rows = rows.assign(lowest=spread.min(axis="columns"), highest=spread.max(axis="columns"))
    published = rows.dropna(subset="published").assign(protocol="published")
    published = published.assign(**dict.fromkeys(("value", "lowest", "highest"), published["published"]))
    rows = pd.concat([published, rows])
    # In the order in which the claim names them, or else the experiment gave them.
    order = {name: list(claim.where.get(name) or ()) + list(rows[name].unique()) for name in claim.across}
    rows = rows.sort_values(
        list(claim.across), key=lambda column: column.map(order[str(column.name)].index), kind="stable"
    )
    series = rows["protocol"] if "model" in claim.across else rows["model"] + ", " + rows["protocol"]
    rows = rows.assign(case=rows[list(claim.across)].agg(", ".join, axis="columns"), series=series)
    return rows[["case", "series", "model", "protocol", "value", "lowest", "highest"]].reset_index(drop=True)


def report(paper: Paper, results: pd.DataFrame) -> str:
    """Each claim and its verdicts, as Markdown."""
    lines = ["| Claim | Protocol | Verdict | Evidence |", "|---|---|---|---|"]
    for claim in paper.claims:
        text = f"{'Our check: ' * claim.is_ours}{claim.text}"
        judgements = judge(paper, claim, results)
        if not judgements:
            lines.append(f"| {text} | | Not run | |")
        for number, each in enumerate(judgements):
            seeds = f" ({sum(each.by_seed)}/{len(each.by_seed)})" if each.by_seed else ""
            lines.append(
                f"| {text * (number == 0)} | {each.protocol} | {each.outcome}{seeds} | {each.verdict.evidence} |"
            )
    return "\n".join(lines) + "\n"
