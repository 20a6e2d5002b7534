"""The dense layers that end a network, and that fine-tuning trains: features to (levels, steps)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lightning_modules.layers import Dropout, Linear, Members, linear_stack


@dataclass(frozen=True)
class Layout:
    """What a network is built for."""

    members: Members
    window: int  # time steps
    channels: int  # values at each
    levels: tuple[float, ...] = (0.5,)
    steps: int = 1  # ahead
    unit_range: bool = False  # targets are min-max scaled, so that a network may end in a sigmoid


class Head(nn.Module):
    """For each step a median, and a positive gap to each further quantile, so that none can cross."""

    levels: Tensor
    gap_sums: Tensor
    step_scales: Tensor

    def __init__(
        self, layout: Layout, width: int, dense: Sequence[int] = (), dropout: float = 0.0, sigmoid: bool = False
    ) -> None:
        super().__init__()
        members, levels, steps = layout.members, layout.levels, layout.steps
        self.middle = levels.index(0.5)
        self.sigmoid = sigmoid and layout.unit_range
        self.dropout = Dropout(members, dropout)
        # Hong names no activation for these layers, and Keras's default is none.
        self.dense = linear_stack(members, (width, *dense), relu=False)
        width = (width, *dense)[-1]
        self.median = Linear(members, width, steps, 0.1)
        self.gaps = Linear(members, width, (len(levels) - 1) * steps, 0.1) if len(levels) > 1 else None
        self.register_buffer("levels", torch.tensor(levels), persistent=False)
        # Changes grow with the step ahead; this keeps every output near 1.
        scales = 0.4 * torch.arange(1, steps + 1) ** 0.7 if steps > 1 else torch.ones(1)
        self.register_buffer("step_scales", scales, persistent=False)

        # Row i adds up the gaps between the median and level i, each scaled to its width in a normal curve.
        widths = torch.special.ndtri(self.levels).diff()
        gap, level = torch.arange(len(widths)), torch.arange(len(levels))[:, None]
        signs = ((gap >= self.middle) & (gap < level)).float() - ((gap < self.middle) & (gap >= level)).float()
        self.register_buffer("gap_sums", torch.kron(signs * widths, torch.eye(steps)).T, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """(members, windows, width) -> (members, windows, levels, steps)."""
        hidden = self.dense(self.dropout(features))
        outputs = self.median(hidden).unsqueeze(-2)
        if self.gaps:
            offsets = nn.functional.softplus(self.gaps(hidden)) @ self.gap_sums
            outputs = outputs + offsets.unflatten(-1, (len(self.levels), -1))
        return outputs.sigmoid() if self.sigmoid else outputs * self.step_scales
