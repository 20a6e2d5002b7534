"""Looking inside a trained network, for one window. Importing this module loads Captum."""

from typing import NamedTuple

import torch
from captum.attr import IntegratedGradients
from torch import Tensor, nn

from lightning_modules.attention import Attention
from lightning_modules.base import Forecaster
from lightning_modules.graph import GatedGraph, GatedGraphLayer

_PATH_POINTS = 256  # ReLUs make the gradient jump along the path, so the usual 50 leave a few percent unassigned


class Focus(NamedTuple):
    """Means over members, and over heads or units."""

    encoder: Tensor  # (layers, asking time, heeded time)
    decoder: Tensor  # (steps ahead, heeded time)
    gates: Tensor  # (layers, edges): how open each is, from 0 to 1
    ends: Tensor  # (2, edges): receivers over senders


def integrated_gradients(network: Forecaster, window: Tensor, reference: Tensor, steps: Tensor, members: int) -> Tensor:
    """Each input's part in the members' mean median, with its steps weighted by `steps`, against `reference`'s."""

    def median(windows: Tensor) -> Tensor:
        return network(windows.expand(members, *windows.shape))[:, :, network.head.middle].mean(0) @ steps

    network.eval()
    method = IntegratedGradients(median)
    return method.attribute(window[None], reference[None], n_steps=_PATH_POINTS, internal_batch_size=64)[0].detach()


def focus(network: Forecaster, inputs: Tensor) -> Focus:
    """A Transformer's attention and its graph's gates, as it reads `inputs` (members, 1, time, channels)."""
    encoder: list[Tensor] = []
    decoder: list[Tensor] = []
    gates: list[Tensor] = []

    def record(module: nn.Module, given: tuple[Tensor, ...]) -> None:
        if isinstance(module, Attention):
            weights = module.weights(*given).mean((0, 1))  # type: ignore[arg-type]
            (decoder if module is network.attention else encoder).append(weights)
        else:
            gates.append(given[1].sigmoid().mean((0, 2, 3)))

    watched = [module for module in network.modules() if isinstance(module, Attention | GatedGraphLayer)]
    hooks = [module.register_forward_pre_hook(record) for module in watched]
    with torch.inference_mode():
        network.eval()(inputs)
    for hook in hooks:
        hook.remove()
    ends = next((module.ends for module in network.modules() if isinstance(module, GatedGraph)), torch.empty(2, 0))
    return Focus(torch.stack(encoder), torch.cat(decoder), torch.stack(gates) if gates else torch.empty(0, 0), ends)
