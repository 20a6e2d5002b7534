"""Errors that a user can act on. Each message is one line that says what to do next."""

from numbers import Integral


class EpivaneError(Exception):
    """Shown to users as it is, without a traceback."""


class InputError(EpivaneError, ValueError):
    """An argument or a table cannot be used."""


class NotEnoughDataError(InputError):
    """The history is too short, or ends too long before the forecast date."""


class LeakError(InputError):
    """A model was asked to forecast a period that it was trained on."""


class SourceError(EpivaneError):
    """A source could not be downloaded, validated, stored or opened."""


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
