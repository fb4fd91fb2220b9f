"""A column of text, stored so that each distinct value is looked at once."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crosslight.errors import InputError

_CALENDAR = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_BESIDE_A_TIME = "uhr|utc|gmt|[ecmpabw]{1,2}[sde]t|to|mo|tu|di|we|mi|th|do|fr|sa|su|so"
_WORD = rf"(?:{_CALENDAR})[a-z]*+|[ap]\.?m|(?:{_BESIDE_A_TIME})(?![a-z\d])"
_VALUE = re.compile(
    rf"(?=.*\d)(?:[\W\d]|(?<![a-z])(?:{_WORD})|(?<=\d)(?:[tzeh]|st|nd|rd|th)(?![a-z])|(?<=:\d\d)[ap]\b)*+"
)


def is_value(text: str) -> bool:
    """Whether it looks like a number, a date or a time, and not like a name."""
    return _VALUE.fullmatch(text.lower()) is not None


def is_number(text: str) -> bool:
    """With any marks, but not a date such as 1.2.2024."""
    return bool(re.fullmatch(r"(?i)[-+−]?[\d.,\s']*\d(e[-+]?\d+)?\s*%?", text)) and not re.match(r"\d+\.\d\d?\.", text)


class Column(NamedTuple):
    heading: str
    texts: NDArray[np.object_]  # the distinct ones; a blank cell is ""
    codes: NDArray[np.int32]  # for each row, which of them
    lines: NDArray[np.int64]  # for each row, its place in the file

    @classmethod
    def of(
        cls, heading: str, texts: Sequence[str] | NDArray[Any], codes: NDArray[Any], lines: NDArray[Any]
    ) -> "Column":
        """From texts that may repeat, or go unused."""
        same, distinct = pd.factorize(np.array(texts, object))
        codes, used = pd.factorize(same[codes])
        return cls(heading, distinct[used], codes.astype(np.int32), lines)

    def rows(self, chosen: Any) -> "Column":
        return Column.of(self.heading, self.texts, self.codes[chosen], self.lines[chosen])

    def changed(self, change: Callable[[str], str]) -> "Column":
        return Column.of(self.heading, [change(text) for text in self.texts], self.codes, self.lines)

    def carried_down(self) -> "Column":
        """A merged cell, or a date that stands only on its day's first row, holds for the blank ones below."""
        rows = np.where((self.texts != "")[self.codes], np.arange(len(self.codes)), 0)
        return Column.of(self.heading, self.texts, self.codes[np.maximum.accumulate(rows)], self.lines)

    def each(self, function: Callable[[str], Any], dtype: Any = None) -> NDArray[Any]:
        """`function` of every row's text. Its errors name the line."""
        results = []
        for code, text in enumerate(self.texts):
            try:
                results.append(function(text))
            except InputError as error:
                raise self.fault(code, str(error)) from None
        return np.array(results, dtype)[self.codes]

    def fault(self, code: int, problem: str) -> InputError:
        return InputError(f"line {self.lines[np.argmax(self.codes == code)]}: {problem}")

    def share(self, test: Callable[[str], Any]) -> float:
        """Of a sample of the cells that are not blank, how many pass."""
        filled = [text for text in self.texts[self.codes[:: len(self.codes) // 200 + 1]] if text]
        filled = filled or [text for text in self.texts[:200] if text]
        return sum(bool(test(text)) for text in filled) / max(len(filled), 1)

    def mostly(self, test: Callable[[str], Any]) -> bool:
        return self.share(test) > 0.5


def joined(columns: Sequence[Column], separator: str) -> Column:
    """Row by row, the texts of several columns as one."""
    result = columns[0]
    for column in columns[1:]:
        codes, pairs = pd.factorize(result.codes.astype(np.int64) * len(column.texts) + column.codes)
        firsts, seconds = np.divmod(pairs, len(column.texts))
        texts = [
            separator.join(filter(None, pair)) for pair in zip(result.texts[firsts], column.texts[seconds], strict=True)
        ]
        result = Column.of(f"{result.heading}, {column.heading}", texts, codes, column.lines)
    return result
