"""Configs, training runs, tuning, evaluation and its statistics."""
