"""An episode's results. Every vehicle that arrived counts, whether or not it got through."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosslight.envs.traffic import Traffic
from crosslight.junction.arrivals import HASTE_STEPS
from crosslight.junction.tables import MAX_LANES
from crosslight.sim.simd import WIDTH
from crosslight.sim.state import NOBODY, State, per_env
from crosslight.units import HOUR

TRIP = np.dtype(
    [
        ("lane", "i4"),
        ("movement", "i4"),
        ("arrival", "i4"),  # s
        ("kind", "i4"),
        ("speed_factor", "f4"),
        ("served", "?"),
        ("travel_time", "i4"),  # s; like the rest, so far if the vehicle was not served
        ("delay", "f4"),  # s
        ("wait", "i4"),  # s
        ("stops", "i4"),
    ]
)


def _longest_backlog_wait(traffic: Traffic) -> NDArray[np.int32]:
    schedule = traffic.state.schedule["time"]
    first = np.take_along_axis(schedule, (traffic.entered % schedule.shape[2])[..., None], axis=2)[..., 0]
    return np.where(traffic.backlog > 0, traffic.time[:, None] - first, 0).max(axis=1)


def episode_metrics(traffic: Traffic) -> dict[str, NDArray[Any]]:
    """Each env's episode so far. A mean over no vehicles is 0."""
    state, field = traffic.state, traffic.field

    def on_road(name: str) -> NDArray[Any]:
        return np.where(state.slots["id"] != NOBODY, state.slots[name], 0)

    unfinished = field("ledger", "present") + field("ledger", "removed")
    vehicles = field("ledger", "served") + unfinished
    divisor = np.maximum(vehicles, 1)
    stops = field("ledger", "gone_stops") + per_env(on_road("stops").sum(axis=(1, 2)), traffic.num_envs)
    road_wait = per_env(on_road("wait").max(axis=(1, 2)), traffic.num_envs)
    demand_seconds = np.maximum(np.minimum(traffic.time, field("clock", "horizon")), 1)
    return {
        "vehicles": vehicles,
        "unfinished": unfinished,
        "removed": field("ledger", "removed"),
        "delay_mean": traffic.delay_mean,
        "travel_time_mean": field("ledger", "vehicle_seconds") / divisor,
        "wait_max": np.max([field("ledger", "gone_wait_max"), road_wait, _longest_backlog_wait(traffic)], axis=0),
        "stops_mean": stops / divisor,
        "throughput": field("ledger", "served_in_time") * float(HOUR) / demand_seconds,
        "switches": field("signal", "switches"),
    }


def trips(state: State, env: int) -> NDArray[np.void]:
    """A `TRIP` for each vehicle of an env that keeps trips, lane by lane in order of arrival."""
    block, column = divmod(env, WIDTH)
    now = state.blocks["clock"]["now"][block, column]
    on_road, parts = state.slots[block][state.slots["id"][block, ..., column] != NOBODY], []
    for lane_index, lane in enumerate(state.lanes[block, : state.schedule.shape[1]]):
        arrived, entered = lane["arrived"][column], lane["entered"][column]
        arrivals, outcomes = (state.schedule[env, lane_index, :arrived], state.outcomes[env, lane_index, :arrived])
        part = np.zeros(arrived, TRIP)
        part["lane"], part["movement"], part["arrival"] = lane_index, arrivals["movement"], arrivals["time"]
        part["kind"], part["speed_factor"] = arrivals["kind"], 1 + arrivals["haste"] / HASTE_STEPS
        part["served"], part["travel_time"] = outcomes["served"], outcomes["left"] - arrivals["time"]
        slots = on_road[on_road["id"][:, column] % MAX_LANES == lane_index]
        driving, queuing = slots["id"][:, column] // MAX_LANES, np.arange(entered, arrived)
        remaining = np.concatenate([driving, queuing])
        part["served"][remaining] = False
        part["travel_time"][remaining] = now - arrivals["time"][remaining]
        for name in ("delay", "wait", "stops"):
            part[name] = outcomes[name]
            part[name][driving] = slots[name][:, column]
            part[name][queuing] = 0 if name == "stops" else now - arrivals["time"][queuing]
        parts.append(part)
    return np.concatenate(parts)
