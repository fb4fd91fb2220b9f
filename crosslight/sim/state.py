"""The state of a batch of junctions, as plain arrays.

Envs are grouped in blocks of `WIDTH`, and every field of a record is a vector with one column per env.
A rule therefore moves a whole block at once, and the block stays in the cache for a whole decision.
Irregular events (a vehicle enters, the phase changes) are gathered into a mask and handled column by column.
"""

import math
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosslight.compiled import Record, inline
from crosslight.errors import InputError, require_memory
from crosslight.junction import Driver, Junction
from crosslight.junction.tables import MAX_MOVEMENTS, compile_tables
from crosslight.sim.simd import WIDTH, Mask, Vector, largest, load, store, where

NOBODY = -1  # the id in an empty slot
NEVER = 2**31 - 1  # s
FAR_AHEAD = 1e6  # m
HALTING_SPEED = 0.1  # m/s; anything slower is standing
SCRATCH = "planned"  # a field of this name means nothing between seconds, and is not stored


def _vectors(**kinds: Any) -> np.dtype[np.void]:
    dtypes = {name: np.dtype(kind) for name, kind in kinds.items()}
    return np.dtype([(name, dtype.base, (*dtype.shape, WIDTH)) for name, dtype in dtypes.items()])


# One place in a lane's queue. Slot 0 is the foremost vehicle.
SLOT = _vectors(
    id="i4",
    movement="i4",
    position="f4",  # of the front bumper, m from the start of the lane
    speed="f4",  # m/s
    length="f4",  # m
    desired_speed="f4",  # m/s
    delay="f4",  # s so far, backlog included
    wait="i4",  # s spent standing so far, backlog included
    stops="i4",
    kind="i4",
    speed_factor="f4",  # on every speed limit
    held="i4",  # whether it gives way in the current second
    planned="f4",  # m/s in the current second, before dawdling
)
# A track; see junction.tables. Nobody arrives on an exit lane.
LANE = _vectors(
    count="i4",  # vehicles on the road
    scheduled="i4",  # vehicles drawn so far, some still in the future
    arrived="i4",  # of those, the ones whose time has come
    entered="i4",  # of those, the ones that got onto the road; the rest are the backlog
    next_arrival="i4",  # s
    last_rear="f4",  # of the last vehicle, m from the start of the track
    last_stops_at="f4",  # where that rear would have stopped, had it braked a second ago
    last_speed="f4",
    last_deceleration="f4",
    planned="f4",  # m/s at which the backlog's first vehicle enters in the current second
)
CLOCK = _vectors(
    now="i4",  # s since the episode began
    horizon="i4",  # no arrivals from here on
    deadline="i4",  # the episode ends here even if vehicles remain
    drawn="i4",  # arrivals have been scheduled up to here
    running="i4",  # 0 once the episode has ended, which freezes the env
    driver_key="i4",
    sensor_key="i4",
)
SIGNAL = _vectors(
    request="i4",  # the phase that the controller wants
    phase="i4",  # the phase that is green or about to be
    age="i4",  # s for which it has been green
    change="i4",  # s until it is green
    target="i4",  # movements of `phase`
    previous="i4",  # movements of the phase before
    green="i4",  # the lights of the latest second
    yellow="i4",
    waiting="i4",  # movements with a vehicle standing before the stop line
    waited=("i4", (MAX_MOVEMENTS,)),  # s since each movement began to wait for green
    switches="i4",
)
LEDGER = _vectors(
    delay="f8",  # s, over all vehicles, in the episode
    step_delay="f8",  # in the latest decision
    vehicle_seconds="i8",
    second_delay="f4",  # in the latest second
    queue="i4",  # vehicles standing or in the backlog
    previous_queue="i4",  # at the decision before
    present="i4",  # vehicles that have arrived and not gone
    served="i4",
    served_in_time="i4",  # before the horizon
    removed="i4",  # lost by a backend
    gone_stops="i4",  # over served and removed vehicles
    gone_wait_max="i4",
)
BLOCK = np.dtype([("ledger", LEDGER), ("clock", CLOCK), ("signal", SIGNAL)])
ARRIVAL = np.dtype([("time", "i4"), ("movement", "u1"), ("kind", "u1"), ("haste", "i2")])  # see junction.arrivals
OUTCOME = np.dtype([("left", "i4"), ("served", "i4"), ("delay", "f4"), ("wait", "i4"), ("stops", "i4")])
# A column for each kind of vehicle. `varied` is set once any vehicle differs from the first kind.
KINDS = np.dtype([*((field.name, "f4", (WIDTH,)) for field in fields(Driver)), ("count", "i4"), ("varied", "i4")])
SETTINGS = np.dtype(
    [
        ("interval", "i4"),  # s between decisions
        ("reading", "i4"),  # which built-in observation a decision ends with; see `sensors`
        ("missed", "f4"),  # chance that a reading misses a vehicle
        ("false", "f4"),  # chance that a reading finds a vehicle that is not there, per lane
    ]
)


class State(NamedTuple):
    tables: NDArray[np.void]  # one junction.tables.TABLES
    settings: NDArray[np.void]  # one SETTINGS
    kinds: NDArray[np.void]  # one KINDS
    blocks: NDArray[np.void]  # BLOCK [block]
    lanes: NDArray[np.void]  # LANE [block, track]
    slots: NDArray[np.void]  # SLOT [block, track, slot]
    seen: NDArray[np.void]  # the slots as sensors report them; the same array where there is no noise
    schedule: NDArray[np.void]  # ARRIVAL [env, lane, ring]; the ring's size is a power of two
    outcomes: NDArray[np.void]  # OUTCOME [env, lane, vehicle]; without vehicles unless trips are kept


