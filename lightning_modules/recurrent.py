"""Recurrent networks: one or more layers, in one or both directions, perhaps after convolutions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lightning_modules.base import Forecaster
from lightning_modules.cells import CELLS, Cell
from lightning_modules.convolutional import convolution_stack
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Dropout


class RecurrentNetwork(Forecaster):
    def __init__(
        self,
        layout: Layout,
        *,
        cell: str,
        widths: Sequence[int],
        bidirectional: bool,
        gates: str,
        activation: str,
        convolutions: Sequence[int],
        layer_dropout: float,
        dropout: float,
        dense: Sequence[int],
        sigmoid: bool,
    ) -> None:
        super().__init__()
        members, self.directions = layout.members, 1 + bidirectional
        self.convolutions = convolution_stack(members, (layout.channels, *convolutions))
        inputs = (layout.channels, *convolutions)[-1]
        cells: list[Cell] = []
        for width in widths:
            cells += [
                CELLS[cell](members, inputs, width, layout.window, gates, activation) for _ in range(self.directions)
            ]
            inputs = self.directions * width
        self.cells, self._cells = nn.ModuleList(cells), tuple(cells)
        self.layer_dropout = Dropout(members, layer_dropout)
        self.head = Head(layout, inputs, dense, dropout, sigmoid)

    def activations(self, inputs: Tensor) -> list[Tensor]:
        """Each layer's output at each time step: (members, windows, time, units), forward units first."""
        sequence = self.convolutions(inputs).transpose(1, 2)
        layers: list[Tensor] = []
        for first in range(0, len(self.cells), self.directions):
            given = self.layer_dropout(sequence) if layers else sequence
            sequence = self.cells[first](given)
            if self.directions == 2:
                sequence = torch.cat([sequence, self.cells[first + 1](given.flip(1)).flip(1)], dim=-1)
            layers.append(sequence.transpose(1, 2))
        return layers

    def encode(self, inputs: Tensor) -> Tensor:
        """The last layer's output once it has read the whole window, which backwards is at the first step."""
        last = self.activations(inputs)[-1]
        if self.directions == 1:
            return last[:, :, -1]
        forwards, backwards = last.chunk(2, dim=-1)
        return torch.cat([forwards[:, :, -1], backwards[:, :, 0]], dim=-1)

    def on_train_batch_end(self, outputs: object, batch: object, batch_idx: int) -> None:
        for cell in self._cells:
            cell.constrain()
