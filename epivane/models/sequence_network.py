"""Any architecture as a model: it steps through a window of recent periods."""

from dataclasses import dataclass

from epivane.core.arrays import Floats
from epivane.models.architectures import Architecture
from epivane.models.curves import Curves
from epivane.models.features import Cells, Input
from epivane.models.network import Network
from epivane.models.sequences import sequence_inputs, sequences
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.heads import Layout


@dataclass(frozen=True, kw_only=True)
class SequenceNetwork(Network):
    reads_daily_levels = True

    architecture: Architecture
    window: int = 8
    members: int = 1
    training_steps: int = 300
    batch_size: int = 64
    learning_rate: float = 0.01

    @property
    def name(self) -> str:
        return self.architecture.name

    @property
    def summary(self) -> str:
        return self.architecture.summary

    @property
    def units(self) -> int:
        return self.architecture.units(self.window)

    def read(self, curves: Curves, lead: int, cells: Cells = ()) -> Floats:
        return sequences(curves, lead, self.window, self.architecture.peers)[cells]

    def inputs(self, curves: Curves) -> list[Input]:
        return sequence_inputs(curves, self.window, self.architecture.peers)

    def build(self, layout: Layout) -> Forecaster:
        return self.architecture.build(layout)
