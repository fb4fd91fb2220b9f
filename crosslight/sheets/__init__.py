"""Tables as people save them: text, Excel or Parquet, with titles above, any separator and any decimal mark."""

from crosslight.sheets.column import Column
from crosslight.sheets.numbers import read_numbers
from crosslight.sheets.sheet import Sheet, read_sheet

__all__ = ["Column", "Sheet", "read_numbers", "read_sheet"]
