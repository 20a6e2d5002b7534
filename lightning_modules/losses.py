"""Each member's loss. Outputs are (members, windows, levels, steps); targets and weights lack the levels."""

import torch
from torch import Tensor

SMALLEST_DIVISOR = 0.01  # of the range that targets are scaled to


def pinball_loss(quantiles: Tensor, targets: Tensor, weights: Tensor, levels: Tensor) -> Tensor:
    """The mean of weight × max(τe, (τ - 1)e), where e = target - quantile at level τ."""
    errors = targets.unsqueeze(-2) - quantiles
    with torch.no_grad():  # the loss is linear on each side, so its slope is a constant
        slopes = (levels.unsqueeze(-1) - (errors < 0).float()) * weights.unsqueeze(-2)
    return (slopes * errors).flatten(1).sum(1) / quantiles[0].numel()


def squared_loss(outputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Li's equation 17, and the loss of the other four papers."""
    return _weighted_mean((outputs.squeeze(-2) - targets).square(), weights)


def percentage_loss(outputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Li's equation 18, as a share.

    It divides by ŷ, which the next sentence calls the true value; equation 16 agrees, so we divide by the
    truth. The paper is silent on zeros. Without a floor, an outbreak's first days would outweigh all the rest.
    """
    return _weighted_mean((outputs.squeeze(-2) - targets).abs() / targets.abs().clamp(min=SMALLEST_DIVISOR), weights)


def _weighted_mean(errors: Tensor, weights: Tensor) -> Tensor:
    return (errors * weights).sum((1, 2)) / weights.sum((1, 2)).clamp(min=1e-9)
