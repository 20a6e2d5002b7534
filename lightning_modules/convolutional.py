"""Convolutions along time. Neither paper's text gives a kernel for these; Hong's CNN-LSTM has 3, so all do."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from lightning_modules.base import Forecaster
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Convolution, Members


def convolution_stack(members: Members, widths: Sequence[int]) -> nn.Sequential:
    """A convolution and a ReLU from each width to the next."""
    return nn.Sequential(*(nn.Sequential(Convolution(members, *pair), nn.ReLU()) for pair in pairwise(widths)))


def max_pool(sequence: Tensor) -> Tensor:
    """The larger of each two time steps. Of an odd number the oldest stands alone, so that none is lost."""
    if sequence.shape[2] % 2:
        sequence = torch.cat([sequence[:, :, :1], sequence], dim=2)
    return torch.maximum(*sequence.unflatten(2, (-1, 2)).unbind(3))


class ConvolutionalNetwork(Forecaster):
    """Hong's deep CNN flattens the last layer. Ben Yahia's CNN pools after the first and averages the last."""

    def __init__(self, layout: Layout, widths: Sequence[int], pooled: bool, dropout: float, sigmoid: bool) -> None:
        super().__init__()
        self.pooled = pooled
        self.first = convolution_stack(layout.members, (layout.channels, widths[0]))
        self.later = convolution_stack(layout.members, widths)
        self.head = Head(layout, widths[-1] * (1 if pooled else layout.window), dropout=dropout, sigmoid=sigmoid)

    def encode(self, inputs: Tensor) -> Tensor:
        sequence = self.first(inputs)
        return self.later(max_pool(sequence)).mean(2) if self.pooled else self.later(sequence).flatten(2)
