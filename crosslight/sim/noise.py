"""Random vectors for drivers and sensors. A draw is a hash of what it is for, so order does not matter."""

from crosslight.compiled import f32, inline
from crosslight.sim.simd import Vector, convert


@inline
def _stirred(key: Vector, counter: Vector) -> Vector:
    """MurmurHash3's finaliser, but for its last step, which only improves the low bits."""
    bits = key + counter * 0x9E3779B9
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    return (bits ^ (bits >> 13)) * 0xC2B2AE35


@inline
def mix(key: Vector, counter: Vector) -> Vector:
    """32 random bits."""
    bits = _stirred(key, counter)
    return bits ^ (bits >> 16)


@inline
def uniform(key: Vector, counter: Vector, end: Vector = 1.0) -> Vector:
    """Numbers from 0 up to, and without, `end`."""
    return convert(_stirred(key, counter) >> 8, f32) * (end * 2.0**-24)
