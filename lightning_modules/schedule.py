"""How a network is trained. This file loads no torch, so that settings can name it."""

from dataclasses import dataclass
from typing import Literal

Loss = Literal["pinball", "mse", "mape"]
Optimizer = Literal["adamw", "adam", "rmsprop", "sgd"]


@dataclass(frozen=True)
class Schedule:
    loss: Loss
    learning_rate: float
    optimizer: Optimizer = "adam"
    weight_decay: float = 0.0
    one_cycle: bool = True  # the rate rises to `learning_rate` and falls to nothing; otherwise it is constant
