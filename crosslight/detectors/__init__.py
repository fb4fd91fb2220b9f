"""Detector data: reading count tables, filling their gaps, and identifying traffic states."""

from crosslight.detectors.reading import read_table
from crosslight.detectors.table import Table

__all__ = ["Table", "read_table"]