class Outputs(NamedTuple):
    """What a decision fills in."""

    reading: NDArray[np.float32]  # [env, feature]
    delay: NDArray[np.float64]  # [env]: s lost during the decision
    action_mask: NDArray[np.int8]  # [env, phase]


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """Records that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def kind_number(kinds: NDArray[np.void], driver: Driver) -> int:
    """The driver's column, which is filled in if there is none yet."""
    record, values = kinds[0], asdict(driver)
    known = np.all([record[name] == np.float32(value) for name, value in values.items()], axis=0)[: record["count"]]
    if known.any():
        return int(known.argmax())
    if len(known) == WIDTH:
        raise InputError(f"the demands have more than {WIDTH - 1} kinds of vehicle")
    for name, value in values.items():
        record[name][len(known) :] = value
    record["count"] += 1
    return len(known)


def allocate(junction: Junction, settings: NDArray[np.void], num_envs: int, keep_trips: bool) -> State:
    """Empty junctions, with no episode running."""
    tables, kinds = compile_tables(junction), np.zeros(1, KINDS)
    kind_number(kinds, junction.driver)
    lanes, tracks = tables[0]["lane_count"], tables[0]["track_count"]
    block_count = -(-num_envs // WIDTH)
    slots = aligned_zeros((block_count, tracks, 0), SLOT)
    state = State(
        tables,
        settings,
        kinds,
        aligned_zeros((block_count,), BLOCK),
        aligned_zeros((block_count, tracks), LANE),
        slots,
        slots,
        np.zeros((num_envs, lanes, 1), ARRIVAL),
        np.zeros((num_envs, lanes, int(keep_trips)), OUTCOME),
    )
    state.lanes["next_arrival"] = NEVER
    return with_slots(state)


def with_slots(state: State, count: int | None = None) -> State:
    """With `count` slots on each track; by default, enough for the smallest kind of vehicle known so far."""
    if count is None:  # a jam, a vehicle at either end, and a spare that holds a false detection
        spacing = (state.kinds[0]["length"] + state.kinds[0]["gap"]).min()
        count = int(state.tables[0]["movements"]["end"].max() / spacing) + 4
    *outer, had = state.slots.shape
    if count == had:
        return state
    require_memory(f"{len(state.schedule):,} envs", 2 * math.prod(outer) * count * SLOT.itemsize, "use fewer")
    slots = aligned_zeros((*outer, count), SLOT)
    slots["id"], slots["speed_factor"] = NOBODY, 1
    slots[:, :, :had] = state.slots[:, :, :count]
    if state.settings[0]["missed"] == state.settings[0]["false"] == 0:
        return state._replace(slots=slots, seen=slots)
    seen = aligned_zeros(slots.shape, SLOT)
    seen[:, :, :had] = state.seen[:, :, :count]
    return state._replace(slots=slots, seen=seen)


def per_env(field: NDArray[Any], num_envs: int) -> NDArray[Any]:
    """A copy of a field [block, ..., column] as [env, ...]."""
    if field.ndim == 2:
        return field.flatten()[:num_envs]
    columns_second = field[..., :num_envs].transpose(0, -1, *range(1, field.ndim - 1))
    return columns_second.copy().reshape(-1, *field.shape[1:-1])[:num_envs]


@inline
def columns(state: State, block_index: int) -> int:
    """How many of a block's columns hold an env. The others never run."""
    return min(WIDTH, len(state.schedule) - block_index * WIDTH)


@inline
def add(field: NDArray[Any], amount: Vector) -> None:
    store(field, load(field) + amount)


@inline
def update(field: NDArray[Any], chosen: Mask, value: Vector) -> None:
    store(field, where(chosen, value, load(field)))


@inline
def has(movements: Vector, movement: Vector) -> Mask:
    """Whether a set of movements holds `movement`. It works on scalars too."""
    return (movements >> movement) & 1 != 0


@inline
def deepest_slot(lane: Record) -> int:
    """How many slots of this lane the block's fullest env uses."""
    return largest(load(lane.count)) & 0xFFFF  # tells the compiler that it is not negative


@inline
def copy_vehicles(source: Record, target: Record, chosen: Mask, varied: bool) -> None:
    """Unless vehicles are `varied`, the target must have held one from the same lane before."""
    update(target.id, chosen, load(source.id))
    update(target.position, chosen, load(source.position))
    update(target.speed, chosen, load(source.speed))
    update(target.delay, chosen, load(source.delay))
    update(target.wait, chosen, load(source.wait))
    update(target.stops, chosen, load(source.stops))
    if varied:
        update(target.movement, chosen, load(source.movement))
        update(target.length, chosen, load(source.length))
        update(target.desired_speed, chosen, load(source.desired_speed))
        update(target.kind, chosen, load(source.kind))
        update(target.speed_factor, chosen, load(source.speed_factor))


@inline
def close_gap(state: State, block_index: int, track_index: int, place: int, going: Mask, varied: bool) -> None:
    """Take the vehicles in slot `place` off a track, and move up those behind."""
    track, slots = state.lanes[block_index, track_index], state.slots[block_index, track_index]
    for ahead in range(place, deepest_slot(track)):
        copy_vehicles(slots[ahead + 1], slots[ahead], going, varied)
    store(track.count, load(track.count) - going)
