import numpy as np

from benchmarks.footprint import measure


def test_peak_memory_leaves_out_the_callers():
    ballast = np.ones(300_000_000, np.uint8)
    _, megabytes, words = measure("-c", "print(len(b'x' * 100_000_000))")
    assert words == ["100000000"]
    assert 100 < megabytes < ballast.nbytes / 2e6
