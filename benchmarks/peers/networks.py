"""Darts' and neuralforecast's networks, for `benchmarks.beside_peers`. It runs in the peers' environment.

`python networks.py LIBRARY` reads a list of fits from each line of its input, and answers with the seconds and medians.

Both read the growth in log(1 + x), which served them better than levels under their own scalers. Both stop early.
"""

import json
import logging
import math
import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, cpu_count, delayed
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Fit = dict[str, Any]  # kind, width, window, seed, and the `logs` known at each origin, of which the first is trained on

HORIZON, BATCH, RATE = 4, 64, 0.002
CHECK_EVERY, MOST_STEPS = 20, 1000  # steps; a pass over fewer windows is checked at its end
PATIENCE = 3  # checks without a gain, as Lightning has by default
VALIDATION = 8  # weeks
QUIET = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False, "accelerator": "cpu"}


def rate(fit: Fit) -> float:
    return RATE / 4 if fit["kind"] == "transformer" else RATE


def steps_between_checks(fit: Fit, growth: Floats) -> int:
    windows = len(growth) * (growth.shape[1] - VALIDATION - fit["window"] - HORIZON + 1)
    return min(math.ceil(windows / BATCH), CHECK_EVERY)


def darts(fit: Fit, histories: list[Floats]) -> list[Floats]:
    from darts import TimeSeries
    from darts.models import BlockRNNModel, TransformerModel
    from pytorch_lightning.callbacks import EarlyStopping

    def series(growth: Floats) -> list[Any]:
        return [TimeSeries.from_values(row.astype(np.float32)) for row in growth]

    training, validation = histories[0][:, :-VALIDATION], histories[0][:, -VALIDATION - fit["window"] :]
    common = {
        "input_chunk_length": fit["window"],
        "output_chunk_length": HORIZON,
        "batch_size": BATCH,
        "n_epochs": MOST_STEPS // steps_between_checks(fit, histories[0]),
        "loss_fn": torch.nn.L1Loss(),
        "optimizer_kwargs": {"lr": rate(fit)},
        "random_state": fit["seed"],
        "pl_trainer_kwargs": QUIET
        | {"callbacks": [EarlyStopping("val_loss", patience=PATIENCE)], "limit_train_batches": CHECK_EVERY},
    }
    if fit["kind"] == "transformer":
        sizes = {"d_model": 128, "nhead": 8, "dim_feedforward": 512, "num_encoder_layers": 3, "num_decoder_layers": 1}
        model = TransformerModel(**sizes, **common)
    else:
        model = BlockRNNModel(model=fit["kind"].upper(), hidden_dim=fit["width"], **common)
    model.fit(series(training), val_series=series(validation))
    predicted = model.predict(HORIZON, [each for history in histories for each in series(history)], batch_size=512)
    return np.split(np.stack([each.values()[:, 0] for each in predicted]), len(histories))


def neuralforecast(fit: Fit, histories: list[Floats]) -> list[Floats]:
    from neuralforecast import NeuralForecast, models

    def frame(growth: Floats) -> pd.DataFrame:
        row, week = np.indices(growth.shape).reshape(2, -1)
        return pd.DataFrame({"unique_id": row, "ds": week, "y": growth.ravel()})

    common = QUIET | {
        "h": HORIZON,
        "input_size": fit["window"],
        "windows_batch_size": BATCH,
        "learning_rate": rate(fit),
        "max_steps": MOST_STEPS,
        "val_check_steps": steps_between_checks(fit, histories[0]),
        "early_stop_patience_steps": PATIENCE,
        "scaler_type": "identity",
        "random_seed": fit["seed"],
        "enable_checkpointing": False,
    }
    if fit["kind"] == "transformer":
        sizes = {"hidden_size": 128, "n_head": 8, "conv_hidden_size": 512, "encoder_layers": 3, "decoder_layers": 1}
        model = models.VanillaTransformer(**sizes, **common)
    elif fit["kind"] == "dnn":
        model = models.MLP(num_layers=2, hidden_size=fit["width"], **common)
    else:
        sizes = {"encoder_n_layers": 1, "encoder_hidden_size": fit["width"], "decoder_layers": 1}
        model = getattr(models, fit["kind"].upper())(**sizes, **common)
    model.lr_decay_steps = int(model.lr_decay_steps)  # its default is a float, which torch 2.16 refuses
    forecaster = NeuralForecast([model], freq=1)
    forecaster.fit(frame(histories[0]), val_size=VALIDATION)
    latest = np.concatenate([history[:, -fit["window"] - HORIZON :] for history in histories])
    predicted = forecaster.predict(frame(latest)).sort_values(["unique_id", "ds"]).iloc[:, -1]
    return np.split(predicted.to_numpy(np.float64).reshape(-1, HORIZON), len(histories))


def forecast(library: str, fit: Fit) -> list[Any]:
    """Medians of log(1 + x): (origins, regions, steps)."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    logs = [np.array(each) for each in fit["logs"]]
    growth = {"darts": darts, "neuralforecast": neuralforecast}[library](fit, [np.diff(each) for each in logs])
    return [(past[:, -1:] + ahead.cumsum(axis=1)).tolist() for past, ahead in zip(logs, growth, strict=True)]


def main(library: str) -> None:
    with Parallel(cpu_count()) as pool:
        for line in sys.stdin:
            fits: list[Fit] = json.loads(line)
            warm_up = fits[0] | {"kind": "lstm", "width": 4, "logs": [[row[-30:] for row in fits[0]["logs"][0][:1]]]}
            forecast(library, warm_up)  # so that no import is timed, here or in the pool
            pool(delayed(forecast)(library, warm_up) for _ in range(2 * cpu_count()))
            start, many = time.perf_counter(), len(fits) > 1
            medians = pool(delayed(forecast)(library, fit) for fit in fits) if many else [forecast(library, fits[0])]
            print("\nanswer", json.dumps([time.perf_counter() - start, medians]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
