"""Which entries of the matrix the data determine."""

import numpy as np
import pandas as pd

from crosslight.network.fitting.shared import ENTRIES, Curvature, Shared
from crosslight.network.roads import TYPES

DETERMINED = 0.025  # the standard error, as a share of the entry, up to which it is
FEWEST_ROADS = 3  # observed, that have to respond to it by more than their noise


def matrix_table(shared: Shared, curvature: Curvature) -> pd.DataFrame:
    """A row for each entry. Its error is the classical one or, if larger, one that lets a road's residuals agree."""
    inverse = np.linalg.inv(curvature.matrix + curvature.noise * shared.prior)
    variances = np.maximum(curvature.noise * np.diag(inverse), np.sum((curvature.by_series @ inverse) ** 2, axis=0))
    errors = np.where(np.isin(np.arange(len(TYPES) ** 2), shared.on_map), np.sqrt(variances[ENTRIES]), np.nan)
    roads = np.sum(curvature.weights[:, ENTRIES] > curvature.noise, axis=0)
    reasons = np.select(
        [np.isnan(errors), errors > DETERMINED, roads < FEWEST_ROADS],
        ["the map has no such turn", "the data are too weak", "it rests on a road or two"],
        "",
    )
    columns = {
        "value": shared.parameters().matrix.ravel(),
        "error": errors,
        "determined": reasons == "",
        "why not": reasons,
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_product([list(TYPES)] * 2, names=["from", "to"])).reset_index()
