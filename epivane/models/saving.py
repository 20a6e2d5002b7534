"""A fitted model as one safetensors file: arrays, and a JSON description. Nothing is unpickled."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from epivane.core.arrays import Floats, read_only
from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.core.steps import Step
from epivane.models.base import Fitted
from epivane.models.catalog import MODELS
from epivane.models.curves import STEPS

FORMAT = 3


def save_model(fitted: Fitted, path: str | Path) -> None:
    description = {
        "format": FORMAT,
        "model": _describe(fitted.model),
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
    if description["format"] == 1:
        description, parameters = _from_format_1(description, parameters)
    if description["format"] <= 2:
        parameters = _from_format_2(parameters)
    return Fitted(
        _revive(description["model"]),
        description["signal"],
        Step(description["step"]),
        description["horizon"],
        pd.Timestamp(description["last_date"]),
        parameters,
    )


def _from_format_1(
    description: dict[str, Any], parameters: dict[str, Floats]
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """It named a model of the catalog, of which only the default had weights."""
    model = {"kind": type(MODELS[description["model"]]).__name__, **description["settings"]}
    if parameters:
        model["from_format_1"] = True
    renamed = {re.sub(r"^(median|gaps)\.", r"head.\1.", name): array for name, array in parameters.items()}
    return description | {"model": model}, renamed


def _from_format_2(parameters: dict[str, Floats]) -> dict[str, Floats]:
    """Its default networks lacked nine inputs, after the 31st, and the shortcut. Zero weights change nothing."""
    changed = {}
    for prefix in [name.removesuffix("visible") for name in parameters if name.endswith("visible")]:
        for name, axis in ((f"{prefix}visible", 2), (f"{prefix}hidden.0.weight", 1)):
            changed[name] = np.insert(parameters[name], [31] * 9, 0, axis)
        members, inputs, _ = changed[f"{prefix}hidden.0.weight"].shape
        changed[f"{prefix}shortcut.weight"] = np.zeros((members, inputs, STEPS))
        changed[f"{prefix}shortcut.bias"] = np.zeros((members, 1, STEPS))
    return parameters | {name: read_only(array) for name, array in changed.items()}


def _describe(setting: Any) -> Any:
    """Settings as JSON. A model or architecture within them is an object, with its class's name as `kind`."""
    if isinstance(setting, tuple):
        return [_describe(each) for each in setting]
    if not is_dataclass(setting):
        return setting
    kind = type(setting).__name__
    if _kinds().get(kind) is not type(setting):
        raise InputError(f"A {kind} could not be loaded again, since the catalog has none. Add one to it first.")
    return {"kind": kind} | {field.name: _describe(getattr(setting, field.name)) for field in fields(setting)}


def _revive(description: Any) -> Any:
    if isinstance(description, list):
        return tuple(_revive(each) for each in description)
    if not isinstance(description, dict):
        return description
    kind = _kinds()[match_name(description["kind"], _kinds(), "kind of model")]
    return kind(**{name: _revive(value) for name, value in description.items() if name != "kind"})


def _kinds() -> dict[str, type]:
    """A file can name only the classes that the catalog's models are made of."""

    def within(setting: Any) -> Iterator[type]:
        if is_dataclass(setting):
            yield type(setting)
            setting = tuple(vars(setting).values())
        for each in setting if isinstance(setting, tuple) else ():
            yield from within(each)

    return {kind.__name__: kind for kind in within(tuple(MODELS.values()))}
