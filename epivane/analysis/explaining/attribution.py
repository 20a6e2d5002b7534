"""Which inputs, which past weeks and which members pushed the forecast up or down?

A network forecasts a change in log(1 + count), which integrated gradients split among its inputs. All parts are
then multiplied by one factor, (forecast - latest) / (change in logs), so that they add up in counts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation, unfamiliar
from epivane.analysis.wording import uncapitalised
from epivane.core.names import listed
from epivane.core.progress import Progress
from epivane.core.steps import Step
from epivane.models.base import Model
from epivane.models.markov import MarkovCorrected
from epivane.models.probing import Probe
from epivane.models.settings import nested_models
from epivane.models.stacking import META_LEARNER, Stacking

DRIFT, CONTINUED = "What it expects of a flat curve", "Latest growth, continued by rule"


@dataclass(frozen=True)
class Pushes:
    answer: Answer
    latest: float
    expected: float
    by_input: pd.DataFrame  # `input, push`, which add up to expected - latest; the last row is what is left over
    by_period: pd.DataFrame  # `date, input, push`, of the inputs that belong to one period
    by_member: pd.DataFrame  # `member, expected, push`, which add up likewise
    members_answer: Answer


@dataclass(frozen=True)
class Attribution(Explanation[Pushes]):
    def explain(self, progress: Progress) -> Pushes:
        situation, fitted = self.situation, self.fitted(progress)
        probes, known = self.probes(fitted), situation.known
        expected = float(situation.outlook(fitted.predict(known))["expected"])
        start, scale = probes[0].curves.logs[probes[0].latest], probes[0].curves.scale
        latest, change = float(np.expm1(start) / scale), np.log1p(scale * expected) - start
        factor = (expected - latest) / change if abs(change) > 1e-9 else latest + 1 / scale

        parts = pd.concat(map(self._parts, probes), ignore_index=True)
        parts["push"] *= factor
        totals = parts.groupby("input")["push"].sum()
        totals = totals[totals != 0].sort_values(key=np.abs, ascending=False)
        members = pd.Series(self._changes(probes))
        shares = factor * members * (probes[0].share if len(probes) > 1 else probes[0].share / len(members))

        def with_rest(pushes: pd.Series, name: str) -> pd.DataFrame:
            rest = pd.Series({self._rest(fitted.model): expected - latest - pushes.sum()})
            return pd.concat([pushes, rest]).rename_axis(name).reset_index(name="push")

        by_input, by_member = with_rest(totals, "input"), with_rest(shares, "member")
        by_member.insert(1, "expected", by_member["member"].map(np.expm1(start + members).clip(lower=0) / scale))
        by_period = parts.dropna(subset="date").groupby(["date", "input"], as_index=False)[["push"]].sum()
        by_period = by_period[by_period["push"] != 0]
        move = expected - latest
        difference = f"{situation.figure(abs(move))} {'more' if move > 0 else 'fewer'} than"
        headline = (
            f"{fitted.model.name} expects {situation.amount(expected)} in {situation.region} {situation.when}, "
            f"{'the same as' if difference.startswith('0 ') else difference} the latest {situation.figure(latest)}."
        )
        warnings = unfamiliar(fitted, known, known, situation.region)
        answer = Answer(headline, self._details(by_input, by_period, probes[0]), warnings)
        return Pushes(answer, latest, expected, by_input, by_period, by_member, self._of_members(by_member, headline))

    def _parts(self, probe: Probe) -> pd.DataFrame:
        continued, steps = probe.reach(self.weeks)
        drift = probe.outputs(probe.flat_window).mean(axis=0) @ steps
        dates = [pd.NaT if each.lag is None else probe.date_of(each.lag) for each in probe.inputs]
        return pd.DataFrame(
            {
                "input": [*(each.name for each in probe.inputs), DRIFT, CONTINUED],
                "date": pd.DatetimeIndex([*dates, pd.NaT, pd.NaT]).as_unit("s"),
                "push": probe.share * np.append(probe.pushes(steps), [drift, continued]),
            }
        )

    def _changes(self, probes: list[Probe]) -> dict[str, float]:
        """In logs, by each model of a stack, or else by each member of the one network."""
        changes = []
        for probe in probes:
            continued, steps = probe.reach(self.weeks)
            changes.append(continued + probe.outputs(probe.window) @ steps)
        if len(probes) == 1:
            return {f"Member {number}": change for number, change in enumerate(changes[0], 1)}
        names = [f"{number}. {probe.network.name}" for number, probe in enumerate(probes, 1)]
        return {name: each.mean() for name, each in zip(names, changes, strict=True)}

    def _rest(self, model: Model) -> str:
        """What lies between the networks' outputs and the forecast."""
        known = self.situation.known
        causes = {
            META_LEARNER: any(isinstance(each, Stacking) for each in nested_models(model)),
            "Markov correction": any(isinstance(each, MarkovCorrected) for each in nested_models(model)),
            "Sharing out over days": known.step is Step.DAY and not known.is_level,
        }
        first, *others = [name for name, applies in causes.items() if applies] or ["Rounding and limits"]
        return listed([first, *map(uncapitalised, others)])

    def _details(self, by_input: pd.DataFrame, by_period: pd.DataFrame, probe: Probe) -> list[str]:
        situation, details = self.situation, []
        for direction, sign in (("up", 1), ("down", -1)):
            rows = by_input[sign * by_input["push"] > 0].sort_values("push", key=np.abs, ascending=False).head(3)
            pushes = {name: situation.signed(push) for name, push in zip(rows["input"], rows["push"], strict=True)}
            if named := [f"{uncapitalised(name)} ({push})" for name, push in pushes.items() if push != "0"]:
                details.append(f"Pushing it {direction} most: {listed(named)}.")
        periods = by_period.groupby("date")["push"].sum().sort_values(key=np.abs)
        if len(periods) and (push := situation.signed(periods.iloc[-1])) != "0":
            span = "day" if probe.curves.stride > 1 else situation.step.spacing
            when = wording.ending(span, periods.index[-1])
            details.append(f"The reports that weighed most were those {when} ({push}).")
        return details

    def _of_members(self, table: pd.DataFrame, headline: str) -> Answer:
        situation, members, rest = self.situation, table.dropna(subset="expected"), table.iloc[-1]
        if len(members) == 1:
            return Answer(
                headline, ["It is a single network. The default and the stacking models have several members."]
            )
        lowest, highest = (members.iloc[int(place)] for place in members["expected"].argsort().iloc[[0, -1]])
        rising = int((members["push"] > 0).sum())
        details = [
            f"{rising} of its {len(members)} members expect a rise. They range from "
            f"{situation.figure(lowest['expected'])} ({uncapitalised(lowest['member'])}) to "
            f"{situation.figure(highest['expected'])} ({uncapitalised(highest['member'])})."
        ]
        if situation.signed(rest["push"]) != "0":
            details.append(f"{rest['member']} moved their mean by {situation.signed(rest['push'])}.")
        return Answer(headline, details)
