"""Layers with separate weights for each member. Every tensor's first axis is the members."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Members:
    """Each seed's own random stream, so that a member does not depend on which others share its batch."""

    def __init__(self, seeds: Sequence[int], each: int = 1, glorot: bool = False) -> None:
        self.glorot = glorot  # start every layer as Keras does, in place of our own gains
        self.count = len(seeds) * each
        self._each = each
        self._streams = [torch.Generator().manual_seed(seed) for seed in seeds]

    def normal(self, *shape: int) -> Tensor:
        return self._draw(torch.randn, shape)

    def uniform(self, *shape: int) -> Tensor:
        return self._draw(torch.rand, shape)

    def _draw(self, sample: Callable[..., Tensor], shape: tuple[int, ...]) -> Tensor:
        return torch.cat([sample(self._each, *shape, generator=stream) for stream in self._streams])


class Linear(nn.Module):
    """(members, ..., inputs) -> (members, ..., outputs)."""

    def __init__(self, members: Members, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        gain = (2 * inputs / (inputs + outputs)) ** 0.5 if members.glorot else gain
        self.weight = nn.Parameter(members.normal(inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members.count, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs.flatten(1, -2), self.weight).unflatten(1, inputs.shape[1:-1])


class Dropout(nn.Module):
    def __init__(self, members: Members, rate: float) -> None:
        super().__init__()
        self.members, self.rate = members, rate

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        return inputs * self.members.uniform(*inputs.shape[1:]).ge_(self.rate).div_(1 - self.rate).to(inputs.device)


class Convolution(nn.Module):
    """Over three time steps, padded with zeros to keep the length: (members, windows, time, channels)."""

    def __init__(self, members: Members, inputs: int, outputs: int) -> None:
        super().__init__()
        self.taps = Linear(members, 3 * inputs, outputs, gain=2**0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        padded = nn.functional.pad(inputs, (0, 0, 1, 1))
        return self.taps(torch.cat([padded[:, :, :-2], inputs, padded[:, :, 2:]], dim=-1))


class Normalisation(nn.Module):
    """Each feature centred and scaled over the batch, or else each vector over its features."""

    mean: Tensor
    variance: Tensor

    def __init__(self, members: Members, width: int, over_batch: bool) -> None:
        super().__init__()
        self.over_batch = over_batch
        # A small batch's statistics are noisy, so a branch that uses them starts quiet.
        self.weight = nn.Parameter(torch.full((members.count, width), 0.05 if over_batch else 1.0))
        self.bias = nn.Parameter(torch.zeros(members.count, width))
        if over_batch:
            self.register_buffer("mean", torch.zeros(members.count, width))
            self.register_buffer("variance", torch.ones(members.count, width))

    def forward(self, inputs: Tensor) -> Tensor:
        # torch's kernels, a member at a time, are quicker than the same arithmetic on all at once.
        outputs = [self._one(member, rows) for member, rows in enumerate(inputs.flatten(1, -2))]
        return torch.stack(outputs).view_as(inputs)

    def _one(self, member: int, rows: Tensor) -> Tensor:
        weight, bias = self.weight[member], self.bias[member]
        if self.over_batch:
            return nn.functional.batch_norm(rows, self.mean[member], self.variance[member], weight, bias, self.training)
        return nn.functional.layer_norm(rows, weight.shape, weight, bias)


def linear_stack(members: Members, widths: Sequence[int], relu: bool) -> nn.Sequential:
    """A layer from each width to the next."""
    stack = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        stack.append(Linear(members, inputs, outputs, 2**0.5 if relu else 1.0))
        if relu:
            stack.append(nn.ReLU())
    return stack
