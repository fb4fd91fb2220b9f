"""Finds a table's header, and the rows below it."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crosslight.errors import InputError, unknown
from crosslight.files import MAX_TABLE_BYTES, about, read_bytes
from crosslight.sheets.cells import read_cells
from crosslight.sheets.column import Column, is_value

TITLE_ROWS = 100  # at most, above the header
_LABEL_OR_UNIT = re.compile(r":$|^[(\[]|^(veh|km)\w*/")


def plain(text: str) -> str:
    """For comparing names: lower case, with single spaces between words."""
    return " ".join(re.findall(r"[^\W_]+|[%#/]", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).casefold()))


def matching(kind: str, pattern: str, names: Iterable[str]) -> list[int]:
    """The places of the names that equal `pattern` in any letter case or else match it, with * for anything."""
    folded, wanted = [name.casefold() for name in names], pattern.strip().casefold()
    wild = re.compile(".*".join(map(re.escape, wanted.split("*"))))
    found = [at for at, name in enumerate(folded) if name == wanted] or [
        at for at, name in enumerate(folded) if wild.fullmatch(name)
    ]
    if not found:
        raise unknown(kind, pattern, list(names)[:40])
    return found


class Sheet(NamedTuple):
    columns: list[Column]
    title: str  # whatever stands above the header
    separator: str

    def column(self, heading: str) -> Column:
        """By its heading, in any letter case."""
        found = [each for each in self.columns if plain(each.heading) == plain(heading)]
        if len(found) > 1:
            raise InputError(f"the header names the column {heading!r} twice")
        if not found:
            raise unknown("column", heading, [each.heading for each in self.columns[:40]])
        return found[0]

    def named(self, entries: list[str]) -> list[Column]:
        """The columns with these headings, in which * stands for anything. Commas separate, unless in a heading."""
        known, columns = [each.heading for each in self.columns], dict[str, Column]()
        for entry in entries:
            for name in [entry] if plain(entry) in map(plain, known) else entry.split(","):
                found = (
                    [self.columns[at] for at in matching("column", name, known)] if "*" in name else [self.column(name)]
                )
                columns |= {each.heading: each for each in found}
        return list(columns.values())

    def rows(self, chosen: Any) -> "Sheet":
        return self._replace(columns=[column.rows(chosen) for column in self.columns])


def _is_under_groups(row: list[str], above: list[str]) -> bool:
    """As "Left, Right, Left, Right" is under "North, , South, "."""
    filled, groups = [cell for cell in row if cell], [cell for cell in above if cell]
    return (
        len(set(filled)) < len(filled)
        and len(groups) > 1
        and any(cell and not over for cell, over in zip(row, above, strict=True))
    )


def _grouped(above: list[str], row: list[str]) -> list[str]:
    groups = [*itertools.accumulate(above, lambda last, cell: str(cell or last))]
    return [f"{group} {cell}".strip() if cell else over for group, over, cell in zip(groups, above, row, strict=True)]


def _header(columns: list[Column], is_known: Callable[[str], Any]) -> tuple[int, list[str], str]:
    """The first row below it, the headings, and the title.

    It is the row with the most known headings, and with words above columns of numbers or times. A row of units
    below it becomes part of the headings.
    """
    rows = np.transpose([column.texts[column.codes[:TITLE_ROWS]] for column in columns]).tolist()
    holds_values = [column.mostly(is_value) for column in columns]

    def words(row: list[str]) -> int:
        return sum(values and bool(cell) and not is_value(cell) for cell, values in zip(row, holds_values, strict=True))

    def merit(index: int) -> tuple[float, int]:
        filled = [cell for cell in rows[index] if cell]
        known = sum(
            bool(is_known(plain(cell))) for cell in set(filled) if not (_LABEL_OR_UNIT.search(cell) or is_value(cell))
        )
        return (words(rows[index]) + known) * (len(filled) > 1) * min(
            len(filled) / max(sum(holds_values), 1), 1
        ), -index

    best = max(range(len(rows)), key=merit)
    headings, below = rows[best], rows[best + 1] if best + 2 < len(rows) else []
    title = " ".join(cell for row in rows[:best] for cell in row if cell)
    if best and _is_under_groups(headings, rows[best - 1]):
        return best + 1, _grouped(rows[best - 1], headings), title
    if _is_under_groups(below, headings) and not any(map(is_value, below)):
        return best + 2, _grouped(headings, below), title
    only_units = words(below or [""] * len(columns)) and not any(map(is_value, below)) and below != headings
    if only_units and (sum(holds_values) > 1 or words(below) == sum(map(bool, below))):
        units = [f" ({cell.strip('()[]')})" if re.search(r"[^\W\d]|%", cell) else "" for cell in below]
        return best + 2, [(heading + unit).strip() for heading, unit in zip(headings, units, strict=True)], title
    return best + 1, headings, title


def _body(columns: list[Column], first: int, headings: list[str]) -> list[Column]:
    """Without blank rows and columns, and without the repeated headers of files that were pasted together."""
    blank, repeated = np.ones((2, len(columns[0].codes)), bool)
    for column, heading in zip(columns, headings, strict=True):
        blank &= (column.texts == "")[column.codes]
        repeated &= (column.texts == heading)[column.codes]
    chosen = ~blank & ~repeated & (np.arange(len(blank)) >= first)
    body = [column.rows(chosen)._replace(heading=heading) for column, heading in zip(columns, headings, strict=True)]
    last = max(index for index, heading in enumerate(headings) if heading or index == 0)
    for column in body[last + 1 :]:
        for code in np.flatnonzero(column.texts != "")[:1]:
            raise column.fault(code, "there are more cells than the header has; is a decimal comma the cause?")
    return [column for column in body if column.heading or any(column.texts)]


def read_sheet(path: Path, is_known: Callable[[str], Any], sheet: str | None = None) -> Sheet:
    """`is_known` is given a cell in `plain` spelling, and says whether it could well be a heading."""
    content = read_bytes(path, MAX_TABLE_BYTES)
    with about(path):
        columns, separator, has_headings = read_cells(path, content, sheet)
        if not any(any(column.texts) for column in columns):
            raise InputError("the table is empty, with no header")
        first, headings, title = (
            (0, [each.heading for each in columns], "") if has_headings else _header(columns, is_known)
        )
        return Sheet(_body(columns, first, headings), title, separator)
