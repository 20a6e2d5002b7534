"""Feed-forward networks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lightning_modules.base import Forecaster
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Linear, linear_stack


class QuantilePerceptron(Forecaster):
    """The default model's two hidden layers, over features (members, windows, channels)."""

    visible: Tensor

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        members = layout.members
        self.register_buffer("visible", torch.ones(members.count, 1, layout.channels))
        self.hidden = nn.Sequential(
            Linear(members, layout.channels, width), nn.SiLU(), Linear(members, width, width), nn.SiLU()
        )
        self.head = Head(layout, width)

    def hide(self, members: slice, features: slice) -> None:
        self.visible[members, :, features] = 0

    def encode(self, inputs: Tensor) -> Tensor:
        return self.hidden(inputs * self.visible)


class DenseNetwork(Forecaster):
    """Ben Yahia's DNN: ReLU layers over the flattened window."""

    def __init__(self, layout: Layout, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.hidden = linear_stack(layout.members, (layout.window * layout.channels, *widths), relu=True)
        self.head = Head(layout, widths[-1], dropout=dropout)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.hidden(inputs.flatten(2))
