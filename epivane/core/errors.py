"""Errors that a user can act on. Each message is one line that says what to do next."""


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
