"""What every study shows: its answer first, and its scores, failures and method last."""

import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from epivane.analysis import wording
from epivane.analysis.answers import Answered
from epivane.analysis.wording import capitalised
from epivane.charts.past_forecasts import forecasts_chart
from epivane.charts.skill import lines_chart, ratio_chart
from epivane.evaluation.backtest import BASELINE, data_version
from epivane.evaluation.study import Study
from epivane.ui.answer import show_answer, show_python
from epivane.ui.figures import PERCENT, annotated, figure, offer_csv, show_chart, show_table
from epivane.ui.following import WORKING_OUT, follow, followed_again
from epivane.ui.frame import literal
from epivane.ui.studies.setup import Setup

OVER_BASELINE = "Error over that of the baseline"
INTERVALS = "A line is the 95% interval, from resampling runs of rounds. Left of the dashed line is better."
_MOST_UNZIPPED = 10_000  # forecasts, of 1.5 kB each; the server holds a file whole
_number, _text = st.column_config.NumberColumn, st.column_config.TextColumn
RATIO_COLUMNS = {
    "ratio": _number("Error ratio", format="%.2f"),
    "lower": _number("95% low", format="%.2f"),
    "upper": _number("95% high", format="%.2f"),
    "difference": _text("Verdict"),
}


def percent(label: str, help: str | None = None) -> Any:
    return _number(label, format=PERCENT, help=help)


def _amount(label: str, help: str) -> Any:
    return _number(label, format="%,.1f", help=help)


_SCORE_COLUMNS = {
    "model": _text("Model"),
    "relative_log_wis": _number("Error ratio", format="%.2f", help="WIS on log(1 + count), over the baseline's"),
    "against_baseline": _text("Against the baseline"),
    "relative_wis": _number("On counts", format="%.2f", help="The same ratio on counts, which large regions dominate"),
    "coverage_50": percent("50% held", "How often the 50% range held the outcome"),
    "coverage_95": percent("95% held", "How often the 95% range held the outcome"),
    "bias": _number("Bias", format="%+.2f", help="From -1, always far too low, to +1, always far too high"),
    "seconds": _number("Seconds", format="%.2f", help="To train once"),
    "parameters": _number("Parameters", format="%,d"),
    "forecasts": _number("Scored", format="%,d"),
    "failed_rounds": _number("Failed", help="Rounds with no forecast"),
}
_MORE_COLUMNS = {
    "model": _SCORE_COLUMNS["model"],
    "wis": _amount("WIS", "The weighted interval score: the sum of the next three"),
    "dispersion": _amount("Spread", "The cost of the ranges' width"),
    "overprediction": _amount("Too high", "The cost of outcomes below the forecast"),
    "underprediction": _amount("Too low", "The cost of outcomes above the forecast"),
    "log_wis": _number("Log WIS", format="%.3f"),
    "log_dispersion": _number("Log spread", format="%.3f"),
    "log_overprediction": _number("Log too high", format="%.3f"),
    "log_underprediction": _number("Log too low", format="%.3f"),
    "mae": _amount("MAE", "The median's mean absolute error"),
    "rmse": _amount("RMSE", "The median's root mean squared error"),
    "mape": _amount("MAPE, %", "The median's mean error in percent, where the outcome is not 0"),
    "r2": _number("R²", format="%.2f", help="Of the median. Regions of very different sizes flatter it"),
}


def report[Result: Answered](setup: Setup, study: Study[Result], show: Callable[[Result], None]) -> None:
    """Run `study`, and have `show` draw its figures as soon as there are scores."""
    setup.write_link(study.rounds.donors)
    result, is_whole = follow(study)
    if result is None or not (is_whole or result.has_news):
        return
    with WORKING_OUT:
        show_answer(result.answer if is_whole or result.conclude() else None, is_whole)
        with st.container():
            if len(result.task_scores):
                show(result)
        _show_failures(result)
        _show_method(study, result, is_whole)


