"""The command line. Results go to standard output; progress, notes and errors go to standard error."""

import atexit
import gc
import io
import os
import sys

import typer

from epivane.cli.commands import program
from epivane.core.errors import EpivaneError
from epivane.models.compiler import put_off_compiler


def main(arguments: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or Python spends half a second collecting torch's objects on the way out
    put_off_compiler()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as in files
    try:
        status = program(arguments or sys.argv[1:] or ["--help"], prog_name="epivane", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except EpivaneError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = f"{error.filename or 'Output'}: {error.strerror}.", 1
    print("Error:", " ".join(message.split()), file=sys.stderr)
    return status
