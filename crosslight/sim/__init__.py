"""Compiled rules over arrays: signal, backlog, motion, accounting and sensors. NumPy and Numba only."""
