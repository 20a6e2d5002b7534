"""Widgets whose values live in the link."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.core.steps import parse_date
from epivane.ui.link import Link


def select(
    link: Link,
    name: str,
    titles: Mapping[str, str],
    default: str,
    help: str | None,
    resets: Iterable[str] = (),
    label: str | None = None,
    find: Callable[[str], str] | None = None,
) -> str:
    value, binding = link.bind(name, default, find or partial(match_name, names=titles, noun=name), resets)
    options = list(titles)
    st.selectbox(label or name.capitalize(), options, options.index(value), titles.__getitem__, help=help, **binding)
    return value


def switch(
    link: Link,
    name: str,
    titles: Mapping[str, str],
    help: str | None,
    resets: Iterable[str] = (),
    then: Callable[[str], None] | None = None,
    label: str | None = None,
) -> str:
    """A row of buttons, of which the first is the default. Without `help`, the buttons must explain themselves."""
    value, binding = link.bind(name, next(iter(titles)), partial(match_name, names=titles, noun=name), resets, then)
    st.segmented_control(
        label or name.capitalize(),
        list(titles),
        default=value,
        format_func=titles.__getitem__,
        required=True,
        wrap=True,
        help=help,
        label_visibility="visible" if help else "collapsed",
        **binding,
    )
    return value


def several(
    link: Link,
    name: str,
    label: str,
    options: Sequence[str],
    default: Sequence[str],
    help: str,
    placeholder: str,
    most: int | None = None,
    find: Callable[[str], str] | None = None,
    resets: Iterable[str] = (),
) -> list[str]:
    def parse(texts: list[str]) -> list[str]:
        """One unknown name does not cost the others."""
        found, limit = [], most or len(options)
        for text in texts[:limit]:
            try:
                found.append(find(text) if find else match_name(text, options, name))
            except InputError as error:
                link.report(error)
        if len(texts) > limit:
            link.report(InputError(f"A view holds {limit} {label.lower()} at most, not {len(texts)}."))
        return list(dict.fromkeys(found))

    values, binding = link.bind(name, list(default), parse, resets)
    st.multiselect(label, options, values, max_selections=most, placeholder=placeholder, help=help, **binding)
    return values


def several_numbers(link: Link, name: str, label: str, options: range, default: Sequence[int], help: str) -> list[int]:
    texts = several(link, name, label, list(map(str, options)), list(map(str, default)), help, "Choose one or more", 12)
    return sorted(map(int, texts))


def number(link: Link, name: str, label: str, allowed: range, default: int, help: str, slider: bool = False) -> int:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"[-+]?\d{1,8}", text.strip()) and int(text) in allowed):
            raise InputError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {text!r}.")
        return int(text)

    value, binding = link.bind(name, default, parse)
    (st.slider if slider else st.number_input)(label, allowed[0], allowed[-1], value, help=help, **binding)
    return value


def decimal(link: Link, name: str, label: str, bounds: tuple[float, float], default: float, help: str) -> float:
    def parse(text: str) -> float:
        if not (re.fullmatch(r"\d{1,4}(\.\d{1,17})?", text) and bounds[0] <= float(text) <= bounds[1]):
            raise InputError(f"{name} must be a number from {bounds[0]:g} to {bounds[1]:g}, not {text!r}.")
        return float(text)

    value, binding = link.bind(name, float(default), parse)
    st.number_input(label, *bounds, value, 0.5, "%g", help=help, **binding)
    return value


def day(
    link: Link, name: str, label: str, default: pd.Timestamp, first: pd.Timestamp, last: pd.Timestamp, help: str
) -> pd.Timestamp:
    return pd.Timestamp(optional_day(link, name, label, first, last, help, default.date()) or default)


def optional_day(
    link: Link,
    name: str,
    label: str,
    first: pd.Timestamp,
    last: pd.Timestamp,
    help: str,
    default: datetime.date | None = None,
) -> datetime.date | None:
    def parse(text: str) -> datetime.date | None:
        if not first <= (date := parse_date(text)) <= last:
            raise InputError(f"{name} must be from {first.date()} to {last.date()}, not {date.date()}.")
        return date.date()

    value, binding = link.bind(name, default, parse)
    st.date_input(label, value, first.date(), last.date(), format="YYYY-MM-DD", help=help, **binding)
    return value
