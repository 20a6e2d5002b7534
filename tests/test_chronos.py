"""Chronos-2, beyond the contract that every model keeps."""

import pytest

import epivane
from epivane.cli import main
from epivane.core.errors import InputError, SourceError
from epivane.evaluation.scores import log_score
from epivane.models import chronos
from tests.invented import frame, panel, waves


def test_it_continues_a_wave_better_than_the_baseline():
    values = waves(6, 108)
    history = panel(values[:, :104])
    theirs, naive = (
        log_score(epivane.forecast(history, model=name).quantiles, values[:, 104:]).mean()
        for name in ("chronos-2", "baseline")
    )
    assert theirs < 0.5 * naive


def test_its_scores_and_forecasts_come_with_a_caveat(capsys):
    rounds = epivane.rounds(frame(waves(2, 40)), count=2)
    result = epivane.EnsembleStudy(rounds, ["chronos-2", "straight-line"]).run()
    assert result.failures.empty
    assert "may include these dates" in " ".join(result.answer.warnings)
    assert not main(["forecast", "sample", "--model", "chronos-2", "--region", "Ohio"])
    assert "may include these dates" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "error", "words"),
    [
        ("find_spec", lambda name: None, InputError, "pip install"),
        ("WEIGHTS", "/no/such/folder", SourceError, "could not be had"),
    ],
)
def test_a_missing_extra_or_missing_weights_are_named(monkeypatch, name, value, error, words):
    monkeypatch.setattr(chronos, name, value)
    monkeypatch.setattr(chronos, "_pipeline", chronos._pipeline.__wrapped__)
    with pytest.raises(error, match=words):
        epivane.forecast(frame(waves(2, 20)), model="chronos-2")
