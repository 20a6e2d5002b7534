"""The plain time-series Transformer, and Li, Wang and Ma's with a graph in its decoder."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from lightning_modules.attention import Attention, EncoderLayer, dynamic_encoding, sinusoidal_encoding
from lightning_modules.base import Forecaster
from lightning_modules.graph import GatedGraph, chain, star
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Linear


class TimeSeriesTransformer(Forecaster):
    """An encoder over the window, and a decoder that attends to it and feeds each step's median to the next.

    Li does not describe the plain Transformer. We give it the sizes of their own, and start its decoder from
    the last time step, so that the two differ only in what the paper adds.
    """

    dynamic = False
    positions: Tensor

    def __init__(self, layout: Layout, width: int, heads: int, feed_forward: int, layers: int) -> None:
        super().__init__()
        members = layout.members
        encoding = dynamic_encoding if self.dynamic else sinusoidal_encoding
        self.register_buffer("positions", encoding(layout.window, width), persistent=False)
        self.embed = Linear(members, layout.channels, width)
        self.encoder = nn.ModuleList(
            EncoderLayer(members, width, heads, feed_forward, tanh=self.dynamic) for _ in range(layers)
        )
        self.attention = Attention(members, width, heads)
        self.feed_back = Linear(members, 1, width, 0.1)
        self.head = Head(layout, width)

    def read(self, inputs: Tensor) -> Tensor:
        # Equation 5 adds the encoding to the queries. The text has it process the input too, and without that
        # the keys would have no order.
        sequence = self.embed(inputs) + self.positions
        for layer in self.encoder:
            sequence = layer(sequence, self.positions if self.dynamic else None)
        return sequence

    def encode(self, inputs: Tensor) -> Tensor:
        """The encoded window, then the decoder's first state: (members, windows, time + 1, width)."""
        memory = self.read(inputs)
        return torch.cat([memory, memory[:, :, -1:]], dim=2)

    def decode(self, features: Tensor) -> Tensor:
        remembered, state = self.attention.remember(features[:, :, :-1]), features[:, :, -1:]
        outputs: list[Tensor] = []
        for step in range(len(self.head.step_scales)):
            if outputs:
                state = state + self.feed_back(outputs[-1][:, :, self.head.middle, None, None])
            state = state + 0.5 * self.attention(state, remembered).tanh()
            outputs.append(self.head(state.squeeze(2))[..., step])
        return torch.stack(outputs, dim=-1)


class TransformerGCN(TimeSeriesTransformer):
    """The paper does not say what its graph is. Its text on local context points to this reading.

    The nodes are the window's encoded time steps, each joined to its neighbours. An edge starts from the
    difference between its ends' inputs, and its direction. The decoder starts from the last node and the
    mean of all.
    """

    dynamic = True

    def __init__(self, layout: Layout, width: int, heads: int, feed_forward: int, layers: int) -> None:
        super().__init__(layout, width, heads, feed_forward, layers)
        self.graph = GatedGraph(layout.members, chain(layout.window), layout.channels + 1, width, layers)

    def encode(self, inputs: Tensor) -> Tensor:
        memory, (receivers, senders) = self.read(inputs), self.graph.ends
        differences = inputs[:, :, senders] - inputs[:, :, receivers]
        directions = (senders - receivers)[:, None].expand(*differences.shape[:-1], 1)
        nodes = self.graph(memory, torch.cat([differences, directions], dim=-1))
        return torch.cat([memory, (nodes[:, :, -1:] + nodes.mean(2, keepdim=True)) / 2], dim=2)


class TransformerRegionGCN(TimeSeriesTransformer):
    """Our variant: the nodes are the region and its `peers`, the regions whose growth has been most like its own.

    The inputs' last channels are each peer's growth, then each peer's likeness, which its edges start from.
    """

    dynamic = True

    def __init__(self, layout: Layout, width: int, heads: int, feed_forward: int, layers: int, peers: int) -> None:
        self.sizes = [layout.channels - 2 * peers, peers, peers]
        super().__init__(replace(layout, channels=self.sizes[0]), width, heads, feed_forward, layers)
        self.embed_peers = Linear(layout.members, layout.window, width)
        self.graph = GatedGraph(layout.members, star(1 + peers), 1, width, layers)

    def encode(self, inputs: Tensor) -> Tensor:
        own, growth, likeness = inputs.split(self.sizes, dim=-1)
        memory = self.read(own)
        nodes = torch.cat([memory[:, :, -1:], self.embed_peers(growth.transpose(2, 3)).tanh()], dim=2)
        nodes = self.graph(nodes, likeness[:, :, -1].repeat(1, 1, 2).unsqueeze(-1))
        return torch.cat([memory, nodes[:, :, :1]], dim=2)
