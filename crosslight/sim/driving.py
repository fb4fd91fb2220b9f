"""How fast one driver may go: the Krauss model (Krauss, 1998) in one-second Euler steps."""

from typing import NamedTuple

from crosslight.compiled import Record, f32, inline
from crosslight.sim.simd import Mask, Vector, convert, floor, load, lookup, multiply_add, sqrt, where
from crosslight.sim.state import FAR_AHEAD, has

ROUNDING_MARGIN = 0.001  # m kept free, so that rounding never closes a gap
STANDING_LOOK_AHEAD = 25.0  # m


class Build(NamedTuple):
    """The fields of `junction.Driver`, as vectors."""

    acceleration: Vector
    deceleration: Vector
    length: Vector
    gap: Vector
    tau: Vector
    sigma: Vector
    top_speed: Vector


@inline
def build_of(kinds: Record, kind: Vector) -> Build:
    return Build(
        lookup(kinds.acceleration, kind),
        lookup(kinds.deceleration, kind),
        lookup(kinds.length, kind),
        lookup(kinds.gap, kind),
        lookup(kinds.tau, kind),
        lookup(kinds.sigma, kind),
        lookup(kinds.top_speed, kind),
    )


@inline
def braking_distance(speed: Vector, deceleration: Vector) -> Vector:
    """Metres covered by a vehicle that starts to brake in the coming second."""
    seconds = floor(speed * (1 / deceleration))
    return seconds * multiply_add(seconds + 1, -0.5 * deceleration, speed)


@inline
def look_ahead(speed: Vector, braking: Vector, build: Build) -> Vector:
    """Metres beyond which neither the stop line nor anything past it can slow a vehicle in the coming second."""
    return STANDING_LOOK_AHEAD + (speed + build.acceleration) * (build.tau + 1) + 2 * braking


@inline
def safe_speed(room: Vector, deceleration: Vector, tau: Vector) -> Vector:
    """The highest speed that can be held for `tau` seconds and then braked away within `room` metres."""
    room = max(room - ROUNDING_MARGIN, 0)
    offset = tau - 0.5
    seconds = floor(sqrt(multiply_add(room, 2 / deceleration, offset * offset)) - offset)
    twice_summed = multiply_add(seconds, seconds, seconds)  # 2 (1 + 2 + ... + seconds)
    return multiply_add(twice_summed, 0.5 * deceleration, room) / (seconds + tau)


@inline
def slowing_speed(room: Vector, target: Vector, deceleration: Vector) -> Vector:
    """The highest speed from which a vehicle can be down to `target` for the second in which `room` runs out."""
    offset = multiply_add(target, 1 / deceleration, 0.5)
    seconds = floor(sqrt(multiply_add(max(room, 0), 2 / deceleration, offset * offset)) - offset)
    spare = room - target - seconds * multiply_add(seconds + 1, 0.5 * deceleration, target)
    return multiply_add(seconds, deceleration, target) + max(spare, 0) / (seconds + 1)


@inline
def seconds_to_cover(distance: Vector, speed: Vector, top: Vector, acceleration: Vector) -> tuple[Vector, Vector]:
    """Accelerating up to `top`: the time that `distance` takes, and the speed at its end."""
    speed = min(speed, top)
    final = min(sqrt(speed * speed + 2 * acceleration * distance), top)
    speeding_up = (final - speed) / acceleration
    return speeding_up + (distance - 0.5 * (speed + final) * speeding_up) / top, final


@inline
def desired_speed(movements: Record, slot: Record, position: Vector, build: Build) -> Vector:
    """The limit where the vehicle's front is, as its driver takes it."""
    movement = load(slot.movement)
    crossing = position <= lookup(movements.exit_start, movement)
    limit = where(crossing, lookup(movements.crossing_speed, movement), lookup(movements.exit_speed, movement))
    limit = where(position <= lookup(movements.stop_line, movement), lookup(movements.approach_speed, movement), limit)
    return min(limit * load(slot.speed_factor), build.top_speed)


@inline
def passes_light(green: Vector, yellow: Vector, movement: Vector, to_line: Vector, braking: Vector) -> Mask:
    """Drivers go on green, and on yellow only if they cannot stop."""
    return to_line < where(has(yellow, movement), braking, where(has(green, movement), everywhere(FAR_AHEAD), 0))


@inline
def everywhere(value: float) -> Vector:
    return convert(value, f32)
