"""Tests the imputation methods on a user's table, by hiding readings."""

import itertools
import time
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from crosslight.detectors.imputation import METHODS, fill
from crosslight.detectors.imputation.low_rank import complete, correlations
from crosslight.detectors.masks import MASKS, hide
from crosslight.detectors.table import Table
from crosslight.errors import InputError, look_up, number, whole_number
from crosslight.threads import one_thread

SHARES = (10, 30, 50, 70)  # %
CORRELATED_SAMPLES = 500  # at most
MUCH = 1.1  # times the error
CLAIMS = {  # each pair is the better method, the worse, and by what factor
    "the ensemble beats CLRMC": [("ensemble", "clrmc", 1.0)],
    "CLRMC beats PPCA and LRMC": [("clrmc", "ppca", 1.0), ("clrmc", "lrmc", 1.0)],
    "PPCA and LRMC are within 10% of each other": [("ppca", "lrmc", 1 / MUCH), ("lrmc", "ppca", 1 / MUCH)],
    "both beat TNAI and TAI by 10% or more": [
        (better, worse, MUCH) for better in ("ppca", "lrmc") for worse in ("tnai", "tai")
    ],
}


def benchmark(
    table: Table,
    methods: Sequence[str] = tuple(METHODS),
    masks: Sequence[str] = tuple(MASKS),
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    progress_bar: bool = True,
) -> pd.DataFrame:
    """A row for each mask, share (in %) and method, on the table's first measure. All methods meet the same gaps."""
    name, seed = next(iter(table.values)), whole_number("the seed", seed, 0, 2**63)
    methods = list({each.lower(): look_up("method", each.lower(), METHODS) for each in methods})
    masks = list({each.upper(): look_up("mask", each.upper(), MASKS) for each in masks})
    shares = sorted({number("a share (%)", each, 1, 95) for each in shares})
    known, rows = table.observed(name), []
    cases = list(itertools.product(masks, shares, methods))
    for mask, share, method in (bar := tqdm(cases, "benchmark", unit="case", disable=not progress_bar)):
        bar.set_postfix_str(f"{method}, {mask} {share:g}%")
        hidden = hide(known, mask, share / 100, np.random.default_rng([seed, list(MASKS).index(mask), round(share)]))
        if not hidden.any():
            raise InputError(f"the table has too few readings to hide {share:g}% of them")
        start = time.perf_counter()
        errors = (fill(np.where(known & ~hidden, table.values[name], np.nan), method) - table.values[name])[hidden]
        rows.append(
            (mask, share, method, np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), time.perf_counter() - start)
        )
    return pd.DataFrame(rows, columns=["mask", "share", "method", "rmse", "mae", "seconds"])


def pivot(results: pd.DataFrame, score: str) -> pd.DataFrame:
    """[method, case]"""
    cases = results["mask"] + " " + results["share"].map("{:g}%".format)
    return results.assign(case=cases).pivot_table(score, "method", "case", sort=False).rename_axis(columns=None)


def findings(results: pd.DataFrame) -> list[str]:
    """Who won, and whether the literature's order of the methods holds."""
    errors = pivot(results, "rmse")
    wins, cases = errors.idxmin().value_counts(), errors.shape[1]
    lines = [
        "Lowest RMSE: " + ", ".join(f"{method} in {count} of {cases} cases" for method, count in wins.items()) + "."
    ]
    for claim, pairs in CLAIMS.items():
        if all({better, worse} <= set(errors.index) for better, worse, _ in pairs):
            held = np.all([errors.loc[better] * factor < errors.loc[worse] for better, worse, factor in pairs], axis=0)
            lines.append(f"That {claim} holds in {held.sum()} of {cases} cases.")
    by_mask = results.pivot_table("rmse", ["method", "share"], "mask")
    if {"MAR", "MCAR"} <= set(by_mask.columns):
        harder = by_mask["MAR"] > by_mask["MCAR"]
        lines.append(f"Runs are harder than single cells in {harder.sum()} of {len(harder)} cases.")
    return lines


@one_thread()
def sample_correlations(table: Table) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
    """Between stations' days that are at least half observed, as CLRMC measures them, and each one's station."""
    name = next(iter(table.values))
    matrix = np.where(table.observed(name), table.values[name], np.nan).reshape(-1, table.shape[2])
    matrix = matrix[:, ~np.isnan(matrix).all(axis=0)]
    counts = (~np.isnan(matrix)).sum(axis=1)
    rows = np.flatnonzero(counts >= counts.max() / 2)
    rows = rows[:: -(-len(rows) // CORRELATED_SAMPLES)]
    return correlations(matrix[rows], complete(matrix[rows]), slice(None)), rows // table.shape[1]
