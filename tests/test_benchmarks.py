import numpy as np
import pytest
from PIL import Image

from benchmarks import fidelity
from benchmarks.footprint import measure


def test_peak_memory_leaves_out_the_callers():
    ballast = np.ones(300_000_000, np.uint8)
    _, megabytes, words = measure("-c", "print(len(b'x' * 100_000_000))")
    assert words == ["100000000"]
    assert 100 < megabytes < ballast.nbytes / 2e6


def test_the_fidelity_benchmark_compares_and_draws(tmp_path):
    pytest.importorskip("libsumo")
    table = fidelity.compare("cross", "cross", {"light": "light"}, 1)
    assert len(table) == 2 and table["below_capacity"].all() and table["gap"].abs().max() < 10
    fidelity.draw(table, tmp_path / "gaps.png")
    assert np.ptp(Image.open(tmp_path / "gaps.png")) > 0
