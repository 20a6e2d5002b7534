"""Is a quick update as good as retraining?"""

from functools import partial

from epivane.analysis.fine_tuning import PERIODS, UPDATES, FineTuningStudy
from epivane.ui.controls import NETWORKS, choose_model
from epivane.ui.frame import page
from epivane.ui.studies.fine_tuning import show_updates
from epivane.ui.studies.report import report, show_forecasts
from epivane.ui.studies.setup import set_up
from epivane.ui.widgets import several_numbers

VIEWS = {"updates": "Updates side by side", "forecasts": "Forecasts"}
FIRST = ("First trained until", "The first rounds after this date are tuned on, and the rest are the test.")

with page("Fine-tuning"):
    setup = set_up("fine_tuning", "Is a quick update as good as retraining?", VIEWS, first=FIRST, refits=False)
    with setup.sidebar:
        model = choose_model(setup.link, NETWORKS, "It is first trained on every region.")
        advice = "Each amount is tried. The test starts after the longest."
        label = f"{setup.rounds.step.spacing.capitalize()}s to tune on"
        periods = several_numbers(setup.link, "periods", label, range(1, 27), PERIODS, advice)
    study = FineTuningStudy(setup.rounds, model, periods, seed=setup.seed)
    if setup.view == "forecasts":
        shown = [study.label(update, study.amounts[-1]) for update in UPDATES]
        report(setup, study, partial(show_forecasts, region=setup.focus(), models=shown))
    else:
        report(setup, study, show_updates)
