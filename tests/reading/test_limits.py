"""Input past the stated limits."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from epivane.core.errors import InputError
from epivane.sources.reading.choices import LOCAL, SHARED
from tests.reading.writing import DAYS, lines, read, workbook


def stray_cell():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "date")
        sheet.write("XFD1048576", 1)
    return content.getvalue()


def blown_up(member, size):
    content = io.BytesIO(workbook(a=[["date", "n"]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(member, b" " * size)
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (stray_cell, "limit of 1,000,000 cells"),
        (lambda: blown_up("xl/worksheets/sheet2.xml", 51_000_000), "Once unpacked.*limit of 50 MB"),
        (lambda: workbook(a=[["x" * 32_000]] * 2000), "Once unpacked.*limit of 50 MB"),
        (lambda: pd.DataFrame({"n": np.zeros(600_000)}).to_parquet(), "limit of 500,000 rows"),
        (lambda: "date,n\n" + "2021-01-02,1\n" * 500_001, "limit of 500,000 rows.*your own computer"),
        (lambda: "a," * 20_000 + "\n" + "1," * 20_000, "limit of 10,000 columns"),
        (
            lambda: lines("date,region,n", *((day, f"R{n}", 1) for day in DAYS[:2] for n in range(4001))),
            "4,000 regions",
        ),
        (
            lambda: lines("date,region,n", *((pd.Timestamp(2 * n, unit="D").date(), f"R{n}", 1) for n in range(999))),
            "1,000,000 values",
        ),
    ],
)
def test_past_a_limit_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        read(make(), SHARED)


def test_signals_past_the_room_are_named_and_can_be_asked_for():
    text = lines("date," + ",".join(f"deaths {n}" for n in range(14)), *((day, *range(14)) for day in DAYS))
    assert "'deaths 12' and 'deaths 13'" in " ".join(read(text).notes)
    assert (read(text, signal="Deaths 13").panel.target == 13).all()
    assert len(read(text, replace(LOCAL, values=30)).panel.values) == 2
