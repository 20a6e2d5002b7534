"""The one Trainer. Importing this module loads torch and Lightning."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from pytorch_lightning import Trainer

from epivane.core.arrays import Floats, Integers
from epivane.core.progress import Progress
from lightning_modules.base import Batch, QuantileModule

# Lightning prints hardware notes and tips on every fit.
for _name in ("pytorch_lightning", "lightning_fabric"):
    logging.getLogger(_name).setLevel(logging.ERROR)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Small networks gain nothing from more, and the result then does not depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train(
    network: QuantileModule,
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    draws: Integers,
    progress: Progress,
) -> dict[str, Floats]:
    """Take a step on each of `draws` (steps, members, windows), and give the weights. NaN targets are masked."""
    tables = [
        torch.tensor(table, dtype=torch.float32)
        for table in (inputs, np.nan_to_num(targets), weights * np.isfinite(targets))
    ]

    def batches() -> Iterator[Batch]:
        for done, rows in enumerate(torch.from_numpy(draws)):
            progress(done / len(draws))
            yield Batch(*(torch.embedding(table, rows) for table in tables))

    with _one_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")  # advice on loaders and hardware
        trainer = Trainer(accelerator="cpu", devices=1, max_steps=len(draws), barebones=True)
        trainer.fit(network, batches())
    return {name: tensor.double().numpy() for name, tensor in network.state_dict().items()}


def run(network: QuantileModule, weights: Mapping[str, Floats], inputs: Floats) -> Floats:
    """The network's output under these weights, for inputs (members, windows, features)."""
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    with _one_thread(), torch.inference_mode():
        return network(torch.tensor(inputs, dtype=torch.float32)).double().numpy()
