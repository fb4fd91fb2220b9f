import os
import subprocess
import sys

import llvmlite.binding
import numba
import numpy as np
import pytest

from crosslight.compiled import f32
from crosslight.sim import simd
from crosslight.sim.noise import uniform
from crosslight.sim.simd import WIDTH, convert, load, store


def test_vectors_compute_what_numpy_does():
    @numba.njit
    def compute(reals, wholes, real_out, whole_out):
        x, n = load(reals), load(wholes)
        store(real_out[0], simd.floor(simd.sqrt(max(x, 0)) * 3) / (1 + min(x, 2) * x))
        store(real_out[1], simd.where((x > 0) & ~(n >= 5), 7 - x, convert(n, f32)))
        store(whole_out[0], ((n << 3) ^ 21 | 64) - (n != 2))
        store(whole_out[1], n >> 4)
        return simd.largest(n), simd.to_bits(n < 0), x[3], simd.to_bits(simd.from_bits(37)), simd.pop_column(40)

    rng = np.random.default_rng(0)
    x, n = rng.normal(0, 4, WIDTH).astype("f4"), rng.integers(-9, 9, WIDTH).astype("i4")
    reals, wholes = np.empty((2, WIDTH), "f4"), np.empty((2, WIDTH), "i4")
    scalars = compute(x, n, reals, wholes)
    assert np.array_equal(reals[0], np.floor(np.sqrt(np.maximum(x, 0)) * 3) / (1 + np.minimum(x, 2) * x))
    assert np.array_equal(reals[1], np.where((x > 0) & (n < 5), 7 - x, n))
    assert np.array_equal(wholes[0], ((n << 3) ^ 21 | 64) - (n != 2))
    assert np.array_equal(wholes[1], n.view("u4") >> 4)
    assert scalars == (n.max(), (2 ** np.flatnonzero(n < 0)).sum(), x[3], 37, (3, 32))


def test_noise_is_uniform_and_uncorrelated():
    @numba.njit
    def draw(keys, out):
        for counter in range(len(out)):
            store(out[counter], uniform(load(keys), counter))

    values = np.empty((20_000, WIDTH), "f4")
    draw(np.arange(WIDTH, dtype="i4"), values)
    assert 0 <= values.min() < values.max() < 1
    assert np.abs(np.histogram(values, 10, (0, 1))[0] / values.size - 0.1).max() < 0.002
    assert np.abs(np.corrcoef(np.hstack([values[1:], values[:-1]]).T) - np.eye(2 * WIDTH)).max() < 0.03


PROCESSORS = {"this": {}, "generic": {"NUMBA_CPU_NAME": "generic"}}
if llvmlite.binding.get_host_cpu_features().get("avx2"):
    PROCESSORS["AVX2"] = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


@pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)
def test_lookup_is_indexing_and_multiply_add_rounds_once_on_any_processor(processor):
    program = """
import numba, numpy as np
from crosslight.sim.simd import load, lookup, multiply_add, store
rng, out = np.random.default_rng(0), np.empty(16, "f4")
look = numba.njit(lambda table, places, out: store(out, lookup(table, load(places))))
rounding = numba.njit(lambda x, out: store(out, multiply_add(load(x), load(x), 0 - load(x) * load(x))))
for _ in range(20):
    table, places = rng.random(16, "f4"), rng.integers(16, size=16, dtype="i4")
    look(table, places, out)
    print(np.array_equal(out, table[places]))
    rounding(table, out)
    print(out.any() and np.array_equal(out, table.astype(float) ** 2 - table * table))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, env=os.environ | processor)
    assert printed.split() == ["True"] * 40
