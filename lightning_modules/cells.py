"""Recurrent cells. torch's own have no members, no hard-sigmoid gates, no ReLU LSTM and no IndRNN."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from lightning_modules.layers import Linear, Members

State = tuple[Tensor, ...]  # the output first; each is (members, windows, width)


def hard_sigmoid(values: Tensor) -> Tensor:
    """clip(0.2x + 0.5, 0, 1), as Keras had it in 2022. torch's has the slope 1/6."""
    return nn.functional.hardtanh(0.2 * values + 0.5, 0, 1)


FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": torch.sigmoid,
    "hard-sigmoid": hard_sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
}


class Cell(nn.Module):
    """One layer in one direction. The state starts at zero, which is passed as None to save its arithmetic."""

    blocks = 1  # of `width` values that the input is projected to

    def __init__(self, members: Members, inputs: int, width: int, window: int, gates: str, activation: str) -> None:
        super().__init__()
        self.width = width
        self.gate, self.activation = FUNCTIONS[gates], FUNCTIONS[activation]
        self.input = Linear(members, inputs, self.blocks * width)
        self.recurrent = nn.Parameter(self.first_recurrent_weights(members, window))

    def first_recurrent_weights(self, members: Members, window: int) -> Tensor:
        return members.normal(self.width, self.blocks * self.width) * 0.5 / self.width**0.5

    def step(self, driven: Tensor, state: State | None) -> State:
        """`driven` is Wx + b."""
        raise NotImplementedError

    def constrain(self) -> None:
        """Called after each training step."""

    def forward(self, inputs: Tensor) -> Tensor:
        """(members, time, windows, inputs) -> (members, time, windows, width)."""
        state, outputs = None, []
        for driven in self.input(inputs).unbind(1):
            state = self.step(driven, state)
            outputs.append(state[0])
        return torch.stack(outputs, dim=1)

    def _with_recurrence(self, driven: Tensor, state: State | None) -> Tensor:
        return driven if state is None else torch.baddbmm(driven, state[0], self.recurrent)


class SimpleCell(Cell):
    """h' = tanh(Wx + Uh + b)."""

    def step(self, driven: Tensor, state: State | None) -> State:
        return (self.activation(self._with_recurrence(driven, state)),)


class LSTMCell(Cell):
    """c' = f c + i tanh(g), and h' = o tanh(c'). The blocks are the gates i, f and o, then g."""

    blocks = 4

    def __init__(self, members: Members, inputs: int, width: int, window: int, gates: str, activation: str) -> None:
        super().__init__(members, inputs, width, window, gates, activation)
        self.input.bias.data[..., width : 2 * width] = 1  # start by remembering, as Keras does

    def step(self, driven: Tensor, state: State | None) -> State:
        gates, candidate = self._with_recurrence(driven, state).split([3 * self.width, self.width], dim=-1)
        admit, keep, show = self.gate(gates).chunk(3, dim=-1)
        memory = admit * self.activation(candidate.contiguous())
        if state is not None:
            memory = torch.addcmul(memory, keep, state[1])
        return show * self.activation(memory), memory


class GRUCell(Cell):
    """n = tanh(Wx + b + r Uh), and h' = (1 - z) n + z h. The blocks are the gates r and z, then n."""

    blocks = 3

    def step(self, driven: Tensor, state: State | None) -> State:
        sizes = [2 * self.width, self.width]
        gates, candidate = driven.split(sizes, dim=-1)
        if state is None:
            return ((1 - self.gate(gates[..., self.width :])) * self.activation(candidate.contiguous()),)
        recurrent_gates, recurrent_candidate = torch.bmm(state[0], self.recurrent).split(sizes, dim=-1)
        reset, keep = self.gate(gates + recurrent_gates).chunk(2, dim=-1)
        return (torch.lerp(self.activation(torch.addcmul(candidate, reset, recurrent_candidate)), state[0], keep),)


class IndRNNCell(Cell):
    """h' = relu(Wx + u h + b), where u is a vector, so that each unit remembers only itself.

    |u| is held to 2^(1/T) for a window of T steps: no signal or gradient can then more than double along it.
    """

    def first_recurrent_weights(self, members: Members, window: int) -> Tensor:
        self.bound = 2 ** (1 / window)
        return members.uniform(1, self.width)

    def step(self, driven: Tensor, state: State | None) -> State:
        return (torch.relu(driven if state is None else torch.addcmul(driven, self.recurrent, state[0])),)

    def constrain(self) -> None:
        self.recurrent.data.clamp_(-self.bound, self.bound)


CELLS: dict[str, type[Cell]] = {"rnn": SimpleCell, "lstm": LSTMCell, "gru": GRUCell, "indrnn": IndRNNCell}
