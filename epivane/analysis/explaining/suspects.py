"""What would the forecast be without a suspect report?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation
from epivane.analysis.situation import Situation, fan, series_of
from epivane.core.arrays import lagged
from epivane.core.errors import InputError
from epivane.core.progress import Progress, portion
from epivane.core.steps import Step, parse_date
from epivane.models.curves import count_scale, logged

WITH_ALL = "With every report"


def suspects(situation: Situation) -> pd.DataFrame:
    """The latest reports, as `date, value, surprise`: how far in logs each is off the line of its neighbours.

    A day's neighbours are the same weekdays. The newest has none after it, and is set against the two before.
    """
    table, week = series_of(situation.truth, situation.region, "")[["date", "value"]], situation.step.per_week
    logs = logged(table["value"].to_numpy(), count_scale(situation.truth.target))
    between = (lagged(logs, week) + lagged(logs, -week)) / 2
    continued = 2 * lagged(logs, week) - lagged(logs, 2 * week)
    # Continuing a line has twice the noise of bridging one.
    surprise = np.where(np.isnan(between), (logs - continued) / 2, logs - between)
    recent = table.assign(surprise=np.nan_to_num(np.abs(surprise))).tail(14 if situation.step is Step.DAY else 8)
    return recent.dropna(subset="value").reset_index(drop=True)


@dataclass(frozen=True)
class Influences:
    answers: dict[pd.Timestamp, Answer]
    table: pd.DataFrame  # `suspects`, with the forecast `without` each, and the `shift` to that
    fans: pd.DataFrame

    @property
    def answer(self) -> Answer:
        """About the most surprising report."""
        return self.answers[self.table["date"].iloc[int(self.table["surprise"].argmax())]]

    def answer_about(self, date: object) -> Answer:
        if (day := parse_date(date)) not in self.answers:
            raise InputError(f"Choose one of the dates {', '.join(str(each.date()) for each in self.answers)}.")
        return self.answers[day]

    def fans_about(self, date: object) -> pd.DataFrame:
        return self.fans[self.fans["name"].isin([WITH_ALL, _without(parse_date(date))])]


@dataclass(frozen=True)
class SuspectPoints(Explanation[Influences]):
    """Each recent report in turn is made unknown. The model is not retrained, so no luck of training enters."""

    def explain(self, progress: Progress) -> Influences:
        situation, fitted = self.situation, self.fitted(portion(progress, 0, 2))
        known, table = situation.known, suspects(situation)
        whole = situation.own(fitted.predict(known))
        expected, fans, without = situation.outlook(whole)["expected"], [fan(WITH_ALL, whole, known)], []
        for done, date in enumerate(table["date"]):
            portion(progress, 1, 2)(done / len(table))
            target = known.target.copy()
            target[known.regions.index(situation.region), known.dates == date] = np.nan
            history = replace(known, values={**known.values, known.signal: target})
            try:
                forecast = situation.own(fitted.predict(history))
            except InputError:  # too few reports are left
                without.append(np.nan)
                continue
            without.append(situation.outlook(forecast)["expected"])
            fans.append(fan(_without(date), forecast, history))
        table = table.assign(without=without, shift=np.array(without) - expected)
        answers = {row["date"]: self._answer(row, table, expected) for _, row in table.iterrows()}
        return Influences(answers, table, pd.concat(fans, ignore_index=True))

    def _answer(self, row: pd.Series, table: pd.DataFrame, expected: float) -> Answer:
        situation = self.situation
        report = f"the {situation.amount(row['value'])} {wording.ending(situation.step, row['date'])}"
        if np.isnan(row["without"]):
            return Answer(f"Without {report}, {situation.region} has too few reports for a forecast.")
        strongest = table.iloc[int(table["shift"].abs().argmax())]
        outcome = f"would be {situation.figure(row['without'])}, not {situation.figure(expected)}"
        details = [
            f"The forecast leans most on the report {wording.ending(situation.step, pd.Timestamp(strongest['date']))}: "
            f"without it, it moves by {situation.signed(float(strongest['shift']))}."
            if strongest["shift"]
            else "No single recent report moves the forecast."
        ]
        if row["surprise"] > 0 and row["date"] == table["date"].iloc[int(table["surprise"].argmax())]:
            details.append("Of the recent reports, the one left out here lies furthest off the line of its neighbours.")
        return Answer(
            f"Without {report}, the forecast for {situation.region} {situation.when} "
            f"{outcome if row['shift'] else f'would still be {situation.figure(expected)}'}.",
            details,
        )


def _without(date: pd.Timestamp) -> str:
    return f"Without {wording.day(date)}"
