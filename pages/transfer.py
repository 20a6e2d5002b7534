"""Whose data can I borrow?"""

from dataclasses import replace
from functools import partial

from epivane.analysis.donors import DonorStudy
from epivane.analysis.transfer import BORROWED, LENGTHS, POOLED, TUNED, WAYS, TransferStudy
from epivane.ui.controls import NETWORKS, choose_model
from epivane.ui.frame import page
from epivane.ui.studies import transfer
from epivane.ui.studies.report import report, show_forecasts
from epivane.ui.studies.setup import set_up
from epivane.ui.widgets import switch

VIEWS = {
    "gains": "Gain or harm",
    "forecasts": "Forecasts",
    "history": "Length of history",
    "donors": "Suggested donors",
}
TARGETS = ("Targets", "The regions that borrow. Each gets a local model of its own, so many take a while.")
MAPPED = {"borrowed": BORROWED, "tuned": TUNED, "pooled": POOLED}

with page("Transfer"):
    setup = set_up(
        "transfer", "Whose data can I borrow?", VIEWS, regions=TARGETS, default_regions=transfer.default_targets
    )
    with setup.sidebar:
        rounds, donors = transfer.choose_donors(setup)
        names = [name for name in NETWORKS if not name.startswith("transferred-")]
        model = choose_model(setup.link, names, "The same network is trained in each of the four ways.")
    study = TransferStudy(rounds, donors, model, seed=setup.seed)

    if setup.view == "gains":
        titles = {name: way.capitalize() for name, way in MAPPED.items()}
        way = MAPPED[switch(setup.link, "way", titles, "For the map and the table of targets.", label="Way shown")]
        report(setup, study, partial(transfer.show_gains, way=way))
    else:
        target = setup.focus("Target", without=donors if donors and len(donors) == 1 and not rounds.donors else ())
        alone = replace(rounds, regions=(target,))
        if setup.view == "forecasts":
            report(setup, study, partial(show_forecasts, region=target, models=WAYS))
        elif setup.view == "history":
            report(setup, replace(study, rounds=alone, lengths=LENGTHS), transfer.show_history)
        else:
            report(setup, DonorStudy(alone, model, seed=setup.seed), transfer.show_suggestions)
