"""Files that are made when their button is pressed. Each can take 100 MB, so viewers take turns."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from epivane.analysis.policy.annotations import Annotation
from epivane.analysis.scenarios.what_if import Outcome
from epivane.brief import brief, to_svg
from epivane.core.paths import is_for_one_person
from epivane.ui import heap

_MAKING = threading.Lock()
_TO_SVG = "import json, sys, vl_convert; print(json.dumps([*map(vl_convert.vegalite_to_svg, json.load(sys.stdin))]))"


def in_turn[File: (str, bytes)](make: Callable[[], File]) -> Callable[[], File]:
    def made() -> File:
        with _MAKING:
            file = make()
            heap.hand_back()
            return file

    return made


def brief_of(outcomes: Sequence[Outcome], annotations: Sequence[Annotation]) -> str:
    return brief(outcomes, annotations, to_svg if is_for_one_person() else _to_svg_apart)


def _to_svg_apart(charts: Sequence[dict[str, Any]]) -> list[str]:
    """In a process that then ends. The JavaScript engine would keep 85 MB for good, and more with each brief."""
    return list(json.loads(subprocess.check_output([sys.executable, "-c", _TO_SVG], input=json.dumps(charts).encode())))
