"""Measurements of speed, memory and scores. Run each as `python -m benchmarks.NAME`."""
