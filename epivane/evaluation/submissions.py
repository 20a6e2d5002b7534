"""Other teams' forecasts, read from hubverse files to be scored beside ours."""

import datetime
import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.errors import InputError
from epivane.core.export import unguarded
from epivane.core.forecast import Forecast
from epivane.core.names import listed
from epivane.core.packing import packed, unpacked
from epivane.core.quantiles import LEVELS
from epivane.core.records import Day, Line, Record
from epivane.core.steps import WEEK, Step
from epivane.evaluation.replay import Block
from epivane.evaluation.rounds import Rounds
from epivane.sources.opening import open_table
from epivane.sources.reading.choices import Reading
from epivane.sources.reading.columns import Table
lazy from epivane.sources.reading.dates import read_dates
lazy from epivane.sources.reading.numbers import read_numbers

_NEEDED = ("reference_date", "target", "target_end_date", "location", "output_type", "output_type_id", "value")


class Submission(Record):
    """One model's forecasts of one target, from one file."""

    model: Line
    target: Line
    tasks: tuple[tuple[str, Day, int], ...]  # location, origin and step
    quantiles: str  # `packed` (tasks, levels)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<the forecasts of {self.model}, {self.key}>"

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]

    @property
    def size(self) -> int:
        return len(self.tasks) * len(LEVELS)

    @cached_property
    def values(self) -> Floats:
        """A ValueError if they are no quantiles."""
        values = unpacked(self.quantiles, len(self.tasks), len(LEVELS))
        if not (np.isfinite(values).all() and (values >= 0).all() and (np.diff(values) >= 0).all()):
            raise ValueError("Its quantiles are negative, missing or cross")
        return values

    @classmethod
    def all_in(cls, table: Table, name: str) -> list[Self]:
        columns = {column.name.casefold(): column for column in table.columns}
        if missing := [each for each in _NEEDED if each not in columns]:
            raise InputError(f"{name} is not a hubverse file: it has no column {listed(missing)}.")
        is_quantile = columns["output_type"].matching(re.compile("quantile"))
        notes = [f"Rows left out as no quantiles: {(~is_quantile).sum():,}."] * bool((~is_quantile).any())
        if not is_quantile.any():
            raise InputError(f"{name} has no quantiles.")
        columns = {each: column.take(is_quantile) for each, column in columns.items()}
        level, value = read_numbers([columns["output_type_id"], columns["value"]], Reading(), table.separator)
        reference, end = (read_dates(columns[each], Reading()).days for each in ("reference_date", "target_end_date"))
        days = (end - reference).astype("timedelta64[D]") / np.timedelta64(1, "D")
        if not (days % WEEK == 0).all():
            raise InputError(f"In {name}, each target_end_date must be whole weeks from its reference_date.")
        texts = {
            each: column.by_row(column.texts.to_numpy(object), "")
            for each, column in columns.items()
            if each in ("model_id", "target", "location")
        }
        rows = pd.DataFrame({"model_id": re.sub(r"^\d{4}-\d\d-\d\d-", "", Path(name).stem)} | texts).assign(
            origin=reference - np.timedelta64(WEEK, "D"),
            step=(days // WEEK + 1).astype(int),
            level=level.values.round(3),
            value=value.values,
        )
        return [
            cls._of(str(model), str(target), own, notes)
            for (model, target), own in rows.groupby(["model_id", "target"])
        ]

    @classmethod
    def _of(cls, model: str, target: str, rows: pd.DataFrame, notes: list[str]) -> Self:
        task = ["location", "origin", "step"]
        rows = rows.drop_duplicates()
        if len(twice := rows[rows.duplicated([*task, "level"])]):
            raise InputError(f"{model} has two values for one quantile, in {twice['location'].iloc[0]}.")
        wide = rows.pivot(index=task, columns="level", values="value").reindex(columns=list(LEVELS))
        is_past = wide.index.get_level_values("step") < 1
        is_sound = np.all(np.diff(wide.to_numpy(), prepend=0) >= 0, axis=1)
        for why, count in (
            ("are of weeks already observed", is_past.sum()),
            ("lack some of the 23 quantiles, or have negative or crossing ones", (~is_past & ~is_sound).sum()),
        ):
            notes = notes + [f"Forecasts left out that {why}: {count:,}."] * bool(count)
        if (wide := wide[is_sound & ~is_past]).empty:
            raise InputError(f"{model} has no forecast of {target!r} that can be scored. {' '.join(notes)}")
        tasks = tuple((unguarded(location), origin.date(), step) for location, origin, step in wide.index)
        return cls(model=model, target=target, tasks=tasks, quantiles=packed(wide.to_numpy()), notes=tuple(notes))


def files_among(paths: Sequence[str | Path]) -> list[Path]:
    """A folder stands for its CSV and Parquet files."""

    def tables_in(folder: Path) -> list[Path]:
        return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".csv", ".parquet"))

    return [each for path in map(Path, paths) for each in (tables_in(path) if path.is_dir() else [path])]


