"""Counter-based random numbers: a draw is a hash of what it is for, so there is no state to share or save."""

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import i64, inline, kernel, u64


@inline
def mix64(key: int, counter: int) -> int:
    """Output number `counter` of the SplitMix64 stream `key` (Steele, Lea and Flood, 2014)."""
    bits = u64(key) + (u64(counter) + u64(1)) * u64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@kernel
def derive(keys: NDArray[np.uint64], counters: NDArray[np.int64]) -> NDArray[np.uint64]:
    """For each key, its child key of that number."""
    children = np.empty_like(keys)
    for index in range(len(keys)):
        children[index] = mix64(keys[index], counters[index])
    return children


def child(keys: NDArray[np.uint64], counter: int) -> NDArray[np.uint64]:
    return derive(keys, np.full(len(keys), counter))


@inline
def chance(key: int, counter: int) -> float:
    """A number in [0, 1)."""
    return i64(mix64(key, counter) >> u64(11)) * 2.0**-53


@kernel
def chances(keys: NDArray[np.uint64], count: int) -> NDArray[np.float64]:
    """[key, count]"""
    values = np.empty((len(keys), count))
    for index, key in enumerate(keys):
        for counter in range(count):
            values[index, counter] = chance(key, counter)
    return values
