"""Random vectors for drivers and sensors. A draw is a hash of what it is for, so order does not matter."""

from crosslight.compiled import f32, inline
from crosslight.sim.simd import Vector, convert


@inline
def mix(key: Vector, counter: Vector) -> Vector:
    """32 random bits, by MurmurHash3's finaliser."""
    bits = key + counter * 0x9E3779B9
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)


@inline
def uniform(key: Vector, counter: Vector) -> Vector:
    """Numbers in [0, 1)."""
    return convert(mix(key, counter) >> 8, f32) * 2.0**-24
