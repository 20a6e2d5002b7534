"""Invented data for the tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.quantiles import SCORES
from epivane.core.steps import Step

SATURDAY = pd.Timestamp("2021-01-02")


def panel(values, step=Step.WEEK, first=SATURDAY, **more):
    values = np.atleast_2d(np.array(values, dtype=float))
    regions = tuple(f"R{row}" for row in range(len(values)))
    return Panel(regions, step.dates(first, values.shape[1]), step, {"cases": values}, "cases", **more)


def frame(values, step=Step.WEEK, first=SATURDAY):
    return panel(values, step, first).to_frame()


def waves(regions, periods, length=26, size=500, seed=0):
    """Poisson counts around a sine wave in log incidence, with a phase for each region."""
    random = np.random.default_rng(seed)
    phase = random.uniform(0, 2 * np.pi, (regions, 1))
    return random.poisson(size * np.exp(np.sin(2 * np.pi * np.arange(periods) / length + phase))).astype(float)


def briefly(model, steps=3):
    """The model, with each network in it trained for only a few steps."""
    if hasattr(model, "base"):
        return replace(model, base=briefly(model.base, steps))
    if hasattr(model, "learners"):
        model = replace(model, learners=tuple(briefly(learner, steps) for learner in model.learners))
    return replace(model, training_steps=steps) if hasattr(model, "training_steps") else model


def normal_forecast(means, deviation, correlation, origin=SATURDAY, step=Step.WEEK):
    quantiles = np.array(means, dtype=float)[None, :, None] + deviation * SCORES
    matrix = np.where(np.eye(len(means)), 1, correlation)
    return Forecast("invented", "cases", step, origin, ("R0",), quantiles, matrix, np.zeros((1, len(means))))


def flu_files(weeks):
    """The flu source's two files, by their paths in a mirror."""
    codes = ["US", *(f"{number:02}" for number in range(1, 53))]
    names = ["US", *(f"State {code}" for code in codes[1:])]
    dates = Step.WEEK.dates(SATURDAY, weeks)
    rows = [
        f"{date.date()},{code},{name},{100 + 3 * week + place},0.1"
        for place, (code, name) in enumerate(zip(codes, names, strict=True))
        for week, date in enumerate(dates)
    ]
    places = [f"S{code},{code},{name},1000000" for code, name in zip(codes, names, strict=True)]
    return {
        FLU_COUNTS: "\n".join(["date,location,location_name,value,weekly_rate", *rows, ""]).encode(),
        FLU_PLACES: "\n".join(["abbreviation,location,location_name,population", *places, ""]).encode(),
    }


FLU_COUNTS = "cdcepi/FluSight-forecast-hub/target-data/target-hospital-admissions.csv"
FLU_PLACES = "cdcepi/FluSight-forecast-hub/auxiliary-data/locations.csv"