def read_submissions(paths: Sequence[str | Path]) -> list[Submission]:
    return [each for path in files_among(paths) for each in Submission.all_in(open_table(path), path.name)]


def of_signal(submissions: Sequence[Submission], signal: str) -> list[Submission]:
    """Less those whose target names another of cases, deaths and admissions, or a running total."""

    def kind(name: str) -> str | None:
        return next((word for word in ("death", "hosp", "admi", "case") if word in name.casefold()), None)

    def fits(target: str) -> bool:
        theirs, ours = ("hosp" if each == "admi" else each for each in (kind(target), kind(signal)))
        return not re.search(r"\b(cum|peak|rate change)", target) and (theirs == ours or None in (theirs, ours))

    return [each for each in submissions if fits(each.target)]


def span_of(submissions: Sequence[Submission]) -> tuple[datetime.date, datetime.date, int]:
    """Their first and last origins, and the horizon that all of them reach."""
    origins = [origin for each in submissions for _, origin, _ in each.tasks]
    horizon = min(max(step for _, _, step in each.tasks) for each in submissions)
    return min(origins), max(origins), min(horizon, Step.WEEK.longest_horizon)


def as_blocks(submissions: Sequence[Submission], rounds: Rounds, taken: Sequence[str]) -> tuple[list[Block], list[str]]:
    """A block for each model, under a label that is not `taken`, and what could not be scored."""
    fitting, places = of_signal(submissions, rounds.signal), rounds.dataset.places
    notes = sorted(
        {
            f"{each.model}'s forecasts of {each.target!r} are not of {rounds.signal}."
            for each in submissions
            if each not in fitting
        }
    )
    if rounds.step is not Step.WEEK:
        return [], ["Hubverse forecasts are weekly, and these rounds are not."] * bool(submissions)
    known = {name.casefold(): region for region, place in places.items() for name in place.aliases}
    if rounds.dataset.atlas == "us-states":
        known |= {"us" if place.is_total else place.code or region: region for region, place in places.items()}
    known |= {region.casefold(): region for region in places}
    blocks = []
    for model, target in dict.fromkeys((each.model, each.target) for each in fitting):
        own = [each for each in fitting if (each.model, each.target) == (model, target)]
        label = f"{model} ({target})" if any(each.model == model and each not in own for each in fitting) else model
        label += " (file)" * (label in taken)
        rows = {
            (known.get(location.casefold(), known.get(location.zfill(2))), pd.Timestamp(origin), step): quantiles
            for each in own
            for (location, origin, step), quantiles in zip(each.tasks, each.values, strict=True)
        }
        forecasts, steps = [], range(1, rounds.horizon + 1)
        for origin in rounds.origins:
            if regions := [each for each in places if all((each, origin, step) in rows for step in steps)]:
                quantiles = np.array([[rows[region, origin, step] for step in steps] for region in regions])
                unknown = np.eye(rounds.horizon), np.zeros(quantiles.shape[:2])  # how its errors hang together
                forecasts.append(
                    Forecast(label, rounds.signal, rounds.step, origin, tuple(regions), quantiles, *unknown)
                )
        first, last, horizon = span_of(own)
        blocks += [Block(label, forecasts)] * bool(forecasts)
        used, given = (
            sum(len(each.regions) for each in forecasts) * rounds.horizon,
            sum(len(each.tasks) for each in own),
        )
        if used < given:
            notes.append(
                f"{given - used:,} of the {given:,} forecasts of {label} are not used: their place, date or horizon is "
                f"not in these rounds. Its own rounds are from {first} to {last}, {Step.WEEK.spell(horizon)} ahead."
            )
    return blocks, notes
