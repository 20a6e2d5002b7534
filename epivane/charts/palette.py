"""What each colour means, on every page. All read on light and dark, and under colour blindness."""

from collections.abc import Sequence

OBSERVED = "#7f8894"
FORECAST = "#2b83cf"
LATER = "#cc6fa8"
ODDITY = "#d99000"
THRESHOLD = "#d55e00"

FALLING_TO_RISING = ("#2166ac", "#67a9cf", "#d4d4d0", "#f1a340", "#b35806")
FEW_TO_MANY, ON_FILL = ("#f1f6fb", "#5aa5e0"), "#1b2430"
NO_DATA = "#8a8f9833"
BORDER = "#8a8f98"

BETTER, WORSE = FORECAST, THRESHOLD
DOWN, UP = FORECAST, THRESHOLD
ANNOTATION, STRICT = "#8e6fd8", "#1b9e77"

PUBLISHED = "#d23b3b"
_SERIES = (FORECAST, ODDITY, "#1b9e77", LATER, "#56b4e9", "#8c6d31", "#8e6fd8", "#9bb92b")


def series(place: int) -> str:
    """For models or protocols, in turn. These come round again, so each needs a shape or dashes too."""
    return _SERIES[place % len(_SERIES)]


def for_each(names: Sequence[str]) -> list[str]:
    return [series(place) for place in range(len(names))]
