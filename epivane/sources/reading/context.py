"""What the steps of reading one table share."""

from epivane.core.names import listed
from epivane.sources.reading.calendar import Calendar
from epivane.sources.reading.choices import Limits, Reading
from epivane.sources.reading.columns import Column, Table, folded
from epivane.sources.reading.dating import Dating
from epivane.sources.reading.layout import Layout

_MOST_NAMED = 12


class Context:
    # Each is set by its step, in this order.
    dating: Dating
    layout: Layout
    calendar: Calendar
    all_regions: Column  # of each dated row, before any total is left out

    def __init__(self, table: Table, reading: Reading, limits: Limits) -> None:
        self.table, self.reading, self.limits, self.notes = table, reading, limits, list(table.notes)
        self.columns = [column for column in table.columns if len(column.values)]
        self.alternatives: dict[str, dict[str, str]] = {}  # to what was taken for granted: a title, and its `Reading`
        names = {folded(column.name): column.name for column in table.columns}
        self.roles: dict[str, str] = {names.get(folded(name), name): role for name, role in reading.columns.items()}

    def note(self, what: str, count: object) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}.")


def quoted(names: list[str]) -> str:
    return listed([*map(repr, names[:_MOST_NAMED]), *[f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)])
