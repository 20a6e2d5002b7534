"""The models by name. One line here offers a model everywhere and puts it under the contract test."""

from collections.abc import Iterable
from dataclasses import replace

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.models import published
from epivane.models.architectures import Architecture, Plain, Transformer
from epivane.models.base import Model
from epivane.models.baselines import Baseline, LastValue, StraightLine
from epivane.models.chronos import Chronos
from epivane.models.fine_tuning import FineTuned
from epivane.models.markov import MarkovCorrected
from epivane.models.published import BEN_YAHIA, HONG, LI, MA, PANDIANCHERY
from epivane.models.quantile_network import QuantileNetwork
from epivane.models.sequence_network import SequenceNetwork
from epivane.models.stacking import Stacking
from epivane.models.transfer import Transferred


def _network(architecture: Architecture, citation: str, learning_rate: float = 0.01) -> SequenceNetwork:
    return SequenceNetwork(architecture=architecture, citation=citation, learning_rate=learning_rate)


def own_network(module: str, summary: str, learning_rate: float = 0.01) -> SequenceNetwork:
    """The class `Body` in `lightning_modules/MODULE.py`, as a model."""
    return SequenceNetwork(architecture=Plain(module, summary), learning_rate=learning_rate)


_INDRNN, _LSTM, _BI_LSTM, _GRU, _STACKED_BI_GRU, _CNN_LSTM, _DEEP_CNN = published.HONG_NETWORKS
_RNN, _HARD_LSTM, _, _STACKED_RNN, _STACKED_HARD_LSTM, _STACKED_GRU = published.pandianchery_networks(150)
_LEARNERS = tuple(replace(_network(each, BEN_YAHIA, 0.005), window=3) for each in published.BEN_YAHIA_NETWORKS.values())

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        QuantileNetwork(),
        Baseline(),
        LastValue(),
        StraightLine(),
        Chronos(citation="Ansari et al., 2025, arXiv:2510.15821"),
        FineTuned(base=_network(_INDRNN, HONG), citation=HONG),
        _network(_INDRNN, HONG),
        _network(_LSTM, HONG),
        _network(_BI_LSTM, HONG),
        _network(_GRU, HONG),
        _network(_STACKED_BI_GRU, HONG, 0.003),
        _network(_CNN_LSTM, HONG, 0.002),
        _network(_DEEP_CNN, HONG, 0.005),
        MarkovCorrected(base=_network(published.MA_LSTM, MA, 0.04), citation=MA),
        *_LEARNERS,
        *(
            Stacking(learners=_LEARNERS, meta_learner=each, citation=BEN_YAHIA)
            for each in published.BEN_YAHIA_NETWORKS.values()
        ),
        Transferred(base=_network(_HARD_LSTM, PANDIANCHERY), citation=PANDIANCHERY),
        _network(_HARD_LSTM, PANDIANCHERY),
        _network(_RNN, PANDIANCHERY, 0.005),
        _network(_STACKED_RNN, PANDIANCHERY, 0.005),
        _network(_STACKED_HARD_LSTM, PANDIANCHERY),
        _network(_STACKED_GRU, PANDIANCHERY, 0.005),
        _network(Transformer("time"), LI, 0.002),
        _network(Transformer("regions"), LI, 0.002),
        _network(Transformer(), LI, 0.002),
    )
}
DEFAULT_MODEL = QuantileNetwork().name


def find_model(model: str | Model) -> Model:
    """A model of the catalog, or one wrapped by name: `fine-tuned-gru`, `transferred-gru`, `gru-markov`."""
    if isinstance(model, Model):
        return model
    name = str(model).strip().casefold()
    if name in MODELS:
        return MODELS[name]
    if name.startswith("fine-tuned-"):
        return FineTuned(base=find_model(name.removeprefix("fine-tuned-")), citation=HONG)
    if name.startswith("transferred-"):
        return Transferred(base=find_model(name.removeprefix("transferred-")), citation=PANDIANCHERY)
    if name.endswith("-markov"):
        return MarkovCorrected(base=find_model(name.removesuffix("-markov")), citation=MA)
    try:
        return MODELS[match_name(model, MODELS, "model")]
    except InputError as error:
        raise InputError(f"{error} `epivane models` lists them all.") from None


def caveats(names: Iterable[str]) -> list[str]:
    """Those of the named models, wrapped or not."""
    listed = " ".join(names)
    return [model.caveat for model in MODELS.values() if model.caveat and model.name in listed]
