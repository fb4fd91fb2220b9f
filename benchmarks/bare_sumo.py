"""The peer: the reference junction in SUMO, driven through libsumo with nothing on top.

It builds its own network, so that it also checks Crosslight's idea of the junction.
"""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import libsumo
import sumo

from crosslight.junction import APPROACHES, CROSS, Movement

DIRECTIONS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}


def build_network(folder: Path, green: int = 30) -> None:
    """`cross` under a fixed plan."""
    nodes = ['<node id="centre" x="0" y="0" type="traffic_light"/>']
    edges, links = [], []
    for arm in CROSS.arms:
        x, y = (unit * (arm.length + CROSS.setback(arm.name)) for unit in DIRECTIONS[arm.name])
        road = f'speed="{arm.speed}" length="{arm.length}"'
        nodes.append(f'<node id="{arm.name}" x="{x}" y="{y}"/>')
        edges.append(f'<edge id="{arm.name}_in" from="{arm.name}" to="centre" {road}/>')
        edges.append(f'<edge id="{arm.name}_out" from="centre" to="{arm.name}" {road}/>')
        links.append(f'<connection from="{arm.name}_in" to="{Movement(arm.name).exit}_out"/>')
    stages = [
        f'<phase duration="{seconds}" state="{lights}"/>'
        for go in ("GrGr", "rGrG")
        for seconds, lights in ((green, go), (CROSS.yellow, go.replace("G", "y")), (CROSS.all_red, "rrrr"))
    ]
    plan = ['<tlLogic id="centre" type="static" programID="0" offset="0">', *stages, "</tlLogic>"]
    command = [Path(sumo.SUMO_HOME, "bin", "netconvert"), "--no-turnarounds", "--junctions.corner-detail", "0"]
    for option, root, lines in (
        ("-n", "nodes", nodes),
        ("-e", "edges", edges),
        ("-x", "connections", links),
        ("-i", "tlLogics", plan),
    ):
        path = folder / f"{root}.xml"
        path.write_text(f"<{root}>{''.join(lines)}</{root}>")
        command += [option, path]
    subprocess.run([*command, "-o", folder / "cross.net.xml"], check=True, capture_output=True)


def write_vehicles(folder: Path, times, approaches, sigma: float = 0.5) -> None:
    lines = [f'<vType id="car" sigma="{sigma}" speedDev="0"/>']
    lines += [f'<route id="{name}" edges="{name}_in {Movement(name).exit}_out"/>' for name in APPROACHES]
    lines += [
        f'<vehicle id="{number}" type="car" route="{APPROACHES[approach]}" depart="{time}" '
        'departPos="0" departSpeed="max"/>'
        for number, (time, approach) in enumerate(sorted(zip(times, approaches, strict=True)))
    ]
    (folder / "cross.rou.xml").write_text(f"<routes>{''.join(lines)}</routes>")


def start(folder: Path, *options: str) -> None:
    files = ["-n", str(folder / "cross.net.xml"), "-r", str(folder / "cross.rou.xml")]
    libsumo.start(["sumo", *files, "--no-step-log", "--no-warnings", "--time-to-teleport", "-1", *options])


def read_counts_every(interval: int, seconds: int) -> None:
    """Run a started simulation as an agent's loop would."""
    lanes = [f"{name}_in_0" for name in APPROACHES]
    for now in range(interval, seconds + 1, interval):
        libsumo.simulationStep(now)
        for lane in lanes:
            libsumo.lane.getLastStepVehicleNumber(lane)


def trip_delays(folder: Path) -> list[float]:
    """SUMO's own `timeLoss + departDelay` of every vehicle."""
    trips = folder / "trips.xml"
    start(folder, "--tripinfo-output", str(trips))
    while libsumo.simulation.getMinExpectedNumber():
        libsumo.simulationStep()
    libsumo.close()
    return [
        float(trip.get("timeLoss")) + float(trip.get("departDelay"))
        for trip in ElementTree.parse(trips).iter("tripinfo")
    ]
