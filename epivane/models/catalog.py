"""The models by name. One line here offers a model everywhere and puts it under the contract test."""

from epivane.core.names import match_name
from epivane.models.base import Model
from epivane.models.baselines import Baseline, LastValue, StraightLine
from epivane.models.network import QuantileNetwork

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        QuantileNetwork(),
        Baseline(),
        LastValue(),
        StraightLine(),
    )
}
DEFAULT_MODEL = QuantileNetwork.name


def find_model(model: str | Model) -> Model:
    return model if isinstance(model, Model) else MODELS[match_name(model, MODELS, "model")]
