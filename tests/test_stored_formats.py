"""Files as each version of a format was written. They are never made again, and must always open."""

import gzip
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from tests.invented import panel

STORED = Path(__file__).parent / "stored"


def test_a_source_in_format_1(workspace):
    (workspace / "sources").mkdir(parents=True)
    (workspace / "sources/flu.duckdb").write_bytes(gzip.decompress((STORED / "source-format-1.duckdb.gz").read_bytes()))
    assert_array_equal(epivane.load("flu", regions="02").target, [[102, 105, 108, 111, 114, 117]])


def test_a_network_in_format_1_forecasts_as_it_did_when_saved():
    history = panel(np.rint(1000 * np.exp(np.sin(np.arange(60) / 4 + np.arange(3)[:, None]))))
    forecast = epivane.load_model(STORED / "model-format-1.safetensors").predict(history)
    as_saved = [[914, 1464, 2518], [401, 608, 1029], [250, 365, 588]]
    assert_allclose(forecast.quantiles[:, 1, [1, 11, 21]], as_saved, atol=1)
