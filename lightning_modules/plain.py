"""An ordinary torch module as a network of many members, so that its author need not know about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state

from lightning_modules.base import Forecaster
from lightning_modules.heads import Head, Layout
from lightning_modules.layers import Members


class PlainBody(nn.Module):
    """The module's weights once for each member, stacked on the first axis as all others are."""

    def __init__(self, members: Members, make: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.members, copies = members, []
        for seed in self._seeds():
            with _seeded(seed):
                copies.append(make())
        weights, buffers = stack_module_state(copies)
        self.names = {name: name.replace(".", "/") for name in weights | buffers}  # torch allows no dots
        for name, stacked in weights.items():
            self.register_parameter(self.names[name], nn.Parameter(stacked, stacked.requires_grad))
        for name, stacked in buffers.items():
            self.register_buffer(self.names[name], stacked)
        self.template = (copies[0],)  # in a tuple, so that its own weights are neither trained nor saved

    def forward(self, inputs: Tensor) -> Tensor:
        """(members, windows, time, channels) -> (members, windows, features)."""
        module, features = self.template[0].train(self.training), []
        for member, seed in enumerate(self._seeds()):
            # Batch normalisation updates its buffers in place, which autograd allows only in a member's own copy.
            own = {name: getattr(self, kept)[member].clone() for name, kept in self.names.items()}
            with _seeded(seed):
                features.append(functional_call(module, own, inputs[member]).flatten(1))
            for name, _ in module.named_buffers() if self.training else ():
                getattr(self, self.names[name])[member] = own[name]
        return torch.stack(features)

    def _seeds(self) -> list[int]:
        return (self.members.uniform() * 2**24).long().tolist()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """torch's own layers draw from its global stream, which would tie a member to the others."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class PlainNetwork(Forecaster):
    def __init__(self, layout: Layout, body: Callable[[int, int], nn.Module]) -> None:
        super().__init__()
        self.body = PlainBody(layout.members, lambda: body(layout.window, layout.channels))
        with torch.no_grad():
            features = self.body.eval()(torch.zeros(layout.members.count, 2, layout.window, layout.channels))
        self.body.train()
        self.head = Head(layout, features.shape[-1])

    def encode(self, inputs: Tensor) -> Tensor:
        return self.body(inputs)
