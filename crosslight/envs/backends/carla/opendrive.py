"""A junction as an OpenDRIVE map, from the same geometry as the emulator's.

Each direction of an arm is a one-way road, so traffic can keep to either side. OpenDRIVE's y points north.
"""

import math
from xml.etree.ElementTree import Element, tostring

import numpy as np
from numpy.typing import NDArray

from crosslight.envs.backends.markup import add
from crosslight.junction import APPROACHES, Arm, Junction
from crosslight.junction.geometry import crossing, on_arm, outward
from crosslight.junction.links import Link
from crosslight.junction.parts import LANE_WIDTH

JUNCTION_ID = 100
FIRST_CONNECTOR, FIRST_SIGNAL = 101, 900
LEAD_IN = 30.0  # m before the start of an approach, for the body of a vehicle whose front is there
# The Traffic Manager looks up to 4 s ahead, and gives up on a vehicle once it sees the road end.
OVERRUN_SECONDS, OVERRUN = 5, 30.0
TRAFFIC_LIGHT = "1000001"
HANDLE = 0.5523  # of a Bézier curve that follows a quarter of an ellipse

Point = NDArray[np.float64]
NORTH_UP = np.array([1, -1])


def _road_id(arm: str, incoming: bool) -> int:
    return 1 + 2 * APPROACHES.index(arm) + (not incoming)


def _lane_id(junction: Junction, from_middle: int, lanes: int) -> int:
    """Lanes count down from -1, from left to right."""
    return -1 - (from_middle if junction.driving_side == "right" else lanes - 1 - from_middle)


def _road(root: Element, number: int, start: Point, heading: Point, length: float, junction: int) -> Element:
    road = add(root, "road", name=f"road {number}", id=number, length=length, junction=junction)
    add(road, "link")
    (x, y), (east, north) = start * NORTH_UP, heading * NORTH_UP
    add(add(road, "planView"), "geometry", s=0, x=x, y=y, hdg=math.atan2(north, east), length=length)
    add(add(road, "elevationProfile"), "elevation", s=0, a=0, b=0, c=0, d=0)
    return road


def _lanes(road: Element, count: int, offset: float, mark: str) -> list[Element]:
    """Their left edge lies `offset` to the left of the road's line."""
    lanes = add(road, "lanes")
    add(lanes, "laneOffset", s=0, a=offset, b=0, c=0, d=0)
    section = add(lanes, "laneSection", s=0)
    centre, right = add(add(section, "center"), "lane", id=0, type="none", level="false"), add(section, "right")
    driving = [add(right, "lane", id=-1 - index, type="driving", level="false") for index in range(count)]
    for lane in driving:
        add(lane, "link")
        add(lane, "width", sOffset=0, a=LANE_WIDTH, b=0, c=0, d=0)
    for lane in (centre, *driving):
        add(lane, "roadMark", sOffset=0, type=mark, color="white", width=0.15, laneChange="none")
    return driving


def _arm_road(root: Element, junction: Junction, arm: Arm, incoming: bool) -> None:
    count, near = len(arm.lanes) if incoming else arm.exit_lanes, junction.setback(arm.name)
    length = arm.length + (LEAD_IN if incoming else OVERRUN + OVERRUN_SECONDS * arm.speed)
    start, heading = on_arm(junction, arm.name, near + length * incoming, 0), outward(arm.name) * (1 - 2 * incoming)
    road = _road(root, _road_id(arm.name, incoming), start, heading, length, -1)
    add(road[0], "successor" if incoming else "predecessor", elementType="junction", elementId=JUNCTION_ID)
    add(road[1][0], "line")
    width, keeps_left = count * LANE_WIDTH, junction.driving_side == "left"
    _lanes(road, count, width * keeps_left, "solid")
    if incoming:  # at the road's very end, CARLA would find no lane for the light, and cars would ignore it
        place = {"s": length - 0.01, "t": (width + 1.5) * (1 if keeps_left else -1), "zOffset": 0, "hOffset": 0}
        kind = {"dynamic": "yes", "orientation": "+", "country": "OpenDRIVE", "type": TRAFFIC_LIGHT, "subtype": -1}
        number = FIRST_SIGNAL + APPROACHES.index(arm.name)
        signal = add(add(road, "signals"), "signal", id=number, name=arm.name, **place, **kind)
        add(signal, "validity", fromLane=-count, toLane=-1)


def _connector(root: Element, box: Element, junction: Junction, link: Link, number: int) -> None:
    """A cubic Bézier curve along the middle of its one lane."""
    approach, leaving = junction.arm(link.movement.approach), junction.arm(link.movement.exit)
    points, heading = crossing(junction, link), -outward(approach.name)
    frame = np.array([heading, [heading[1], -heading[0]]])  # ahead, and to the left
    end, exit_heading = frame @ (points[-1] - points[0]), frame @ outward(leaving.name)
    handle = 1 / 3 if link.movement.turn == "through" else HANDLE
    first, second = handle * end * (1, 0), end - handle * (end @ exit_heading) * exit_heading
    cubic = np.array([(0, 0), 3 * first, 3 * second - 6 * first, end + 3 * first - 3 * second])
    curve = np.polynomial.polynomial.polyval(np.linspace(0, 1, 200), cubic)
    road = _road(root, number, points[0], heading, np.hypot(*np.diff(curve)).sum(), JUNCTION_ID)
    terms = {f"{term}{axis}": cubic[row, column] for row, term in enumerate("abcd") for column, axis in enumerate("UV")}
    add(road[1][0], "paramPoly3", **terms, pRange="normalized")

    source, target = _road_id(approach.name, True), _road_id(leaving.name, False)
    from_lane = _lane_id(junction, link.from_lane, len(approach.lanes))
    (lane,) = _lanes(road, 1, LANE_WIDTH / 2, "none")
    add(road[0], "predecessor", elementType="road", elementId=source, contactPoint="end")
    add(road[0], "successor", elementType="road", elementId=target, contactPoint="start")
    add(lane[0], "predecessor", id=from_lane)
    add(lane[0], "successor", id=_lane_id(junction, link.to_lane, leaving.exit_lanes))
    connection = add(box, "connection", id=number, incomingRoad=source, connectingRoad=number, contactPoint="start")
    add(connection, "laneLink", from_=from_lane, to=-1)


def opendrive(junction: Junction) -> str:
    root, box = Element("OpenDRIVE"), Element("junction", id=str(JUNCTION_ID), name="crosslight")
    add(add(root, "header", revMajor=1, revMinor=4), "geoReference").text = "+lat_0=0 +lon_0=0"
    for arm in junction.arms:
        for incoming, lanes in ((True, len(arm.lanes)), (False, arm.exit_lanes)):
            if lanes:
                _arm_road(root, junction, arm, incoming)
    for number, link in enumerate(junction.links, FIRST_CONNECTOR):
        _connector(root, box, junction, link, number)
    for number, signal in enumerate(root.findall(".//signal")):  # unless the junction names it, a light stays red
        controller = add(root, "controller", id=number + 1, name=signal.get("name"), sequence=number)
        add(controller, "control", signalId=signal.get("id"), type="")
        add(box, "controller", id=number + 1, type=0, sequence=number)
    root.append(box)
    return tostring(root, "unicode")
