"""What observations, rewards and controllers may ask about a batch of junctions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.junction import Junction
from crosslight.junction.moment import CAR, Moment
from crosslight.junction.tables import MAX_LANES, green_lanes, lane_table
from crosslight.sim import sensors
from crosslight.sim.signal import lights
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import HALTING_SPEED, NOBODY, Outputs, State, per_env

PerEnv = NDArray[Any]  # [env]
PerLane = NDArray[Any]  # [env, lane]


class Traffic:
    """A live view. The first axis of every array is the env; lanes run north, east, south, west."""

    def __init__(
        self, junction: Junction, state: State, outputs: Outputs, threads: int, filming: Sequence[Any]
    ) -> None:
        self.filming = filming  # each env's backend, if these have cameras of their own
        self.threads = threads
        self.junction = junction
        self.state = state
        self.outputs = outputs
        self.num_envs = len(state.schedule)
        self.lanes = lane_table(state.tables)  # the geometry of each lane
        self.green_lanes = green_lanes(state.tables)  # [phase, lane]
        self._phases = state.tables[0]["phases"][: len(junction.phases), None]
        self._splits_lanes = (self.green_lanes & (self.lanes["movements"] & ~self._phases != 0)).any()
        self._always_serves = np.broadcast_to(self.green_lanes, (self.num_envs, *self.green_lanes.shape))

    def field(self, part: str, name: str) -> PerEnv:
        """One field of the state's clock, signal or ledger."""
        return per_env(self.state.blocks[part][name], self.num_envs)

    def _lane(self, name: str) -> PerLane:
        return per_env(self.state.lanes[name][:, : len(self.lanes)], self.num_envs)

    def _blank(self) -> PerLane:
        return np.empty((self.num_envs, len(self.lanes)), np.float32)

    # The clock and the signal

    @property
    def time(self) -> PerEnv:
        """Seconds since the episode began."""
        return self.field("clock", "now")

    @property
    def ended(self) -> PerEnv:
        return self.field("clock", "running") == 0

    @property
    def phase(self) -> PerEnv:
        """The phase that is green or about to be."""
        return self.field("signal", "phase")

    @property
    def green_seconds(self) -> PerEnv:
        """How long that phase has been green: 0 during yellow and all-red."""
        return self.field("signal", "age")

    @property
    def change_seconds(self) -> PerEnv:
        """How long until it is green."""
        return self.field("signal", "change")

    @property
    def lights(self) -> NDArray[np.int8]:
        """[env, movement] in the latest second: 0 red, 1 yellow, 2 green."""
        return lights(self.state)

    @property
    def action_mask(self) -> NDArray[np.int8]:
        """[env, phase]: the phases that the next decision can start or keep."""
        return self.outputs.action_mask

    # Roadside sensors, which are subject to the env's sensor noise unless `exact`

    def _count(self, near: float, far: float, below: float, exact: bool) -> PerLane:
        state, out = self.state._replace(seen=self.state.slots) if exact else self.state, self._blank()
        sensors.count_vehicles(state, near, far, below, out)
        return out

    def approaching(self, within: float = np.inf, *, halted: bool = False, exact: bool = False) -> PerLane:
        """Vehicles up to `within` metres before the stop line."""
        return self._count(0.0, float(within), HALTING_SPEED if halted else np.inf, exact)

    def leaving(self, *, halted: bool = False, exact: bool = False) -> PerLane:
        """Vehicles past the stop line."""
        return self._count(-np.inf, -1e-9, HALTING_SPEED if halted else np.inf, exact)

    def _survey(self) -> tuple[PerLane, PerLane, PerLane]:
        results = self._blank(), self._blank(), self._blank()
        sensors.survey(self.state, *results)
        return results

    def nearest(self) -> PerLane:
        """Metres from the stop line back to the first vehicle; infinite where there is none."""
        return self._survey()[0]

    def serves(self) -> NDArray[np.bool_]:
        """[env, phase, lane]: whether the phase would let the lane move; its first vehicle decides."""
        if not self._splits_lanes:
            return self._always_serves
        return (self._phases >> self._survey()[1].astype(int)[:, None] & 1 == 1) & self.green_lanes

    def longest_wait(self) -> PerLane:
        """The longest that a vehicle before the stop line has stood, in seconds."""
        return self._survey()[2]

    @property
    def entered(self) -> PerLane:
        """Vehicles that have passed the start of the lane in this episode. This count has no noise."""
        return self._lane("entered")

    # The truth, for rewards

    @property
    def delay(self) -> PerEnv:
        """Seconds lost by all vehicles during the latest decision."""
        return self.outputs.delay

    @property
    def delay_mean(self) -> PerEnv:
        """Seconds lost so far in the episode, per vehicle that has arrived."""
        return self.field("ledger", "delay") / np.maximum(self._lane("arrived").sum(axis=1), 1)

    @property
    def queue(self) -> PerEnv:
        """Vehicles that stand, on the road or in the backlog."""
        return self.field("ledger", "queue")

    @property
    def previous_queue(self) -> PerEnv:
        """The queue one decision earlier."""
        return self.field("ledger", "previous_queue")

    @property
    def backlog(self) -> PerLane:
        """Vehicles that have arrived and found no room to enter."""
        return self._lane("arrived") - self._lane("entered")

    def vehicles(self, field: str) -> NDArray[Any]:
        """[env, track, slot], foremost first; a slot is empty where `id` is -1.

        The first tracks are the lanes. On a junction with turns, the emulator's exit lanes follow them.

        The fields: id, movement, position, speed, length, desired_speed, delay, wait, stops.
        """
        return per_env(self.state.slots[field], self.num_envs)

    def moment(self, env: int) -> Moment:
        """One junction's latest second, for drawing."""
        block, column = divmod(env, WIDTH)
        slots = self.state.slots[block]
        there = slots["id"][..., column] != NOBODY
        cars = np.empty(there.sum(), CAR)
        for name in ("id", "position", "speed", "length", "wait"):
            cars[name] = slots[name][..., column][there]
        cars["lane"] = cars["id"] % MAX_LANES
        cars["turn"] = self.state.tables[0]["movements"]["turn"][slots["movement"][..., column][there]]
        return Moment(cars, self.lights[env], self.backlog[env])
