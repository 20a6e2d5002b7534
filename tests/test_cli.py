import io
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.cli import main
from tests.invented import frame, waves


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def test_the_csv_has_the_same_numbers_as_python(capsys):
    status, out, _ = run(capsys, "forecast", "sample", "--region", "ohio", "--as-of", "2021-01-05", "--format", "csv")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert list(table) == ["region", "origin", "date", "step", "level", "value"]
    assert (set(table["origin"]), len(table)) == ({"2021-01-02"}, 4 * 23)
    everywhere = epivane.forecast("sample", as_of="2021-01-02")
    assert_array_equal(table["value"], everywhere.select(["Ohio"]).quantiles.ravel())


def test_the_table_goes_to_a_file_and_notes_to_standard_error(capsys, tmp_path):
    values = waves(2, 12)
    values[0, -1], values[1, 3:] = -20, None
    frame(values).to_csv(tmp_path / "in.csv", index=False)
    status, out, err = run(capsys, "forecast", tmp_path / "in.csv", "--model", "baseline", "--out", tmp_path / "out")
    assert (status, out) == (0, "")
    assert f"{values[0, -2]:,.0f}" in (tmp_path / "out").read_text()
    assert "No forecast for R1" in err
    assert "R0, 2021-03-20: negative correction" in err


def test_the_input_is_never_overwritten(capsys, tmp_path):
    path = tmp_path / "in.csv"
    frame(waves(1, 12)).to_csv(path, index=False)
    before = path.read_text()
    assert run(capsys, "forecast", path, "--out", path)[0] == 1
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("forecast sample --region Virgina", "Nearest names: Virginia"),
        ("forecast smaple", "Choose from: sample"),
        ("forecast missing.csv", "no file"),
        ("forecast jhu", "EPIVANE_MIRROR"),
        ("forecast sample --signal cases", "Choose from: deaths"),
        ("forecast sample --model oracle", "epivane models"),
        ("forecast sample --horizon 9", "1 to 8 weeks"),
        ("forecast sample --horizon 0 --step day", "1 to 56 days"),
        ("forecast sample --horizon soon", "--horizon"),
        ("forecast sample --step year", "day, week, month"),
        ("forecast sample --as-of 01/02/2021", "year-month-day"),
        ("forecast sample --as-of 2021-02-30", "year-month-day"),
        ("forecast sample --as-of 0001-01-01", "first whole week ends on 2020-02-01"),
        ("forecast sample --as-of 9999-01-01", "ends on 2021-05-29"),
        ("forecast sample --as-of 2020-02-08", "needs 4 weeks"),
        ("forecast sample --format xml", "--format"),
        ("forecast sample --model baseline --out missing/folder/out.csv", "No such file"),
        ("forecast sample --colour", "--colour"),
        ("forecast", "SOURCE"),
        ("inspect india-map", "Choose from"),
        ("sources fetch mars", "Unknown source"),
        ("app --port 0", "--port"),
        ("predict", "No such command"),
    ],
)
def test_a_bad_argument_gets_one_clear_line(capsys, arguments, words):
    status, out, err = run(capsys, *arguments.split())
    assert status != 0
    assert (out, len(err.splitlines())) == ("", 1)
    assert words in err


def test_inspect_shows_values_as_read_and_what_is_odd(capsys):
    table = pd.read_csv(io.StringIO(run(capsys, "inspect", "sample", "--csv")[1]))
    assert list(table) == ["region", "date", "value"]
    negatives = (table["value"] < 0).sum()
    assert negatives > 100
    report = run(capsys, "inspect", "sample", "--region", "Oklahoma")[1]
    assert "running totals" in report
    assert "2021-04-07 2021-04-07" in report


@pytest.mark.usefixtures("real_data")
def test_sources_shows_licences_and_the_age_of_what_is_stored(capsys):
    assert run(capsys, "sources", "fetch", "flu")[0] == 0
    out = run(capsys, "sources")[1]
    assert "Licence: CC BY 4.0" in out
    assert "Latest data: 30 August 2025" in out
    assert "Downloaded today" in out


def test_commands_that_train_nothing_load_neither_torch_nor_streamlit(tmp_path, monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    lines = [line.split() for line in ("sources", "models", "inspect sample", "forecast sample --model baseline")]
    lines += [
        [command, "sample", "--model", "last-value", "--out", str(tmp_path / command)]
        for command in ("backtest", "report")
    ]
    script = (
        "import sys, psutil; from epivane.cli import main\n"
        f"assert not any(map(main, {lines!r}))\n"
        "assert not {'torch', 'streamlit'} & set(sys.modules) and not psutil.Process().children()"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
