"""Writes an episode of an evaluation as files that sumo and sumo-gui open."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from crosslight import writing
from crosslight.envs.backends.markup import add
from crosslight.envs.backends.sumo import check_program, require_sumo
from crosslight.envs.backends.sumo.backend import BASE_TYPE, EMERGENCY, OPTIONS, routes_xml
from crosslight.envs.backends.sumo.network import entry_lane, network_xml
from crosslight.envs.batch import MAX_INTERVAL, Batch
from crosslight.envs.metrics import trips
from crosslight.experiments.seeds import episode_seed
from crosslight.generators import make_demand

NETWORK, ROUTES, CONFIG = FILES = ("junction.net.xml", "vehicles.rou.xml", "junction.sumocfg")
_ATTRIBUTES = {
    "accel": "acceleration",
    "decel": "deceleration",
    "length": "length",
    "minGap": "gap",
    "tau": "tau",
    "sigma": "sigma",
    "maxSpeed": "top_speed",
}


def _text(root: Element) -> str:
    indent(root)
    return tostring(root, "unicode") + "\n"


def _vehicles(batch: Batch) -> Element:
    """Everybody who arrives in the batch's episode, which is played to find out."""
    while not batch.advance(np.zeros(1, np.int64)):
        pass
    junction, kinds, routes = batch.junction, batch.traffic.state.kinds[0], routes_xml(batch.junction)
    for kind in range(kinds["count"]):
        build = {attribute: kinds[name][kind] for attribute, name in _ATTRIBUTES.items()}
        add(routes, "vType", **BASE_TYPE | {"id": f"kind{kind}"}, **build, emergencyDecel=EMERGENCY * build["decel"])
    lanes = {link.lane: entry_lane(junction, link) for link in junction.links}
    log = trips(batch.traffic.state, 0)
    for number, trip in enumerate(log[log["arrival"].argsort(kind="stable")]):
        movement = junction.movements[trip["movement"]]
        start = {"depart": trip["arrival"], "departLane": lanes[trip["lane"]], "departPos": 0, "departSpeed": "max"}
        build = {"type": f"kind{trip['kind']}", "speedFactor": trip["speed_factor"]}
        end = junction.arm(movement.exit).length
        add(routes, "vehicle", id=number, route="_".join(movement), **build, **start, arrivalPos=end)
    return routes


def export_sumo(
    folder: str | Path, *, program: str = "static", episode: int = 0, seed: int = 0, overwrite: bool = False, **env: Any
) -> Path:
    """`env` takes the keywords `junction`, `demand` and `episode_seconds`. Returns the path of the .sumocfg."""
    require_sumo()
    check_program(program)
    folder = Path(folder)
    writing.require_free(folder, FILES, overwrite)
    demand = make_demand(env.pop("demand", "uniform")).held_out()
    batch = Batch(1, demand=demand, decision_interval=MAX_INTERVAL, keep_trips=True, **env)
    batch.reset([episode_seed(seed, episode)])
    config = Element("configuration")
    for option, value in ({"net-file": NETWORK, "route-files": ROUTES} | OPTIONS | {"delay": 100}).items():
        add(config, option, value=value)
    texts = network_xml(batch.junction, program).decode(), _text(_vehicles(batch)), _text(config)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(FILES, texts, strict=True):
        writing.write_text(folder / name, text)
    return folder / CONFIG
