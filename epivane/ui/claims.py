"""A paper's claims, each with its verdicts and the results behind them."""

from functools import partial

import pandas as pd
import streamlit as st

from epivane.papers.catalog import PAPERS
from epivane.papers.figures import METRICS, claim_chart
from epivane.papers.findings import Findings, Protocol
from epivane.papers.paper import Claim, Experiment, Paper
from epivane.papers.presets import PRESETS
from epivane.papers.results import Judgement, evidence, judge, recorded, rows_of, seed_columns, tally
from epivane.ui.budget import budget
from epivane.ui.experiment import findings_of, offer_run, show_figures
from epivane.ui.figures import offer_csv
from epivane.ui.frame import PAGES, literal, script_of
from epivane.ui.link import spelled

_PROTOCOLS = {
    Protocol.LEAKING: "As in the paper, which leaks",
    Protocol.PAPER: "As in the paper",
    Protocol.LEAK_FREE: "Without the leak",
    Protocol.PRODUCT: "As epivane trains it",
}
_GUIDE = """
| In tables and charts | Means |
|---|---|
| published | The paper's own figure |
| paper, paper-leaking | Our run of the paper's method. It leaks if the network sees something of the test dates |
| leak-free | The same, with only what was known at the time |
| product | The paper's network as the Forecast page uses it: trained on all regions' new counts, with no leak |
| naive | `last-value` expects no change, and `straight-line` continues the latest change |
| MAE, RMSE, MSE, MAPE | The mean error, two that stress large misses, and the mean error in percent. Lower is better |
| R² | The share of the variation that is forecast: 1 is perfect, and below 0 is worse than a flat line |
| Seed | The random start of a network's training. A dot is the mean over seeds, and its line their range |
"""


@st.cache_resource(show_spinner=False)
def _recorded(name: str) -> pd.DataFrame:
    return recorded(PAPERS[name])


@st.cache_resource(show_spinner=False)
def _recorded_judgements(name: str) -> list[list[Judgement]]:
    return [judge(PAPERS[name], claim, _recorded(name)) for claim in PAPERS[name].claims]


def show_paper(paper: Paper) -> None:
    st.header(literal(paper.title), anchor=False)
    st.caption(literal(paper.citation))
    st.markdown(f"**{literal(tally(paper, _recorded_judgements(paper.name)))}**")
    st.markdown(literal(paper.idea))
    if paper.leak:
        st.warning(f"**The paper's method leaks the future.** {literal(paper.leak)}", icon=":material/visibility:")
    with st.container(horizontal=True):
        with st.popover("How to read this", icon=":material/help:"):
            st.markdown(_GUIDE)
        offer_csv("Recorded results (CSV)", partial(_recorded, paper.name), paper.name)


def show_experiment(paper: Paper, experiment: Experiment) -> None:
    st.subheader(literal(experiment.title), anchor=False)
    st.markdown(literal(experiment.method))
    with st.container(horizontal=True):
        for preset in PRESETS:
            if (paper.name, experiment.name) in preset.experiments:
                label, icon = f"{PAGES[preset.page][0]}: {preset.title}", ":material/arrow_forward:"
                st.page_link(script_of(preset.page), label=label, icon=icon, query_params=spelled(preset.view))
    findings = findings_of(paper, experiment)
    results = findings.results() if findings else _recorded(paper.name)
    claims = [(number, claim) for number, claim in enumerate(paper.claims) if claim.experiment == experiment.name]
    with st.container():
        _show_origin(paper, experiment, findings, len(seed_columns(rows_of(claims[0][1], results))))
    for number, claim in claims:
        judgements = judge(paper, claim, results) if findings else _recorded_judgements(paper.name)[number]
        _show_claim(claim, judgements, results, f"{paper.name}-{number}", expanded=number == 0)


def _show_origin(paper: Paper, experiment: Experiment, findings: Findings | None, seeds: int) -> None:
    command = f"epivane reproduce {paper.name} --experiment {experiment.name} --out DIR"
    if findings:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("The figures and verdicts here are from your own run, with one seed.", width="content")
            offer_csv("Your run (CSV)", findings.results, f"{paper.name}-{experiment.name}")
        show_figures(experiment, findings)
    elif experiment.is_search:
        st.caption(f"It takes too long to run here, and has no recorded result. To run it: `{command}`")
    else:
        st.caption(f"These verdicts are computed from results recorded for this release, over {seeds} seeds.")
        if excess := budget().excess_effort(experiment.effort):
            st.caption(f"It cannot be run here. {excess} On your own computer: `{command}`")
        else:
            offer_run(paper, experiment)


def _show_claim(claim: Claim, judgements: list[Judgement], results: pd.DataFrame, key: str, expanded: bool) -> None:
    with st.container(border=True, key=f"claim-{key}"):
        st.markdown(f"**{'Claim' if claim.kind == 'claim' else 'Our check'}:** {literal(claim.text)}")
        if not judgements:
            st.caption("Not run.")
            return
        for each in judgements:
            badge = "green-badge[:material/check:" if each.verdict.holds else "red-badge[:material/close:"
            details = literal(f"{each.verdict.evidence} {each.seeds}")
            st.markdown(f":{badge} {each.outcome}] **{_PROTOCOLS[each.protocol]}.** {details}")
        shown = st.expander("Chart and table", expanded, key=f"evidence-{key}", on_change="rerun")
        if shown.open:
            with shown:
                st.altair_chart(claim_chart(claim, results), width="stretch", alt=claim.text)
                rows = evidence(claim, results)
                table = rows.pivot_table("value", "case", "series", sort=False)
                st.dataframe(
                    table.rename_axis(METRICS[str(claim.where["metric"])]).style.format(_number), placeholder=""
                )


def _number(value: object) -> str:
    number = float(str(value))
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
