"""Numbers with either decimal mark, and with thousands separators."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crosslight.errors import InputError
from crosslight.sheets.column import Column

GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234: thousands or decimals?


def _decimal_mark(columns: Sequence[Column], separator: str, remedy: str) -> str:
    """Whether the columns are written 1234.5 or 1234,5."""
    doubtful, unmarked = None, False
    for column in columns:
        for code, text in enumerate(column.texts):
            if GROUPED.fullmatch(text):
                doubtful = doubtful or (column, code)
            elif re.search(r"[.,]\d", text):
                last = max(".,", key=text.rfind)
                return last if text.count(last) == 1 else ",."[last == ","]
            else:
                unmarked |= text.isdigit()
    if doubtful is not None:
        column, code = doubtful
        if "," in column.texts[code] or separator == ";" or (separator != "," and unmarked):
            raise column.fault(
                code, f"{column.texts[code]!r} could hold a decimal mark or a thousands separator; {remedy}"
            )
    return "."


def read_numbers(
    columns: Sequence[Column],
    separator: str,
    mark: str | None = None,
    remedy: str = "save the file without thousands separators, and with a decimal point",
) -> list[NDArray[np.float64]]:
    """A cell without a digit is NaN, but for infinity. `mark` is the decimal mark, which the columns share."""
    mark = mark or _decimal_mark(columns, separator, remedy)
    other = ",."[mark == ","]
    grouping = re.compile(rf"(?<=\d)[{other}\s'\u2019](?=\d{{3}}(?!\d))|\s*%$")

    def number(text: str) -> float:
        if text.isascii() and text.isdigit():
            return float(text)
        bare = grouping.sub("", text).replace("−", "-")
        try:
            return float("mixed marks" if other in bare else bare.replace(mark, "."))
        except ValueError:
            if any(map(str.isdigit, text)) and not text.startswith("#"):  # Excel's #DIV/0!
                raise InputError(f"{text!r} is not a number") from None
            return math.nan

    return [column.each(number, float) for column in columns]
