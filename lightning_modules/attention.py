"""Positional encodings, attention and encoder layers. Equations are those of Li, Wang and Ma (2022)."""

import math

import torch
from torch import Tensor, nn

from lightning_modules.layers import Linear, Members, Normalisation


def sinusoidal_encoding(window: int, width: int) -> Tensor:
    """The original Transformer's: sin and cos, in turn, of t / 10000^(2k/d). (window, width)."""
    angles = torch.arange(window)[:, None] * 10_000 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def dynamic_encoding(window: int, width: int) -> Tensor:
    """Equations 1 to 3: sin for odd i and cos for even i, of 2πf t + 2π / (ω i), with i from 1 to d.

    Equation 2's exponent d/2i overflows, so we read the usual -2i/d. Equation 3's condition d < [d/2] never
    holds, so we read i for d there, and in [d/3], since ω is said to vary along the dimension. [x] is the
    floor, and N the window.
    """
    i, half = torch.arange(1, width + 1), width // 2
    varying = (3 * (i // 3) + 1) / width * (window - window ** (1 / half)) + 1 / half
    omega = torch.where(i < half, varying, window)
    angles = torch.arange(window)[:, None] * 10_000 ** (-2 * i / width) + 2 * math.pi / (omega * i)
    return torch.where(i % 2 == 1, angles.sin(), angles.cos())


class Attention(nn.Module):
    """Equations 4 to 8, on (members, windows, time, width).

    Equation 6's denominator lacks its exponential; we read a softmax. Equation 5 leaves out the usual
    division by √d_k, which its source has and the weights could absorb; we keep it.
    """

    def __init__(self, members: Members, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (Linear(members, width, width) for _ in range(4))

    def remember(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values, which a decoder reads again at each step."""
        return self._split(self.key(memory)), self._split(self.value(memory))

    def forward(self, asking: Tensor, remembered: tuple[Tensor, Tensor], positions: Tensor | None = None) -> Tensor:
        answers = nn.functional.scaled_dot_product_attention(self._queries(asking, positions), *remembered)
        return self.output(answers.transpose(1, 2).reshape(asking.shape))

    def weights(self, asking: Tensor, remembered: tuple[Tensor, Tensor], positions: Tensor | None = None) -> Tensor:
        """What `forward`'s fused kernel does not give back: (members × windows, heads, asking, remembered)."""
        keys = remembered[0]
        return (self._queries(asking, positions) @ keys.mT / keys.shape[-1] ** 0.5).softmax(-1)

    def _queries(self, asking: Tensor, positions: Tensor | None) -> Tensor:
        return self._split(self.query(asking) if positions is None else self.query(asking) + positions)

    def _split(self, sequence: Tensor) -> Tensor:
        """-> (members × windows, heads, time, width / heads)."""
        return sequence.flatten(0, 1).unflatten(-1, (self.heads, -1)).transpose(1, 2)


class EncoderLayer(nn.Module):
    """Attention, then a feed-forward layer, each added to its input.

    The plain Transformer normalises each sum. Li's text speaks of batch normalisation there, but equations 9
    and 11 have tanh, and we follow them.
    """

    def __init__(self, members: Members, width: int, heads: int, feed_forward: int, tanh: bool) -> None:
        super().__init__()
        self.attention = Attention(members, width, heads)
        self.feed_forward = nn.Sequential(
            Linear(members, width, feed_forward), nn.ReLU(), Linear(members, feed_forward, width)
        )
        self.after_attention, self.after_feed_forward = (
            nn.Tanh() if tanh else Normalisation(members, width, over_batch=False) for _ in range(2)
        )

    def forward(self, sequence: Tensor, positions: Tensor | None) -> Tensor:
        attended = self.attention(sequence, self.attention.remember(sequence), positions)
        sequence = self.after_attention(sequence + attended)
        return self.after_feed_forward(sequence + self.feed_forward(sequence))
