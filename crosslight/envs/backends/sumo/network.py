"""A junction as a SUMO network. Lengths, speeds and right of way come from the same description as the emulator's."""

import functools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from crosslight.envs.backends.markup import add
from crosslight.junction import Junction, Movement
from crosslight.junction.description import CORNER_RADIUS, FIXED_GREEN
from crosslight.junction.geometry import course, on_arm
from crosslight.junction.links import Link
from crosslight.junction.moment import GREEN, RED, YELLOW
from crosslight.junction.parts import LANE_WIDTH

CENTRE = "centre"
# Exit roads are this much longer than the arm, so that a vehicle can still be read in the second in which it ends.
OVERRUN = 70.0  # m
MAX_GREEN = 50  # s, for SUMO's adaptive programs; its own default

Stage = tuple[list[int], int, dict[str, int]]  # each movement's light; the phase that is or comes; SUMO's timings


def edges_of(movement: Movement) -> list[str]:
    return [f"{movement.approach}_in", f"{movement.exit}_out"]


def entry_lane(junction: Junction, link: Link) -> int:
    """SUMO counts from the kerb."""
    return len(junction.arm(link.movement.approach).lanes) - 1 - link.from_lane


def signal_state(junction: Junction, lights: list[int]) -> str:
    """A letter for each link. Lower case gives way to whoever with priority is coming."""
    by_movement = dict(zip(junction.movements, lights, strict=True))
    letters = {RED: "rr", YELLOW: "yy", GREEN: "Gg"}
    return "".join(
        letters[by_movement[each.movement]][bool(junction.yields_to[each.movement])] for each in junction.links
    )


def stages(junction: Junction) -> Iterator[Stage]:
    """The cycle, with its yellows and all-reds."""
    for phase, following in zip(junction.cycle, (*junction.cycle[1:], junction.cycle[0]), strict=True):
        now, then = (junction.phases[each].movements for each in (phase, following))
        adaptive = {"minDur": junction.min_green, "maxDur": max(MAX_GREEN, junction.min_green)}
        for ending, seconds in (
            (GREEN, max(FIXED_GREEN, junction.min_green)),
            (YELLOW, junction.yellow),
            (RED, junction.all_red),
        ):
            lights = [RED if each not in now else GREEN if each in then else ending for each in junction.movements]
            if seconds:
                yield (
                    lights,
                    phase if ending == GREEN else following,
                    {"duration": seconds} | (adaptive if ending == GREEN else {}),
                )


def _roads(junction: Junction) -> tuple[Element, Element]:
    nodes, edges = Element("nodes"), Element("edges")
    add(nodes, "node", id=CENTRE, x=0, y=0, type="traffic_light", radius=CORNER_RADIUS)
    for arm in junction.arms:
        for way, lanes, length in (("in", len(arm.lanes), arm.length), ("out", arm.exit_lanes, arm.length + OVERRUN)):
            if lanes:
                name = f"{arm.name}_{way}"
                far, near = (on_arm(junction, arm.name, at, 0) for at in (junction.setback(arm.name) + length, 0))
                add(nodes, "node", id=name, x=far[0], y=-far[1])
                order = 1 if way == "in" else -1
                start, end = (name, CENTRE)[::order]
                road = {"numLanes": lanes, "speed": arm.speed, "length": length, "width": LANE_WIDTH}
                shape = " ".join(f"{x},{-y}" for x, y in (far, near)[::order])
                edge = add(edges, "edge", id=name, from_=start, to=end, shape=shape, **road)
                for index in range(lanes):  # as in the emulator, nobody changes lane
                    add(edge, "lane", index=index, changeLeft="emergency", changeRight="emergency")
    return nodes, edges


def _crossings(junction: Junction, program: str) -> tuple[Element, Element]:
    connections, signals = Element("connections"), Element("tlLogics")
    logic = add(signals, "tlLogic", id=CENTRE, type=program, programID=0, offset=0)
    for lights, _, timings in stages(junction):
        add(logic, "phase", state=signal_state(junction, lights), **timings)
    for index, link in enumerate(junction.links):
        way, (start, end) = course(junction, link.movement), edges_of(link.movement)
        to_lane = junction.arm(link.movement.exit).exit_lanes - 1 - link.to_lane
        ends = {"from": start, "to": end, "fromLane": entry_lane(junction, link), "toLane": to_lane}
        box = {"length": round(way.exit_start - way.stop_line, 2), "speed": way.crossing_speed}
        # With a view of the whole arm, those who yield slow down only when somebody is coming.
        add(connections, "connection", **ends, **box, contPos=way.hold - way.stop_line, visibility=way.stop_line)
        add(signals, "connection", **ends, tl=CENTRE, linkIndex=index)
    for minor, majors in junction.yields_to.items():
        for major in sorted(majors):
            add(
                connections, "prohibition", prohibitor="->".join(edges_of(major)), prohibited="->".join(edges_of(minor))
            )
    return connections, signals


@functools.lru_cache(maxsize=16)
def network_xml(junction: Junction, program: str = "static") -> bytes:
    """Built by SUMO's netconvert."""
    import sumo

    with tempfile.TemporaryDirectory() as folder:
        command = [str(Path(sumo.SUMO_HOME, "bin", "netconvert")), "--no-turnarounds", "--output-file", "net.xml"]
        command += ["--xml-validation", "never", "--lefthand", str(junction.driving_side == "left").lower()]
        parts = (*_roads(junction), *_crossings(junction, program))
        for option, root in zip(("node", "edge", "connection", "tllogic"), parts, strict=True):
            Path(folder, f"{option}.xml").write_bytes(tostring(root))
            command += [f"--{option}-files", f"{option}.xml"]
        environment = os.environ | {"SUMO_HOME": sumo.SUMO_HOME}
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        if result.returncode:
            raise OSError(f"SUMO's netconvert could not build {junction.name}: {result.stderr.strip()}")
        return Path(folder, "net.xml").read_bytes()
