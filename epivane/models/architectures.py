"""The shapes of the networks, as settings. Each builds its Lightning module when torch is loaded."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Literal

from epivane.core.errors import InputError
from epivane.core.names import listed
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.convolutional import ConvolutionalNetwork
lazy from lightning_modules.heads import Layout
lazy from lightning_modules.perceptron import DenseNetwork
lazy from lightning_modules.plain import PlainNetwork
lazy from lightning_modules.recurrent import RecurrentNetwork
lazy from lightning_modules.transformer import TimeSeriesTransformer, TransformerGCN, TransformerRegionGCN

PEERS = 3  # other regions in a graph of regions


@dataclass(frozen=True)
class Architecture(ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """The same at any size."""

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @property
    def peers(self) -> int:
        """How many other regions' curves it reads."""
        return 0

    def units(self, window: int) -> int:
        """A rough measure of its arithmetic: the values that it works out for each of eight periods."""
        return 64 * window

    @abstractmethod
    def build(self, layout: Layout) -> Forecaster: ...


@dataclass(frozen=True)
class Recurrent(Architecture):
    cell: Literal["rnn", "lstm", "gru", "indrnn"]
    widths: tuple[int, ...]
    bidirectional: bool = False
    gates: Literal["sigmoid", "hard-sigmoid"] = "sigmoid"
    activation: Literal["tanh", "relu"] = "tanh"
    convolutions: tuple[int, ...] = ()  # before the recurrent layers
    layer_dropout: float = 0.0  # between them
    dropout: float = 0.0  # before the head
    dense: tuple[int, ...] = ()  # the head's hidden layers
    sigmoid: bool = False  # at the end, where targets lie from 0 to 1

    @property
    def name(self) -> str:
        depth = "cnn-" if self.convolutions else "stacked-" * (len(self.widths) > 1)
        return f"{depth}{'bi-' * self.bidirectional}{'hard-sigmoid-' * (self.gates != 'sigmoid')}{self.cell}"

    @property
    def summary(self) -> str:
        cell = {"rnn": "simple recurrent", "lstm": "LSTM", "gru": "GRU", "indrnn": "independently recurrent"}
        text = f"{listed(self.widths)} {cell[self.cell]} units"
        text += " in both directions" * self.bidirectional + " with hard-sigmoid gates" * (self.gates != "sigmoid")
        text += f", after convolutions of {listed(self.convolutions)}" if self.convolutions else ""
        return f"{'Layers' if len(self.widths) > 1 else 'One layer'} of {text}."

    def units(self, window: int) -> int:
        gates = {"lstm": 4, "gru": 3}.get(self.cell, 1)
        return (gates * (1 + self.bidirectional) * sum(self.widths) + sum(self.convolutions)) * window // 8 + 1

    def build(self, layout: Layout) -> Forecaster:
        return RecurrentNetwork(layout, **asdict(self))


@dataclass(frozen=True)
class Dense(Architecture):
    name = "dnn"

    widths: tuple[int, ...]
    dropout: float = 0.0

    @property
    def summary(self) -> str:
        return f"Dense layers of {listed(self.widths)} units."

    def units(self, window: int) -> int:
        return sum(self.widths) // 4 + 1

    def build(self, layout: Layout) -> Forecaster:
        return DenseNetwork(layout, **asdict(self))


@dataclass(frozen=True)
class Convolutional(Architecture):
    widths: tuple[int, ...]
    pooled: bool = False
    dropout: float = 0.0
    sigmoid: bool = False

    @property
    def name(self) -> str:
        return "cnn" if self.pooled else "deep-cnn"

    @property
    def summary(self) -> str:
        return f"Convolutions of {listed(self.widths)} filters along time{', with pooling' * self.pooled}."

    def units(self, window: int) -> int:
        return sum(self.widths) * window // 8 + 1

    def build(self, layout: Layout) -> Forecaster:
        return ConvolutionalNetwork(layout, **asdict(self))


@dataclass(frozen=True)
class Transformer(Architecture):
    graph: Literal["time", "regions"] | None = None  # what the nodes of the decoder's graph are
    width: int = 128
    heads: int = 8
    feed_forward: int = 512
    layers: int = 3

    @property
    def name(self) -> str:
        return {None: "transformer", "time": "transformer-gcn", "regions": "transformer-region-gcn"}[self.graph]

    @property
    def summary(self) -> str:
        nodes = "neighbouring periods" if self.graph == "time" else f"the {PEERS} regions that have grown most alike"
        decoder = f", with a gated graph over {nodes} in its decoder" if self.graph else ""
        return f"A Transformer of {self.layers} layers of {self.width}{decoder}."

    @property
    def peers(self) -> int:
        return PEERS if self.graph == "regions" else 0

    def units(self, window: int) -> int:
        return self.layers * ((12 if self.graph else 6) * self.width + self.feed_forward) * window // 8

    def build(self, layout: Layout) -> Forecaster:
        sizes = (self.width, self.heads, self.feed_forward, self.layers)
        if self.graph == "regions":
            return TransformerRegionGCN(layout, *sizes, PEERS)
        return (TransformerGCN if self.graph else TimeSeriesTransformer)(layout, *sizes)


@dataclass(frozen=True)
class Plain(Architecture):
    """An ordinary torch module: the class `Body` in `lightning_modules/MODULE.py`, whose name is the model's.

    `Body(window, channels)` maps (windows, time, channels) to features (windows, ...). The quantiles are added to it.
    """

    module: str
    description: str

    @property
    def name(self) -> str:
        return self.module.replace("_", "-")

    @property
    def summary(self) -> str:
        return self.description

    def build(self, layout: Layout) -> Forecaster:
        try:  # from that folder alone, since a saved model names the module
            body = importlib.import_module(f"lightning_modules.{self.module}").Body
        except (ModuleNotFoundError, AttributeError) as error:
            raise InputError(
                f"{self.name} needs a class Body in lightning_modules/{self.module}.py: {error}."
            ) from error
        return PlainNetwork(layout, body)
