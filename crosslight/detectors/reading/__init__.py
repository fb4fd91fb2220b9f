"""One reader for count and detector tables. docs/detectors.md describes what it understands."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crosslight.detectors.reading.cleaning import cleaned
from crosslight.detectors.reading.grid import to_table
from crosslight.detectors.reading.headings import is_known
from crosslight.detectors.reading.layouts import read_layout
from crosslight.detectors.reading.options import TableOptions
from crosslight.detectors.reading.readings import merged
from crosslight.detectors.reading.totals import without_double_counts
from crosslight.detectors.table import Table
from crosslight.errors import InputError
from crosslight.files import about
from crosslight.sheets import Sheet, read_sheet
from crosslight.sheets.cells import WORKBOOKS

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)

Source = str | os.PathLike[str]


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    found = sorted(path for path in source.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] not in ".~")
    if not found:
        raise InputError(f"the folder {source} holds no table")
    return found


def from_sheets(sheets: dict[Path, Sheet], options: TableOptions) -> Table:
    parts, notes = [], list[str]()
    for path, sheet in sheets.items():
        with about(path):
            parts.append(read_layout(sheet, path.stem, options, notes.append))
    with about(next(iter(sheets)) if len(sheets) == 1 else f"{len(sheets)} files"):
        table = to_table(merged(parts), options, list(dict.fromkeys(notes)))
        return cleaned(without_double_counts(table, path.stem), options.keep_stuck)


def read_table(source: Source | Sequence[Source], **options: Any) -> Table:
    """From a file, several, or a folder of them. The options are the fields of `TableOptions`."""
    chosen = TableOptions.parse(options)
    paths = [
        path for each in ([source] if isinstance(source, str | os.PathLike) else source) for path in _files(Path(each))
    ]
    return from_sheets({path: read_sheet(path, is_known, chosen.sheet) for path in paths}, chosen)
