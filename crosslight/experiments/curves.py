"""A run's learning curves on disk."""

import csv
import io
from collections.abc import Mapping

from torch.utils.tensorboard import SummaryWriter

from crosslight import writing
from crosslight.experiments.run import Run
from crosslight.experiments.validation import BESIDE, Row


class Curves:
    """Writes TensorBoard's events, a folder per controller so that they share each chart, and validation.csv."""

    def __init__(self, run: Run, rows: list[Row], steps: int) -> None:
        self._run, self.rows = run, rows
        self._writers = {  # purging hides what a killed process logged after its last checkpoint
            name: SummaryWriter(str(run.tensorboard_folder / name), purge_step=steps + 1 if steps else 0)
            for name in ("agent", *BESIDE)
        }

    def log(self, section: str, values: Mapping[str, float], steps: int, controller: str = "agent") -> None:
        for name, value in values.items():
            self._writers[controller].add_scalar(f"{section}/{name}", value, steps)

    def log_validation(self, results: Mapping[str, Row], steps: int, seconds: float) -> None:
        for controller, values in results.items():
            self.log("validation", values, steps, controller)
            self._writers[controller].flush()
        self.rows.append({"steps": steps, "seconds": round(seconds, 1), **results["agent"]})
        text = io.StringIO()
        csv.writer(text).writerows([self.rows[0].keys(), *(row.values() for row in self.rows)])
        writing.write_text(self._run.curve_file, text.getvalue())

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
