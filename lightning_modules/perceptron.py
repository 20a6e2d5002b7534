"""Feed-forward networks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lightning_modules.base import Forecaster
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Linear, linear_stack


class QuantilePerceptron(Forecaster):
    """The default model's two hidden layers, over features (members, windows, channels).

    A linear shortcut moves all quantiles alike, which leaves the layers to learn what is not a weighted sum.
    """

    visible: Tensor

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        members = layout.members
        self.register_buffer("visible", torch.ones(members.count, 1, layout.channels))
        self.hidden = nn.Sequential(
            Linear(members, layout.channels, width, 1.5), nn.SiLU(), Linear(members, width, width), nn.SiLU()
        )
        self.shortcut = Linear(members, layout.channels, layout.steps, 0)
        self.head = Head(layout, width)

    def hide(self, members: slice, features: slice) -> None:
        self.visible[members, :, features] = 0

    def encode(self, inputs: Tensor) -> Tensor:
        """The last hidden layer, and then the shortcut's change at each step."""
        inputs = inputs * self.visible
        return torch.cat([self.hidden(inputs), self.shortcut(inputs)], dim=-1)

    def decode(self, features: Tensor) -> Tensor:
        hidden, changes = features.tensor_split([-len(self.head.step_scales)], dim=-1)
        return self.head(hidden) + (changes * self.head.step_scales).unsqueeze(-2)


class DenseNetwork(Forecaster):
    """Ben Yahia's DNN: ReLU layers over the flattened window."""

    def __init__(self, layout: Layout, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.hidden = linear_stack(layout.members, (layout.window * layout.channels, *widths), relu=True)
        self.head = Head(layout, widths[-1], dropout=dropout)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.hidden(inputs.flatten(2))
