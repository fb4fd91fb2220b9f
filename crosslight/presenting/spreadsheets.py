"""Tables written so that a spreadsheet takes their text for text."""

import re
from pathlib import Path

import pandas as pd

from crosslight import writing
from crosslight.errors import InputError

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
EXCEL_ROWS = 1_048_575
_FORMULA = r"'*\s*[=+\-@]"


def _inert(text: object) -> object:
    """A spreadsheet runs a cell that begins like a formula."""
    return f"'{text}" if isinstance(text, str) and re.match(_FORMULA, text) else text


def as_written(text: str) -> str:
    """What a cell held before it was made inert."""
    return text[1:] if re.match(f"'{_FORMULA}", text) else text


def to_csv(table: pd.DataFrame, separator: str = ",") -> str:
    texts = table.select_dtypes(exclude=["number", "bool", "datetime"])
    safe = table.assign(**{str(name): column.astype("category").map(_inert) for name, column in texts.items()})
    return safe.to_csv(index=False, lineterminator="\n", sep=separator)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """In the format that the name ends in."""
    kind = path.suffix.lower()
    if kind == ".xlsx" and len(table) > EXCEL_ROWS:
        raise InputError(f"Excel holds {EXCEL_ROWS:,} rows, and these are {len(table):,}: write .csv or .parquet")
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing.replacing(path) as partial, partial.open("wb") as file:
        if kind == ".parquet":
            table.to_parquet(file, index=False)
        elif kind == ".xlsx":
            literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
            table.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs=literal)
        else:
            file.write(to_csv(table, "\t" if kind == ".tsv" else ",").encode())
