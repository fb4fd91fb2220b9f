"""Small tables whose columns have fixed roles, under any of their usual headings."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError, look_up
from crosslight.files import about
from crosslight.sheets.column import Column
from crosslight.sheets.numbers import read_numbers
from crosslight.sheets.sheet import plain, read_sheet


class Roles(dict[str, Column]):
    separator = ""
    unused: Sequence[Column] = ()

    def __str__(self) -> str:
        return ", ".join(f"{column.heading!r} as {role}" for role, column in self.items())

    def _with(self, columns: Mapping[str, Column]) -> "Roles":
        other = Roles(columns)
        other.separator = self.separator
        return other

    def having(self, role: str, column: Column) -> "Roles":
        return self._with(self | {role: column})

    def rows(self, chosen: NDArray[np.bool_]) -> "Roles":
        return self._with({role: column.rows(chosen) for role, column in self.items()})

    def texts(self, role: str) -> NDArray[np.object_]:
        column = self[role]
        for code in np.flatnonzero(column.texts == "").tolist():
            raise column.fault(code, f"{column.heading} is blank")
        return column.texts[column.codes]

    def numbers(self, role: str, low: float, high: float, blank: bool = False) -> NDArray[np.float64]:
        """With `blank`, a cell without a number is NaN."""
        column = self[role]
        (values,) = read_numbers([column], self.separator)
        for row in np.flatnonzero(~((values >= low) & (values <= high)) & ~(np.isnan(values) & blank))[:1]:
            problem = (
                f"{column.heading} must be a number from {low:,} to {high:,}, not {column.texts[column.codes[row]]!r}"
            )
            raise column.fault(column.codes[row], problem)
        return values


def read_roles(
    path: Path,
    headings: Mapping[str, str],
    named: Mapping[str, str] = {},
    required: Sequence[str] = (),
    remedy: str = "rename it",
) -> Roles:
    """`headings` has a pattern for each role, in `plain` spelling. Of several ids, the longest heading wins.

    The columns that are `named` take their roles whatever they are called.
    """
    patterns = {role: re.compile(pattern) for role, pattern in headings.items()}
    sheet = read_sheet(
        path, lambda name: any(each.fullmatch(name) for each in patterns.values()) or name in map(plain, named.values())
    )
    first = sheet.columns[0]
    if len(first.codes) > 1 and re.fullmatch("(grand )?totals?|sum", plain(first.texts[first.codes[-1]])):
        sheet = sheet._replace(columns=[each.rows(slice(-1)) for each in sheet.columns])
    roles = Roles()
    roles.separator = sheet.separator
    with about(path):
        for role, heading in named.items():
            look_up("role", role, patterns)
            roles[role] = sheet.column(heading)
        for role, pattern in patterns.items():
            free = [each for each in sheet.columns if not any(each is taken for taken in roles.values())]
            found = [each for each in free if pattern.fullmatch(plain(each.heading))]
            if found and role not in roles:
                roles[role] = max(found, key=lambda each: len(plain(each.heading)) * (role == "id"))
            if role in required and role not in roles:
                known = ", ".join(repr(each.heading) for each in sheet.columns[:30])
                raise InputError(f"found no column for {role!r} among {known}: {remedy}")
        if not len(sheet.columns[0].codes):
            raise InputError("the table has no rows below its header")
    roles.unused = [each for each in sheet.columns if not any(each is taken for taken in roles.values())]
    return roles
