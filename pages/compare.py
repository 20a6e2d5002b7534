"""Which model should I trust here?"""

from functools import partial

import streamlit as st

from epivane.analysis.comparison import MODELS_COMPARED, WINDOWS, Comparison, WindowSweep, has_window
from epivane.evaluation.backtest import BASELINE
from epivane.models.catalog import MODELS
from epivane.ui.frame import page
from epivane.ui.own_data.submissions import choose_submissions
from epivane.ui.studies import compare
from epivane.ui.studies.report import report, show_forecasts
from epivane.ui.studies.setup import set_up
from epivane.ui.widgets import select, several, several_numbers

VIEWS = {
    "leaderboard": "Leaderboard",
    "skill": "By horizon and time",
    "regions": "By region",
    "calibration": "Calibration",
    "forecasts": "Forecasts",
    "windows": "Window length",
}

with page("Compare"):
    setup = set_up("compare", "Which model should I trust here?", VIEWS)
    link, rounds = setup.link, setup.rounds
    with setup.sidebar:
        advice = "The no-change baseline is always there. The largest networks take half a minute for each fit."
        names = [name for name in MODELS if name != BASELINE]
        models = several(
            link, "model", "Models", names, MODELS_COMPARED, advice, "Only the baseline", resets=["mapped"]
        )
    study = Comparison(rounds, models, choose_submissions(rounds), seed=setup.seed)

    if setup.view == "windows":
        with st.grid(2, min_column_width=300):
            windowed = {name: name for name, model in MODELS.items() if has_window(model)}
            default = next((name for name in models if name in windowed), WindowSweep.model)
            swept = select(link, "swept", windowed, str(default), "The default network has no window.", label="Network")
            advice = "How many past weeks the network reads. For a daily level, such as active cases, they are days."
            windows = several_numbers(link, "window", "Weeks read", range(1, 53), WINDOWS, advice)
        report(setup, WindowSweep(rounds, swept, windows, seed=setup.seed), compare.show_sweep)
    elif setup.view == "regions":
        with st.container(width=320):
            titles = {name: name for name in models or [BASELINE]}
            mapped = select(link, "mapped", titles, next(iter(titles)), "Its gain is drawn.", label="Model on the map")
        report(setup, study, partial(compare.show_regions, model=mapped))
    elif setup.view == "forecasts":
        report(setup, study, partial(show_forecasts, region=setup.focus()))
    else:
        figures = {"skill": compare.show_skill, "calibration": compare.show_calibration}
        report(setup, study, figures.get(setup.view, compare.show_leaderboard))
