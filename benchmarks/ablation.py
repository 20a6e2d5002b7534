"""What makes the default model work: the hub replay, with one part at a time taken away or added."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import typer

from benchmarks.replay import hub_tasks, show
from epivane.core.arrays import Floats
from epivane.core.panel import Panel
from epivane.models.base import Model
from epivane.models.curves import Curves
from epivane.models.features import INPUTS, Cells
from epivane.models.fine_tuning import FineTuned
from epivane.models.quantile_network import QuantileNetwork
from epivane.models.windows import simulated_windows


@dataclass(frozen=True, kw_only=True)
class Blinkered(QuantileNetwork):
    hidden: tuple[str, ...]  # it does not see the inputs whose names hold any of these

    def read(self, curves: Curves, lead: int, cells: Cells = ()) -> Floats:
        is_seen = [not any(words in each.name for words in self.hidden) for each in INPUTS]
        return super().read(curves, lead, cells) * np.array(is_seen, np.float32)


class Unrehearsed(QuantileNetwork):
    """All its steps see the data."""

    rehearsal_steps = 0


@dataclass(frozen=True)
class Variant:
    model: Model = QuantileNetwork()  # noqa: RUF009 (it is frozen)
    shown: Callable[[Panel], Panel] = lambda past: past
    patched: AbstractContextManager[Any] = nullcontext()  # noqa: RUF009


VARIANTS = {
    "As it is": Variant(),
    "Another seed": Variant(QuantileNetwork(seed=1)),
    "No simulations": Variant(
        Unrehearsed(), patched=patch.object(Curves, "simulated", lambda *_: Curves(np.zeros((1, 2))))
    ),
    "No inputs from other regions": Variant(Blinkered(hidden=("all regions",))),
    "No leading signal": Variant(shown=lambda past: past.only(past.signal)),
    "No donors": Variant(shown=lambda past: replace(past, donors=None)),
    "Donors as they are": Variant(patched=patch("epivane.models.windows.restaged", lambda donors, *_: donors)),
    "No calendar": Variant(Blinkered(hidden=("Season", "holidays"))),
    "No earlier waves": Variant(Blinkered(hidden=("earlier waves",))),
    "One member": Variant(QuantileNetwork(members=1)),
    "No rehearsal": Variant(Unrehearsed()),
    "With fine-tuning": Variant(FineTuned(base=QuantileNetwork())),
}


def main(
    folder: Annotated[Path, typer.Argument(exists=True, help="A task's folder, or a folder of them.")],
    refit_every: Annotated[int, typer.Option(min=1, help="Rounds that share a fit.")] = 3,
) -> None:
    tasks = hub_tasks(folder)
    for name, variant in VARIANTS.items():
        simulated_windows.cache_clear()  # or a patched variant would share them with another
        with variant.patched:
            runs = {task: task.replay(variant.model, 1, refit_every, variant.shown) for task in tasks}
        show(name, {task.folder.name: task.score(*run) for task, run in runs.items()})


if __name__ == "__main__":
    typer.run(main)
