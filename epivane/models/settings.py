"""The main settings of the networks in a model, however it is wrapped or stacked."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from epivane.core.errors import InputError
from epivane.models.architectures import Architecture, Recurrent
from epivane.models.base import Model
from epivane.models.network import Network
from epivane.models.quantile_network import QuantileNetwork
from epivane.models.sequence_network import SequenceNetwork
from epivane.models.stacking import Stacking
from epivane.models.wrapping import Wrapper


def nested_models(model: Model) -> Iterator[Model]:
    """The model, and every model that it is made of."""
    yield model
    inner = [model.base] if isinstance(model, Wrapper) else model.learners if isinstance(model, Stacking) else []
    for each in inner:
        yield from nested_models(each)


def architecture_of(model: Model) -> Architecture | None:
    """That of its one sequence network, unless it is a stack or has none."""
    while isinstance(model, Wrapper):
        model = model.base
    return model.architecture if isinstance(model, SequenceNetwork) else None


def main_settings(model: Model) -> dict[str, int]:
    """Those that it has of `window`, `width`, `members` and `training_steps`."""
    return {name: value for each in nested_models(model) for name, value in _own(each).items()}


def with_settings(model: Model, settings: Mapping[str, int]) -> Model:
    if lacking := [name for name in settings if name not in main_settings(model)]:
        raise InputError(f"{model.name} has no setting {lacking[0]}.")
    return _set(model, settings)


def _own(model: Model) -> dict[str, int]:
    found = {}
    if isinstance(model, QuantileNetwork):
        found = {"width": model.width, "members": model.members}
    if isinstance(model, SequenceNetwork):
        found = {"window": model.window}
        if isinstance(model.architecture, Recurrent) and len(model.architecture.widths) == 1:
            found["width"] = model.architecture.widths[0]
    return found | {"training_steps": model.training_steps} if isinstance(model, Network) else found


def _set(model: Model, settings: Mapping[str, int]) -> Model:
    if isinstance(model, Wrapper):
        return replace(model, base=_set(model.base, settings))
    if isinstance(model, Stacking):
        return replace(model, learners=tuple(_set(learner, settings) for learner in model.learners))
    own = {name: settings.get(name, value) for name, value in _own(model).items()}
    units = own.pop("width", None)
    if units and isinstance(model, QuantileNetwork):
        model = replace(model, width=units)
    elif units and isinstance(model, SequenceNetwork) and isinstance(model.architecture, Recurrent):
        model = replace(model, architecture=replace(model.architecture, widths=(units,)))
    return replace(model, **own)  # type: ignore[arg-type]
