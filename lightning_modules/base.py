"""The training step that every network shares."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor

from lightning_modules.heads import Head
from lightning_modules.losses import percentage_loss, pinball_loss, squared_loss
from lightning_modules.schedule import Schedule

_OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, fused=True),
    "adam": partial(torch.optim.Adam, fused=True),
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9),  # Keras's decay, which the papers had
    "sgd": partial(torch.optim.SGD, fused=True),
}


class Batch(NamedTuple):
    inputs: Tensor  # (members, windows, ...)
    targets: Tensor  # (members, windows, steps)
    weights: Tensor  # like targets; 0 where the target is unknown


class Forecaster(LightningModule):
    """Independent members, trained as one batched tensor. A subclass gives `encode` and a `head`."""

    head: Head
    schedule: Schedule

    def __init__(self) -> None:
        super().__init__()
        self.head_only = False
        # Each member's at each step. Kept as tensors, they would fragment the heap by gigabytes.
        self.losses: list[list[float]] = []

    def encode(self, inputs: Tensor) -> Tensor:
        """All that comes before the dense head: (members, windows, ...)."""
        raise NotImplementedError

    def decode(self, features: Tensor) -> Tensor:
        return self.head(features)

    def forward(self, inputs: Tensor) -> Tensor:
        """(members, windows, ...) -> (members, windows, levels, steps)."""
        return self.decode(self.encode(inputs))

    def freeze_body(self) -> None:
        """Train only the head from now on. Batches then hold `encode`'s output, which no longer changes."""
        self.requires_grad_(False)
        self.head.requires_grad_(True)
        self.head_only = True

    def member_losses(self, batch: Batch) -> Tensor:
        outputs = self.decode(batch.inputs) if self.head_only else self(batch.inputs)
        if self.schedule.loss == "pinball":
            return pinball_loss(outputs, batch.targets, batch.weights, self.head.levels)
        loss = squared_loss if self.schedule.loss == "mse" else percentage_loss
        return loss(outputs, batch.targets, batch.weights)

    def training_step(self, batch: Batch) -> Tensor:
        losses = self.member_losses(batch)
        self.losses.append(losses.tolist())
        return losses.sum()  # not the mean, so that a member's gradient does not depend on how many there are

    def configure_optimizers(self) -> OptimizerLRScheduler:
        schedule = self.schedule
        trainable = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimizer = _OPTIMIZERS[schedule.optimizer](
            trainable, lr=schedule.learning_rate, weight_decay=schedule.weight_decay
        )
        if not schedule.one_cycle:
            return optimizer
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, schedule.learning_rate, self.trainer.max_steps, pct_start=0.15, cycle_momentum=False
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}
