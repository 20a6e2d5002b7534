"""The one Trainer. Importing this module loads torch and Lightning."""

import logging
import signal
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np
import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.utilities import registry
from pytorch_lightning import Trainer

from epivane.core.arrays import Floats, Integers
from epivane.core.errors import InputError
from epivane.core.progress import Progress, loss_watcher
from epivane.models.base import Layer
from epivane.models.loading import DEVICE, chosen_device
from lightning_modules.base import Batch, Forecaster
from lightning_modules.schedule import Schedule

_WINDOWS_AT_ONCE = 256  # which bounds the memory that a large network needs to forecast

# Lightning prints hardware notes and tips on every fit.
for _name in ("pytorch_lightning", "lightning_fabric"):
    logging.getLogger(_name).setLevel(logging.ERROR)
# Each Trainer would search all installed packages for plugins again, which takes as long as ten small steps.
vars(registry)["entry_points"] = cache(entry_points)


@contextmanager
def one_thread() -> Iterator[None]:
    """Small networks gain nothing from more, and wait long for a core that a helper has.

    The result then does not depend on the number of cores either.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def tensor(array: Floats) -> torch.Tensor:
    """It shares the array's memory where it can."""
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"]))


def joined(tables: list[tuple[Floats, Floats, Integers]]) -> tuple[Floats, Floats, Integers]:
    """The inputs, targets and draws of several fits, as those of one network that has all their members.

    It empties the list as it goes, so that the windows are never held twice.
    """
    if len(tables) == 1:
        return tables.pop()
    firsts = np.cumsum([0, *(len(targets) for _, targets, _ in tables)])
    draws = np.concatenate([own + first for (_, _, own), first in zip(tables, firsts, strict=False)], axis=1)
    inputs, targets = (np.empty((firsts[-1], *each.shape[1:]), np.float32) for each in tables[0][:2])
    for first, end in pairwise(firsts):
        inputs[first:end], targets[first:end], _ = tables.pop(0)
    return cast(Floats, inputs), cast(Floats, targets), draws


def train(
    network: Forecaster,
    schedule: Schedule,
    inputs: Floats,
    targets: Floats,
    weights: Floats | float,
    draws: Integers,
    progress: Progress,
) -> Floats:
    """Take a step on each of `draws` (steps, members, windows), and give the losses (steps, members).

    `draws` are rows of `inputs` and `targets`. NaN targets are masked.
    """
    tables = [tensor(inputs), tensor(targets).nan_to_num(), tensor(np.float32(weights) * np.isfinite(targets))]

    def batches() -> Iterator[Batch]:
        for done, rows in enumerate(torch.from_numpy(draws)):
            if watch := loss_watcher.get():
                watch(network.losses)
            progress(done / len(draws))
            yield Batch(*(table.index_select(0, rows.flatten()).unflatten(0, rows.shape) for table in tables))

    network.schedule, network.losses = schedule, []
    with one_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")  # advice on loaders and hardware
        _fit(network, batches(), len(draws))
    tables.clear()  # the Trainer would hold them until the collector found its cycle
    return np.array(network.losses)


def _fit(network: Forecaster, batches: Iterator[Batch], steps: int) -> None:
    """Lightning takes itself for the whole program, and here it is a small part of one."""
    trainer = Trainer(
        accelerator=_accelerator(),
        devices=1,
        max_steps=steps,
        barebones=True,
        # Under SLURM it would take other tasks for its own, and resume from any checkpoint in the working folder.
        plugins=LightningEnvironment(),
        default_root_dir=Path(__file__).parent,
    )
    try:
        trainer.fit(network.train(), batches)
    except SystemExit as stop:  # its answer to Ctrl-C, which would end a user's Python session
        if not trainer.received_sigterm:
            raise stop.__context__ if isinstance(stop.__context__, KeyboardInterrupt) else stop from None
    if trainer.received_sigterm:  # after which it would report success
        raise SystemExit(128 + signal.SIGTERM)


def _accelerator() -> str:
    devices = {"cpu": torch.cpu, "cuda": torch.cuda, "mps": torch.mps}
    if (name := chosen_device()) not in devices:
        raise InputError(f"{DEVICE} must be cpu, cuda or mps, not {name!r}.")
    if not devices[name].is_available():
        raise InputError(f"{DEVICE} asks for {name}, but torch {torch.__version__} finds no such GPU. Unset it.")
    return name


def train_head(
    network: Forecaster,
    schedule: Schedule,
    inputs: Floats,
    targets: Floats,
    weights: Floats | float,
    draws: Integers,
    progress: Progress,
) -> Floats:
    """As `train`, with all before the dense head frozen. Its output is computed once for each window drawn."""
    drawn = [np.unique(rows) for rows in draws.swapaxes(0, 1)]
    rows = np.stack([np.resize(own, max(map(len, drawn))) for own in drawn])  # (members, windows)
    features = run(network, inputs[rows], encoded=True)
    places = [member * rows.shape[1] + own.searchsorted(draws[:, member]) for member, own in enumerate(drawn)]
    network.freeze_body()
    return train(
        network, schedule, np.concatenate(features), targets[rows.ravel()], weights, np.stack(places, 1), progress
    )


def layers_of(network: Forecaster) -> list[Layer]:
    """In the order built, with the head last."""

    def blocks(module: torch.nn.Module) -> Iterator[torch.nn.Module]:
        for child in module.children():
            yield from blocks(child) if isinstance(child, torch.nn.Sequential | torch.nn.ModuleList) else [child]

    layers = [
        Layer(type(block).__name__, sum(weights.numel() for weights in block.parameters()), block is network.head)
        for block in blocks(network)
    ]
    return sorted((layer for layer in layers if layer.size), key=lambda layer: layer.is_head)


@one_thread()
def weights_of(network: Forecaster, members: slice = slice(None)) -> dict[str, Floats]:
    """Arrays whose first axis is the members."""
    return {name: weights[members].double().numpy() for name, weights in network.state_dict().items()}


@one_thread()
def restore(network: Forecaster, weights: Mapping[str, Floats]) -> Forecaster:
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    return network


def run(network: Forecaster, inputs: Floats, encoded: bool = False) -> Floats:
    """The outputs for inputs (members, windows, ...), or with `encoded`, what the head is given."""
    call = network.encode if encoded else network
    if not inputs.shape[1]:  # for the shape alone
        return run(network, np.zeros((len(inputs), 1, *inputs.shape[2:])), encoded)[:, :0]
    network.eval()
    with one_thread(), torch.inference_mode():
        parts = np.split(inputs, range(_WINDOWS_AT_ONCE, inputs.shape[1], _WINDOWS_AT_ONCE), axis=1)
        return np.concatenate([call(tensor(part)).numpy() for part in parts], axis=1, dtype=np.float64)
