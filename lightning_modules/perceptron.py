"""A bag of small feed-forward networks whose quantiles cannot cross."""

import torch
from torch import Tensor, nn

from lightning_modules.base import QuantileModule


class MemberLinear(nn.Module):
    """A linear layer for each member: (members, windows, inputs) -> (members, windows, outputs)."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float, random: torch.Generator) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs, generator=random) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


class QuantilePerceptron(QuantileModule):
    """Two hidden layers give, for each step, a median and a positive gap to each further quantile."""

    visible: Tensor
    gap_sums: Tensor
    step_scale: Tensor

    def __init__(
        self,
        *,
        members: int,
        features: int,
        width: int,
        steps: int,
        levels: tuple[float, ...],
        learning_rate: float,
        weight_decay: float,
        seed: int,
    ) -> None:
        super().__init__(levels, learning_rate, weight_decay)
        random = torch.Generator().manual_seed(seed)
        self.register_buffer("visible", torch.ones(members, 1, features))
        self.hidden = nn.Sequential(
            MemberLinear(members, features, width, 1.0, random),
            nn.SiLU(),
            MemberLinear(members, width, width, 1.0, random),
            nn.SiLU(),
        )
        self.median = MemberLinear(members, width, steps, 0.1, random)
        self.gaps = MemberLinear(members, width, (len(levels) - 1) * steps, 0.1, random)

        # Row i adds up the gaps between the median and level i, each scaled to its width in a normal curve.
        widths = torch.special.ndtri(self.levels).diff()
        gap, level, middle = torch.arange(len(widths)), torch.arange(len(levels))[:, None], levels.index(0.5)
        signs = ((gap >= middle) & (gap < level)).float() - ((gap < middle) & (gap >= level)).float()
        self.register_buffer("gap_sums", torch.kron(signs * widths, torch.eye(steps)).T, persistent=False)
        # Changes grow with the step ahead; this keeps every output near 1.
        self.register_buffer("step_scale", 0.4 * torch.arange(1, steps + 1) ** 0.7, persistent=False)

    def hide(self, members: slice, features: slice) -> None:
        self.visible[members, :, features] = 0

    def forward(self, inputs: Tensor) -> Tensor:
        """(members, windows, features) -> (members, windows, levels, steps)."""
        hidden = self.hidden(inputs * self.visible)
        offsets = nn.functional.softplus(self.gaps(hidden)) @ self.gap_sums
        quantiles: Tensor = self.median(hidden).unsqueeze(-2) + offsets.unflatten(-1, (len(self.levels), -1))
        return quantiles * self.step_scale