def _show_failures(result: Answered) -> None:
    columns = {"model": "Model", "origin": st.column_config.DateColumn("Round"), "region": "Region"}
    columns |= {"outcome": "Outcome", "reason": "Reason"}
    caption = "Nothing stands in for a missing forecast. Ratios use the forecasts that both models made."
    is_skip = result.failures["outcome"] == "skipped"
    show_table("Failures", caption, result.failures[~is_skip], columns)
    if len(skipped := result.failures[is_skip]):
        with st.expander(f"Regions with no forecast in some round: {skipped['region'].nunique()}"):
            show_table("Skipped regions", caption, skipped, columns)


def _show_method(study: Study[Any], result: Answered, is_whole: bool) -> None:
    source, kept, again = result.rounds.dataset.source, weakref.ref(result), followed_again()
    st.caption(
        literal(
            f"{wording.rounds(result.rounds)} Error is the weighted interval score on log(1 + count), against the "
            f"repaired counts. No forecast saw anything after its round, in any region. "
            f"{data_version(result.rounds.dataset)} {source.attribution if source else ''}"
        )
    )
    is_large = len(result.tasks) > _MOST_UNZIPPED
    with st.container(horizontal=True):
        offer_csv("All scores (CSV)", result.scores, "all-scores")
        offer_csv(
            f"All forecasts ({'zipped ' * is_large}CSV)",
            lambda: (kept() or again()).frames(),
            "all-forecasts",
            zipped=is_large,
            help="All 23 quantiles, and what happened.",
            disabled=not is_whole,
        )
    show_python(study)


def show_ratios(title: str, result: Answered, reference: str = BASELINE, name: str = "the baseline") -> None:
    if reference in result.models:
        table = result.relative(reference).sort_values("ratio").dropna(subset="ratio")
        show_chart(title, INTERVALS, table, partial(ratio_chart, label="model", title=f"Error over that of {name}"))


def show_scores(result: Answered, more: bool = False) -> None:
    caption = "Best first. An error ratio under 1 beats the no-change baseline."
    show_table("Scores", caption, result.scores, _SCORE_COLUMNS)
    if more:
        caption = "Lower is better, except for R². Each is a mean over the model's own forecasts."
        show_table("Scores in detail", caption, result.scores, _MORE_COLUMNS)


def show_by_horizon(result: Answered, reference: str = BASELINE, name: str = "the baseline") -> None:
    lines = [model for model in result.models if model not in (reference, BASELINE)]
    x_title, y_title = f"{result.rounds.step.capitalize()}s ahead", f"Error over that of {name}"
    if lines and reference in result.models:
        draw = partial(lines_chart, columns=("model", "step", "ratio"), x_title=x_title, y_title=y_title, lines=lines)
        show_chart(
            "Error by horizon",
            f"Below the dashed line is better than {name}.",
            result.relative(reference, "step"),
            draw,
        )


def show_forecasts(result: Answered, region: str, models: Sequence[str] | None = None) -> None:
    rounds, fans = result.rounds, result.fans(region)
    models = [model for model in models or result.scores["model"] if (fans["model"] == model).any()]
    if not models:
        return
    truth = pd.Series(rounds.truth.select([region]).target[0], rounds.truth.dates)
    lead_in = pd.Timedelta(weeks=4)
    truth = truth[(truth.index >= rounds.origins[0] - lead_in) & (truth.index <= fans["date"].max())]
    drawn = fans[fans["origin"].isin(rounds.origins[:: rounds.overlap])]
    top = min(drawn["upper_95"].max(), 2 * truth.max()) if truth.max() > 0 else 1
    measure = capitalised(rounds.dataset.measure(rounds.signal))
    caption = (
        f"{region}. Grey is what happened. Each fan is one round's median with its 50% and 95% ranges, cut off at the "
        f"top. {'Rounds that would overlap are left out.' * (rounds.overlap > 1)}"
    )
    with figure("Forecasts over what happened", caption, fans), st.grid(min(len(models), 2), min_column_width=380):
        for model in models:
            chart = forecasts_chart(drawn[drawn["model"] == model], truth, model, measure, max(top, 1.05 * truth.max()))
            st.altair_chart(
                annotated(chart, truth.index, rounds, region), width="stretch", alt=f"Forecasts of {model} in {region}"
            )
