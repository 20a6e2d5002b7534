"""The networks within a fitted model, and what each made of one region's latest window."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.panel import Panel
from epivane.models.base import Model, Parameters
from epivane.models.curves import KNOTS, Curves
from epivane.models.features import Input, held
from epivane.models.loading import load_captum
from epivane.models.network import Network, curves_for
from epivane.models.stacking import Stacking
from epivane.models.windows import examples
from epivane.models.wrapping import Wrapper, part
lazy from epivane.models.training import one_thread, tensor
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.inspection import focus, integrated_gradients

_MARGIN = 0.02  # of an input's range; a record by less is no news
_LIKE_SIZE = np.log(10)
_FEWEST_OF_LIKE_SIZE = 100


@dataclass(frozen=True, eq=False)
class Probe:
    network: Network
    parameters: Parameters
    share: float  # of the model's forecast, in logs
    taught: Panel  # what it learned from
    history: Panel
    region: str

    @cached_property
    def curves(self) -> Curves:
        return curves_for(self.parameters, self.history)

    @cached_property
    def latest(self) -> tuple[int, int]:
        """The region's row, and the period of its last report."""
        row = self.history.regions.index(self.region)
        return row, int(self.curves.latest[1][row])

    @property
    def lead(self) -> int:
        return int(self.parameters["lead"][0])

    @cached_property
    def window(self) -> Floats:
        return self.network.read(self.curves, self.lead)[self.latest]

    @cached_property
    def flat_window(self) -> Floats:
        """Had every signal in every region always stood at its latest count, on no day of the year in particular."""

        def flat(logs: Floats) -> Floats:
            return np.broadcast_to(held(logs)[:, [self.latest[1]]], logs.shape)

        logs, *others = map(flat, (self.curves.logs, *self.curves.others))
        curves = replace(self.curves, logs=logs, others=tuple(others), dates=pd.DatetimeIndex([]))
        return self.network.read(curves, self.lead)[self.latest]

    @cached_property
    def inputs(self) -> list[Input]:
        """What each value of the flattened window is."""
        others = [name for name in self.history.values if name != self.history.signal]
        lead = others[self.lead] if 0 <= self.lead < len(others) else "a leading signal"
        named = self.network.inputs(self.curves) or [Input(f"Input {place}") for place in range(self.window.size)]
        return [each._replace(name=each.name.replace("{lead}", lead)) for each in named]

    def date_of(self, lag: int) -> pd.Timestamp:
        """NaT if that is before the data starts."""
        period = self.latest[1] - lag
        return self.curves.dates[period] if period >= 0 else pd.NaT  # type: ignore[return-value]

    def reach(self, weeks: int) -> tuple[float, Floats]:
        """The median change in the logs, `weeks` or months after the origin, is the first + outputs @ the second."""
        return self.curves.reach(self.latest[0], weeks)

    def outputs(self, window: Floats) -> Floats:
        """Each member's medians: (members, steps)."""
        return self.network.outputs(self._module, window[None])[:, 0, :, KNOTS.index(0.5)]

    def pushes(self, steps: Floats) -> Floats:
        """Integrated gradients from the flat window to the real one, for each of `inputs`."""
        module = self._module
        with one_thread():
            window, flat, weights = map(tensor, (self.window, self.flat_window, steps))
            return integrated_gradients(module, window, flat, weights, self.network.members).double().numpy().ravel()

    def focus(self) -> list[Any]:
        """The fields of `inspection.Focus`, as arrays."""
        module = self._module
        inputs = tensor(self.window).expand(self.network.members, 1, *self.window.shape)
        return [each.numpy() for each in focus(module, inputs)]

    def unfamiliar(self) -> dict[str, bool]:
        """The newest inputs that are beyond all real examples, each with whether it is beyond the simulated too.

        Tiny counts leap about, and would make any growth look familiar. So where there are enough real examples
        with at least a tenth of today's count, only those are compared.
        """
        sources = [curves_for(self.parameters, panel) for panel in (self.taught, self.taught.donors) if panel]
        leads = [self.lead, *(donors.best_lead() for donors in sources[1:])]
        newest = [place for place, each in enumerate(self.inputs) if not each.lag and each.is_measured]

        def seen(curves: Curves, lead: int) -> tuple[Floats, Floats]:
            usable, inputs = examples(curves), self.network.read(curves, lead)
            return inputs[usable].reshape(-1, self.window.size)[:, newest], curves.logs[usable]

        real, sizes = map(np.concatenate, zip(*map(seen, sources, leads, strict=True), strict=True))
        simulated, _ = seen(self.curves.simulated(np.random.default_rng(self.network.seed)), 0)
        alike = real[sizes >= self.curves.logs[self.latest] - _LIKE_SIZE]
        today = self.window.ravel()[newest]
        beyond_real = _beyond(today, alike if len(alike) >= _FEWEST_OF_LIKE_SIZE else real)
        beyond_all = _beyond(today, np.concatenate([real, simulated]))
        found: dict[str, bool] = {}
        for place in np.flatnonzero(beyond_real):
            name = self.inputs[newest[place]].name
            found[name] = found.get(name, False) or bool(beyond_all[place])
        return found

    @cached_property
    def _module(self) -> Forecaster:
        load_captum()
        return self.network.restored(self.parameters, self.window[None])


def probes(model: Model, parameters: Parameters, taught: Panel, history: Panel, region: str) -> list[Probe]:
    """One for each network, however it is wrapped or stacked."""
    if isinstance(model, Network):
        return [Probe(model, parameters, 1.0, taught, history, region)]
    if isinstance(model, Wrapper):
        return probes(model.inner, part("base", parameters), model.taught(taught), history, region)
    learners = model.seeded if isinstance(model, Stacking) else {}
    return [
        replace(probe, share=probe.share / len(learners))
        for name, learner in learners.items()
        for probe in probes(learner, part(name, parameters), taught, history, region)
    ]


def _beyond(today: Floats, seen: Floats) -> Any:
    if not len(seen):
        return np.ones(len(today), bool)
    lowest, highest = seen.min(axis=0), seen.max(axis=0)
    margin = _MARGIN * (highest - lowest) + 1e-3
    return (today < lowest - margin) | (today > highest + margin)
