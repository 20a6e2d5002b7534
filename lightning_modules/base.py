"""The training step that every network shares."""

from typing import NamedTuple

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor


class Batch(NamedTuple):
    inputs: Tensor  # (members, windows, features)
    targets: Tensor  # (members, windows, steps)
    weights: Tensor  # like targets; 0 where the target is unknown


def pinball_loss(quantiles: Tensor, targets: Tensor, weights: Tensor, levels: Tensor) -> Tensor:
    """Each member's weighted mean of max(τe, (τ - 1)e), where e = target - quantile at level τ.

    Members are summed and not averaged, so that one's gradient does not depend on how many there are.
    `quantiles` is (members, windows, levels, steps).
    """
    errors = targets.unsqueeze(-2) - quantiles
    with torch.no_grad():  # the loss is linear on each side, so its slope is a constant
        slopes = (levels.unsqueeze(-1) - (errors < 0).float()) * weights.unsqueeze(-2)
    return (slopes * errors).sum() / quantiles[0].numel()


class QuantileModule(LightningModule):
    """Independent members, trained as one batched tensor. `forward` gives quantiles at `levels`."""

    levels: Tensor

    def __init__(self, levels: tuple[float, ...], learning_rate: float, weight_decay: float) -> None:
        super().__init__()
        self.register_buffer("levels", torch.tensor(levels), persistent=False)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay

    def training_step(self, batch: Batch) -> Tensor:
        return pinball_loss(self(batch.inputs), batch.targets, batch.weights, self.levels)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=self.weight_decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, self.learning_rate, self.trainer.max_steps, pct_start=0.15, cycle_momentum=False
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
