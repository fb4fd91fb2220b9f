"""Measurements of speed, memory and scores. Run each as `python -m benchmarks.NAME`."""

from pathlib import Path

CONFIGS = Path(__file__).parents[1] / "configs"
