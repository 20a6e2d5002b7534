"""Widgets whose values live in the link."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import streamlit as st

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.ui.link import Link


def select(
    link: Link,
    name: str,
    titles: Mapping[str, str],
    default: str,
    help: str,
    resets: Iterable[str] = (),
    label: str | None = None,
) -> str:
    value, binding = link.bind(name, default, partial(match_name, names=titles, noun=name), resets)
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
        if not (text.isdecimal() and len(text) < 9 and int(text) in allowed):
            raise InputError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {text!r}.")
        return int(text)

    value, binding = link.bind(name, default, parse)
    (st.slider if slider else st.number_input)(label, allowed[0], allowed[-1], value, help=help, **binding)
    return value
