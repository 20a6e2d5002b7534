"""A fitted model as one safetensors file: arrays, and a JSON description. Nothing is unpickled."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from epivane.core.arrays import read_only
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.models.base import Fitted
from epivane.models.catalog import find_model

FORMAT = 1


def save_model(fitted: Fitted, path: str | Path) -> None:
    description = {
        "format": FORMAT,
        "model": fitted.model.name,
        "settings": asdict(fitted.model),
        "signal": fitted.signal,
        "step": fitted.step,
        "horizon": fitted.horizon,
        "last_date": str(fitted.last_date.date()),
    }
    arrays = {name: np.ascontiguousarray(array) for name, array in fitted.parameters.items()}
    try:
        save_file(arrays, path, {"epivane": json.dumps(description)})
    except SafetensorError as error:
        raise InputError(f"Cannot write {path}: {error}") from error


def load_model(path: str | Path) -> Fitted:
    try:
        with safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {})["epivane"])
            parameters = {name: read_only(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a model saved by epivane.") from error
    if description["format"] > FORMAT:
        raise InputError(f"A newer epivane saved {path}. Upgrade epivane to open it.")
    return Fitted(
        replace(find_model(description["model"]), **description["settings"]),
        description["signal"],
        Step(description["step"]),
        description["horizon"],
        pd.Timestamp(description["last_date"]),
        parameters,
    )
