"""Where the app's own files and the user's workspace are."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries app.py, pages/, data/ and .streamlit/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
SHIPPED_DATA = APP_ROOT / "data"

# Set in processes that serve one person: `epivane app`, its workers, and a study's helpers.
ONE_PERSON = "EPIVANE_ONE_PERSON"


def is_for_one_person() -> bool:
    return bool(os.environ.get(ONE_PERSON))


def workspace() -> Path:
    return Path(os.environ.get("EPIVANE_HOME") or user_data_path("epivane", appauthor=False)).expanduser()
