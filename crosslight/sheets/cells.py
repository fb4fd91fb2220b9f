"""A file's cells as columns of text, before anybody knows which row is the header."""

import datetime
import io
import itertools
import re
import unicodedata
import zipfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import clevercsv
import ftfy
import numpy as np
import pandas as pd
import pyarrow.parquet
import python_calamine

from crosslight.errors import InputError, look_up
from crosslight.files import MAX_TABLE_BYTES
from crosslight.sheets.column import Column
from crosslight.sheets.numbers import GROUPED

MAX_CELLS = 200_000_000
MAX_COLUMNS = 50_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = "\t;|,"
SNIFFED_LINES, SNIFFED_LETTERS = 120, 400


class Cells(NamedTuple):
    columns: list[Column]
    separator: str = ""
    has_headings: bool = False  # apart from the rows


def _require_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are too many: "
            f"a table may have {MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns"
        )


def _text(value: Any) -> str:
    """A typed cell, spelled so that it can be read back in one way only."""
    if isinstance(value, float | np.floating):
        text = str(value).removesuffix(".0")
        return f"{text}0" if GROUPED.fullmatch(text) else text
    if isinstance(value, datetime.timedelta):  # Excel's 24:00
        return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    if isinstance(value, datetime.datetime):  # Excel's times are fractions of a day, and can fall just short
        value = (value + datetime.timedelta(seconds=0.5)).replace(microsecond=0)
    return unicodedata.normalize("NFC", str(value).strip())


def _columns(frame: pd.DataFrame) -> list[Column]:
    lines, columns = np.arange(1, len(frame) + 1), []
    for heading, cells in frame.items():
        codes, values = pd.factorize(cells)
        columns.append(Column.of(str(heading), [*map(_text, values), ""], codes, lines))
    return columns


def _separator(source: io.BytesIO) -> str:
    """Spaces separate only where nothing else does. A comma that always stands between digits is a decimal one."""
    lines = [
        line.decode().strip()[:SNIFFED_LETTERS] for line in itertools.islice(filter(bytes.strip, source), SNIFFED_LINES)
    ]
    sample = "\n".join(lines)
    frequent = [each for each in SEPARATORS if sum(each in line for line in lines) >= max(len(lines) / 4, 1)]
    candidates = [each for each in frequent if each != "," or re.search(r"\D,|,\D", sample)]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates) if len(candidates) > 1 else None
    return str((dialect and dialect.delimiter) or (*candidates, " ")[0])


def _delimited(content: bytes) -> Cells:
    text = ftfy.guess_bytes(content)[0].removeprefix("\ufeff")
    source = io.BytesIO(text.encode(errors="replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\0", b""))
    del text
    separator = _separator(source)
    source.seek(0)
    widths = np.fromiter((line.count(separator.encode()) + 1 for line in source), np.int64)
    _require_size(len(widths), width := int(widths.max(initial=1)))
    source.seek(0)
    layout: Any = {"sep": separator, "names": range(width), "skip_blank_lines": False, "skipinitialspace": True}
    try:
        return Cells(
            _columns(pd.read_csv(source, dtype=object, na_filter=False, low_memory=False, **layout)), separator
        )
    except pd.errors.ParserError as error:
        raise InputError(f"this is not a table, or a quotation mark is left open ({str(error).strip()})") from None


def _workbook(content: bytes, sheet: str | None) -> Cells:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > MAX_TABLE_BYTES:
            raise InputError(f"it unpacks to {unpacked:,} bytes, and a table may have {MAX_TABLE_BYTES:,}")
    book = python_calamine.load_workbook(io.BytesIO(content))
    names = {name.lower(): name for name in book.sheet_names}
    wanted = book.sheet_names if sheet is None else [look_up("sheet", sheet.lower(), names)]
    tables = [
        each
        for each in map(partial(book.get_sheet_by_name, load_merged_cells=False), wanted)
        if each.height > 1 and each.width > 1
    ]
    if len(tables) > 1:
        raise InputError(
            f"the sheets {', '.join(each.name for each in tables)} all hold tables: choose one with --sheet"
        )
    return Cells(_columns(pd.DataFrame(tables[0].to_python(False) if tables else [], dtype=object)))


def _parquet(content: bytes) -> Cells:
    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    _require_size(file.metadata.num_rows, file.metadata.num_columns)
    return Cells(_columns(file.read().to_pandas(ignore_metadata=True)), has_headings=True)


def read_cells(path: Path, content: bytes, sheet: str | None) -> Cells:
    kind = path.suffix.lower()
    try:
        return (
            _workbook(content, sheet)
            if kind in WORKBOOKS
            else _parquet(content)
            if kind == ".parquet"
            else _delimited(content)
        )
    except (python_calamine.CalamineError, zipfile.BadZipFile, pyarrow.ArrowException, OSError, TypeError) as error:
        raise InputError(f"this is not a table in the format {kind}: {error}") from None
