"""Flu forecasts learn from flu-like illness, unless told otherwise."""

import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.cli import main
from tests.invented import briefly, flu_files, panel, waves


def test_flu_borrows_from_ili_unless_told_otherwise(real_data):
    model = briefly(epivane.MODELS["quantile-network"], 20)
    usual, named, without = (
        epivane.forecast("flu", as_of="2023-01-07", donors=donors, model=model).quantiles
        for donors in (None, "ili", "none")
    )
    assert_array_equal(usual, named)
    assert (usual != without).any()
    assert str(epivane.load("flu", as_of="2023-01-07").donors.last_date.date()) == "2023-01-07"


@pytest.mark.parametrize("make", [epivane.rounds, epivane.situation])
@pytest.mark.parametrize("donors", [None, "none", "nyt", "jhu:Korea, South+uk"])
def test_the_printed_call_has_the_same_donors(real_data, make, donors):
    rounds = make("flu", donors=donors)
    assert eval(repr(rounds)).key == rounds.key


@pytest.mark.parametrize(("donors", "lent"), [(None, 3), ("none", None), (panel(waves(5, 30)), 5)])
def test_a_panel_keeps_its_own_donors_unless_told_otherwise(donors, lent):
    loaded = epivane.load(panel(waves(2, 30)), donors=panel(waves(3, 30)))
    rounds = epivane.rounds(loaded, donors=donors)
    for past in (
        epivane.load(loaded, donors=donors),
        rounds.past(rounds.origins[0]),
        epivane.situation(loaded, donors=donors).known,
    ):
        assert (past.donors and len(past.donors.regions)) == lent


def test_some_regions_of_a_source_lend_what_they_have_within_it(real_data):
    whole, some = (epivane.load("sample", donors=donors).donors for donors in ("jhu", "JHU:tunisia+Algeria"))
    assert some.regions == ("Tunisia", "Algeria")
    assert_array_equal(some.target, whole.select(some.regions).target)
    with pytest.raises(epivane.EpivaneError, match="Unknown region 'Tunis'"):
        epivane.load("sample", donors="jhu:Tunis")


def test_a_study_of_borrowing_lends_the_sources_own_regions(real_data):
    rounds = epivane.rounds("flu", regions="Ohio", count=1)
    assert epivane.TransferStudy(rounds, donors="US").lenders == ("US",)  # ili has no such region
    assert "Ohio" not in set(epivane.suggest_donors(rounds, "Ohio")["donor"])
    loaded = epivane.TransferStudy(epivane.rounds(epivane.load("flu"), regions="Ohio", count=1)).rounds
    assert loaded.past(loaded.origins[0]).donors is None


def test_without_its_donors_flu_is_still_forecast_and_says_so(tmp_path, capsys):
    for path, content in flu_files(20).items():
        (file := tmp_path / "no-mirror" / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    for command in (["sources", "fetch", "flu"], ["forecast", "flu", "--model", "baseline"]):
        assert not main(command)
        assert "usually learn from ili too, but now do not" in capsys.readouterr().err
    assert not main(["forecast", "flu", "--model", "baseline", "--donors", "None"])
