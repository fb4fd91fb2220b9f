"""Tables, plots and the HTML report of an evaluation."""

from crosslight.reports.report import write_report
from crosslight.reports.tables import summary_text

__all__ = ["summary_text", "write_report"]
