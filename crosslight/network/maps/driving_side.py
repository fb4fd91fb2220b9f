"""Which side traffic keeps to. Maps do not say, but their roundabouts and dual carriageways show it."""

import numpy as np
from scipy.spatial import KDTree

from crosslight.lines import turn_between
from crosslight.network.geometry import heading, sampled
from crosslight.network.roads import Network

MEDIAN = (4.0, 30.0)  # m between the two carriageways of one road
SPACING = 20.0  # m
ENOUGH, CLEAR = 20, 0.8  # signs, and the share of them that must agree
LEFT_HAND: dict[
    str, list[tuple[float, ...]]
] = {  # west, south, east, north: rough, and drawn to leave out neighbours that keep right
    "Britain and Ireland": [(-11, 49.8, 0.9, 61), (0.9, 50.95, 1.5, 53), (1.5, 51.8, 2, 53)],
    "Japan": [(129.6, 30, 142, 41.6), (139.5, 41.6, 146, 45.6), (127, 25.5, 130, 29)],
    "Australia or New Zealand": [(112, -48, 156, -10), (166, -48, 179, -34)],
    "South Asia": [(68, 5, 92.3, 27.5), (70, 27.5, 78.5, 33.8), (66.5, 24, 70, 28), (78.5, 27.5, 86, 28.3)],
    "South-East Asia": [(95, -11, 119, 6.5), (99, 6.5, 102, 17.4), (113.85, 22.15, 114.45, 22.5)],
    "southern or eastern Africa": [(14, -35, 41, -18), (31, -18, 41, 3)],
    "Malta or Cyprus": [(14.1, 35.7, 14.6, 36.1), (32.2, 34.5, 34.6, 35.7)],
}


def _signs(network: Network) -> np.ndarray:
    """True for each sign of keeping left: a roundabout that bends right, or the opposite carriageway on the right."""
    points, bearings, owners = sampled(network.lines, SPACING)
    circling = network["roundabout"][owners[1:]] & (np.diff(owners) == 0)
    bends = turn_between(bearings[:-1], bearings[1:])[circling]
    ends = network["start"] * len(network.nodes) + network["end"]
    oneway = ~np.isin(network["end"] * len(network.nodes) + network["start"], ends) & (network["name"] != "")
    chosen = (oneway & ~network["roundabout"])[owners]
    points, bearings, names = points[chosen], bearings[chosen], network["name"][owners[chosen]]
    one, other = KDTree(points).query_pairs(MEDIAN[1], output_type="ndarray").T
    apart = points[other] - points[one]
    side = turn_between(bearings[one], heading(apart))
    opposite = (names[one] == names[other]) & (np.abs(turn_between(bearings[one], bearings[other])) > 165)
    abreast = opposite & (np.abs(np.abs(side) - 90) < 45) & (np.hypot(*apart.T) > MEDIAN[0])
    return np.r_[bends[np.abs(bends) > 3] > 0, side[abreast] > 0]


def find_driving_side(network: Network) -> tuple[str, str]:
    """The side, and how it is known."""
    if network.has_coordinates:
        signs = _signs(network)
        if len(signs) >= ENOUGH and max(signs.mean(), 1 - signs.mean()) >= CLEAR:
            return "left" if signs.mean() > 0.5 else "right", "as its roundabouts and dual carriageways show"
        for region, boxes in LEFT_HAND.items():
            if any(
                west <= network.plane.lon <= east and south <= network.plane.lat <= north
                for west, south, east, north in boxes
            ):
                return "left", f"because the map lies in {region}"
    return "right", "as in most countries; nothing on the map shows it, and --driving-side sets it"
