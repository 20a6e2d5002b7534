"""Lightning runs inside other people's programs and clusters, and must not take them over."""

import signal

import pytest
from numpy.testing import assert_array_equal

import epivane
from tests.invented import briefly, panel, waves

MODEL, HISTORY = briefly(epivane.MODELS["quantile-network"], 10), panel(waves(2, 20))


def test_a_fit_is_the_same_within_a_slurm_job(monkeypatch, tmp_path):
    usual = MODEL.fit(HISTORY, 4).predict(HISTORY)
    for name, value in {"NTASKS": "4", "PROCID": "1", "JOB_ID": "7", "JOB_NAME": "workers"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("Another project's checkpoint")
    monkeypatch.chdir(tmp_path)
    assert_array_equal(MODEL.fit(HISTORY, 4).predict(HISTORY).quantiles, usual.quantiles)


def fit_until(stopping):
    MODEL.fit(HISTORY, 4, lambda share: share == 0.75 and signal.raise_signal(stopping))  # amid the steps on data


def test_ctrl_c_interrupts_a_fit_and_leaves_the_session():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            fit_until(signal.SIGINT)
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_a_terminated_fit_does_not_exit_as_a_success():
    with pytest.raises(SystemExit, match="143"):
        fit_until(signal.SIGTERM)
