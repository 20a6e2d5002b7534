"""A sheet of an Excel workbook. What it would unpack to is measured first, since a small one can be huge."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.sources.reading.choices import Limits, Question

_CELL = re.compile(
    rb"""[<:]c(?:\s[^<>]*?)?\sr=["']([A-Za-z]+)(\d{1,12})[^<>]*(?<!/)>"""
)  # the address of one not empty
_SHARED = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})""")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_LONG = 200  # bytes of a shared string, from which its copies are counted
_CELL_COST = 4  # a workbook's cell takes this many times the memory of a text file's
_PIECE = 1 << 22


def read_sheet(content: bytes, name: str, sheet: str | None, limits: Limits) -> tuple[list[list[Any]], list[str]]:
    """Its rows, and notes. Without `sheet`, it is the only one that holds a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive, name, limits)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            shown = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            sheets = {each: workbook.get_sheet_by_name(each, load_merged_cells=True) for each in names if each in shown}
            tables = [each for each, found in sheets.items() if found.height > 2 and found.width > 1]
            if len(tables) > 1:
                raise Question(f"{name} has several sheets of data.", {each: {"sheet": each} for each in tables})
            chosen = sheets[tables[0]] if tables else max(sheets.values(), key=lambda each: each.height)
        else:
            chosen = workbook.get_sheet_by_name(match_name(sheet, names, "sheet"), load_merged_cells=True)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError) as error:
        raise InputError(f"{name} is damaged, or is not an Excel workbook: {error}.") from None
    rows, (top, left) = chosen.to_python(), chosen.start or (0, 0)
    spans = [(first, last[0]) for first, last in chosen.merged_cell_ranges or () if last[0] > first[0] >= top]
    limits.check("cells", sum(last - first[0] for first, last in spans), f"Once unmerged, {name}")
    for (first, column), last in spans:  # a cell that is merged downwards holds for each of its rows
        for row in rows[first - top + 1 : last - top + 1] if 0 <= column - left < chosen.width else ():
            row[column - left] = rows[first - top][column - left]
    return rows, [f"The sheet is {chosen.name!r}."] * (len(names) > 1)


def _check_size(archive: zipfile.ZipFile, name: str, limits: Limits) -> None:
    noun, members = f"Once unpacked, {name}", archive.infolist()
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is an archive, but not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
    size = sum(member.file_size for member in members)  # and zipfile refuses a member that is larger than it says
    limits.check("file_bytes", size, noun)
    strings = b"".join(archive.read(each) for each in members if each.filename.lower().endswith("sharedstrings.xml"))
    lengths = {place: len(each) for place, each in enumerate(_STRING_END.split(strings)) if len(each) > _LONG}
    cells = 0
    for member in members:
        columns, rows, count = set[bytes](), 0, 0
        for piece in _pieces(archive, member):
            if found := _CELL.findall(piece):
                letters, numbers = zip(*found, strict=True)
                columns, rows = columns | set(letters), max(rows, *map(int, set(numbers)))
            count += piece.count(b"</c>")
            if lengths:
                size += sum(
                    lengths.get(int(place), 0) * times for place, times in Counter(_SHARED.findall(piece)).items()
                )
            area = max(rows * max(map(_column_number, columns), default=0), count)
            limits.check("file_bytes", size, noun)
            if cells + area > limits.cells // _CELL_COST:
                raise InputError(
                    f"{noun} is past a workbook's limit of {limits.cells // _CELL_COST:,} cells, empty ones included. "
                    "Delete any stray cell far from the table, or save it as CSV."
                )
        cells += area if columns or count else 0


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Each ends before a cell starts."""
    with archive.open(member) as file:
        rest = b""
        while more := file.read(_PIECE):
            piece = rest + more
            end = piece.rfind(b"<c ") if b"<c " in more else max(piece.rfind(b"<"), len(piece) - _PIECE)
            yield piece[:end]
            rest = piece[end:]
        yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:8][::-1]))
