"""What a user can say about a table, and the questions that it raises when they have not."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from epivane.core.errors import InputError
from epivane.core.records import Line, Record

Kind = Literal["new", "cumulative", "level"]
Role = Literal[Kind, "date", "region", "signals", "strata", "version", "population", "incomplete", "ignore"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)
_BY_COLUMN = {"columns": "--column", "only": "--only"}


class Reading(Record):
    """Whatever is left out is worked out from the table."""

    sheet: str | None = None
    layout: Literal["signals", "regions", "line-list"] | None = None
    dates: Literal["day-first", "month-first", "year-first", "swapped", "weeks", "months"] | None = None
    weeks: Literal["iso", "mmwr", "starting", "ending"] | None = None
    blanks: Literal["repeat"] | None = None
    strays: Literal["keep", "drop"] | None = None
    decimal: Literal["point", "comma"] | None = None
    duplicates: Literal["sum", "first", "last"] | None = None
    totals: Literal["keep"] | None = None
    places: Literal["none"] | None = None
    repairs: Literal["none"] | None = None
    signal: str | None = None
    rename: Line | None = None  # that signal
    columns: dict[str, Role] = {}  # noqa: RUF012, as pydantic copies it. A signal's name will do too
    only: dict[str, str] = {}  # noqa: RUF012, likewise. The rows that have this value in this column

    def answered(self, answer: Mapping[str, Any]) -> Self:
        merged = {name: getattr(self, name) | answer[name] for name in _BY_COLUMN if name in answer}
        return self.changed(**{**answer, **merged})


class Question(InputError):
    """The table can be read in more than one way. Each answer is a change to the `Reading`."""

    def __init__(self, text: str, answers: Mapping[str, Mapping[str, Any]]) -> None:
        self.text, self.answers = text, answers
        options = "; ".join(f"{as_option(answer)} ({title})" for title, answer in list(answers.items())[:8])
        super().__init__(f"{text} Settle it with {options}. In Python these are keywords of epivane.read.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.text, self.answers)


REPEAT = {"a blank repeats the cell above": {"blanks": "repeat"}}


def as_option(answer: Mapping[str, Any]) -> str:
    return " ".join(
        f"{_BY_COLUMN.get(name, '--read')} {shlex.quote(f'{key}={value}')}"
        for name, given in answer.items()
        for key, value in (given.items() if name in _BY_COLUMN else [(name, given)])
    )


@dataclass(frozen=True)
class Limits:
    file_bytes: int  # as sent, and once unpacked
    rows: int
    cells: int  # rows × columns
    values: int  # regions × dates × signals
    regions: int = 20_000
    columns: int = 10_000
    years: int = 60

    def check(self, name: str, size: float, noun: str) -> None:
        if size > (limit := getattr(self, name)):
            amount = f"{limit // 10**6:,} MB" if name == "file_bytes" else f"{limit:,} {name}"
            advice = " For more, run epivane on your own computer." * (limit < getattr(LOCAL, name))
            raise InputError(f"{noun} is past the limit of {amount}.{advice}")


LOCAL = Limits(file_bytes=500_000_000, rows=10_000_000, cells=60_000_000, values=12_000_000)
SHARED = Limits(file_bytes=50_000_000, rows=500_000, cells=4_000_000, values=1_000_000, regions=4_000)
