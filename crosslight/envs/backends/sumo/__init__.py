"""SUMO as a backend, and its files. It needs the extra `sumo`."""

import importlib.util

from crosslight.errors import InputError, unknown

PROGRAMS = ("static", "actuated", "delay_based")  # SUMO's own ways of running a signal


def require_sumo() -> None:
    if not all(importlib.util.find_spec(name) for name in ("libsumo", "sumo")):
        raise InputError("SUMO is not installed. In Crosslight's folder, run: pip install '.[sumo]'")


def check_program(program: str) -> None:
    if program not in PROGRAMS:
        raise unknown("SUMO program", program, PROGRAMS)
