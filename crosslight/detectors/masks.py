"""Ways of hiding readings, to test imputation on."""

from collections.abc import Callable

import numpy as np

from crosslight.detectors.table import Mask

RUN = 24  # slots, or a quarter of a day if that is less


def _cells(known: Mask, count: int, rng: np.random.Generator) -> Mask:
    hidden = np.zeros(known.size, bool)
    hidden[rng.choice(np.flatnonzero(known), count, replace=False)] = True
    return hidden.reshape(known.shape)


def _runs(known: Mask, count: int, rng: np.random.Generator) -> Mask:
    """Each day is cut into runs from a random start, so that they never overlap."""
    slots = known.shape[2]
    length = max(min(RUN, slots // 4), 1)
    rows = np.arange(known.size // slots)[:, None]
    runs = (np.arange(slots) + rng.integers(length, size=rows.shape)) // length + rows * (slots // length + 2)
    turns = rng.permutation(runs.max() + 1)[runs].reshape(known.shape)
    return known & (turns <= np.sort(turns[known])[count - 1]) & (count > 0)


def _mixed(known: Mask, count: int, rng: np.random.Generator) -> Mask:
    runs = _runs(known, count // 2, rng)
    return runs | _cells(known & ~runs, max(count - int(runs.sum()), 0), rng)


MASKS: dict[str, Callable[[Mask, int, np.random.Generator], Mask]] = {"MCAR": _cells, "MAR": _runs, "MIXED": _mixed}


def spare_stations(hidden: Mask, known: Mask) -> Mask:
    """Hide nothing of a station that would have no reading left."""
    return hidden & (known & ~hidden).any(axis=(1, 2), keepdims=True)


def hide(known: Mask, kind: str, share: float, rng: np.random.Generator) -> Mask:
    """This share of the known cells: single ones (MCAR), runs (MAR), or half of each (MIXED)."""
    return spare_stations(MASKS[kind](known, round(share * known.sum()), rng), known)
