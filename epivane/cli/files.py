"""What commands write to --out."""

import json
import sys
from enum import StrEnum
from pathlib import Path

from epivane.analysis.comparison import Comparison
from epivane.cli import reports
from epivane.core.errors import InputError
from epivane.core.export import csv_pieces, forecast_workbook, to_csv
from epivane.core.forecast import Forecast
from epivane.evaluation import hubverse
from epivane.evaluation.backtest import Backtest
from epivane.sources.dataset import Dataset

BACKTEST_FILES = ("scores.csv", "forecasts.csv", "failures.csv", "provenance.json")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    XLSX = "xlsx"
    HUBVERSE = "hubverse"


def check_not_input(out: Path, *inputs: str | None) -> None:
    if out.exists() and any(name and Path(name).is_file() and out.samefile(name) for name in inputs):
        raise InputError(f"{out} is the input. Choose another --out.")


def write_forecast(forecast: Forecast, dataset: Dataset, format: Format, out: Path | None) -> None:
    """Without `out`, to standard output."""
    if out is None:
        sys.stdout.write(_as_text(forecast, dataset, format))
    elif format is Format.XLSX:
        out.write_bytes(forecast_workbook(forecast))
    else:
        text = _as_text(forecast, dataset, format)
        is_folder = format is Format.HUBVERSE and out.is_dir()
        (out / hubverse.file_name(forecast) if is_folder else out).write_bytes(text.encode())


def write_backtest(study: Comparison, result: Backtest, folder: Path) -> None:
    tables = map(csv_pieces, ([result.scores], result.frames(), [result.failures]))
    provenance = result.provenance | {"models": {label: repr(model) for label, model in study.contenders.items()}}
    for name, pieces in zip(BACKTEST_FILES, (*tables, [f"{json.dumps(provenance, indent=2)}\n".encode()]), strict=True):
        with (folder / name).open("wb") as file:
            file.writelines(pieces)


def _as_text(forecast: Forecast, dataset: Dataset, format: Format) -> str:
    if format is Format.TABLE:
        return reports.forecast_table(forecast)
    return to_csv(hubverse.to_hubverse(forecast, dataset) if format is Format.HUBVERSE else forecast.to_frame())
