"""The ways that one date is written."""

import re
from typing import Literal, NamedTuple

from epivane.sources.reading.columns import folded

_MONTHS = (
    "january janvier enero janeiro januar janner gennaio januari январь января",
    "february fevrier febrero fevereiro februar febbraio februari февраль февраля",
    "march mars marzo marco marz maerz mrz maart mrt март марта",
    "april avril abril aprile апрель апреля",
    "may mai mayo maio maggio mei маи мая",
    "june juin junio junho juni giugno июнь июня",
    "july juillet julio julho juli luglio июль июля",
    "august aout agosto augustus август августа",
    "september septembre septiembre setiembre setembro settembre сентябрь сентября",
    "october octobre octubre outubro oktober ottobre октябрь октября",
    "november novembre noviembre novembro ноябрь ноября",
    "december decembre diciembre dezembro dezember dicembre декабрь декабря",
)
_MONTH_OF = {
    name[:length]: month
    for month, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # June or July
}
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FILLER = re.compile(
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|er|de|of|г|[年月日년월일]"
)
_WEEK = re.compile(r"(?:epi|iso)?w(?:ee)?k?|s|se|sem(?:aine|ana)?|kw|ew|woche")
PLAIN_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e0)?")  # which is a date only if something else says so
TIME = r"[ tT]\d\d?:\d\d.*"
_SERIALS = range(20_000, 80_000)  # Excel's days since 1899-12-30: from 1954 to 2119


class Spelling(NamedTuple):
    """`day` is year, month, day; `parts` are three in an unknown order; `period` is a year's week or month."""

    form: Literal["day", "parts", "serial", "week", "month", "period"]
    numbers: tuple[int, ...]  # a week's third, if any, is the weekday that it starts on
    is_week_notation: bool = False  # such as 2020-W46


def full_year(year: int) -> int:
    return year if year > 99 else year + (1900 if year >= 69 else 2000)


def spelling_of(text: str) -> Spelling | None:
    if len(text) > 60:
        return None
    text = re.sub(TIME, "", folded(text))
    if match := re.fullmatch(r"(\d{5})(?:[.,]\d+(?:e0)?)?", text):
        return Spelling("serial", (int(match[1]),)) if int(match[1]) in _SERIALS else None
    if match := re.fullmatch(rf"(\d{{4}})({'|'.join(WEEKDAYS)})w(\d\d?)", text):
        return Spelling("week", (int(match[1]), int(match[3]), WEEKDAYS.index(match[2])))
    text = re.sub(r"^.*\d (?:-|–|to) (?=\d{1,4}[-/.]\d\d?[-/.]\d)", "", text)  # a span is dated by its end
    text = re.sub(r"^(19\d\d|20\d\d)(\d\d)(\d\d)?(?:\.0)?$", r"\1 \2 \3", text)
    tokens = [token for token in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLER.fullmatch(token)]
    if any(token.isdecimal() and len(token) not in (1, 2, 4) for token in tokens):
        return None
    numbers, words = [int(each) for each in tokens if each.isdecimal()], [each for each in tokens if each.isalpha()]
    years = [int(each) for each in tokens if each.isdecimal() and len(each) == 4]
    others = [int(each) for each in tokens if each.isdecimal() and len(each) < 4]
    if len(words) > 1 or len(years) > 1 or not numbers:
        return None
    if words and words[0] in _MONTH_OF:
        return _with_month(_MONTH_OF[words[0]], years, others, tokens[0] == words[0])
    if len(years) == len(others) == 1 and 1 <= others[0] <= 53 and 1900 <= years[0] < 2200:
        if words:
            form = "week" if _WEEK.fullmatch(words[0]) else "month" if words[0] == "m" else None
            return form and Spelling(form, (years[0], others[0]), words[0] in ("w", "kw"))  # type: ignore[arg-type, return-value]
        is_decimal = re.fullmatch(r"\d{4}[.,]\d\d?", text)
        return None if is_decimal else Spelling("period", (years[0], others[0]))
    if words or len(numbers) != 3 or len(tokens[1]) == 4:
        return None
    return Spelling("day" if len(tokens[0]) == 4 else "parts", tuple(numbers))


def _with_month(month: int, years: list[int], others: list[int], is_first: bool) -> Spelling | None:
    if len(others) == 2 and not years:
        return Spelling("day", (full_year(others[1]), month, others[0]))
    if years and len(others) < 2:
        return Spelling("day", (years[0], month, others[0])) if others else Spelling("month", (years[0], month))
    return Spelling("month", (full_year(others[0]), month)) if len(others) == 1 and is_first else None
