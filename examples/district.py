"""A made-up district in the Atlantic, as OpenStreetMap would have it: `python -m examples.district` writes it."""

import itertools
import math
from pathlib import Path
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from crosslight.envs.backends.markup import add

LON, LAT, METRES_PER_DEGREE = -30.0, 45.0, 111_195
BLOCK = 220  # m
AVENUES = {0: ("Mill Avenue", "secondary", 2), 2: ("Quay Lane", "tertiary", 2)}  # by column: name, type, lanes
STREETS = {0: ("High Street", "primary", 4), -2: ("Orchard Road", "tertiary", 2)}  # by row


def degrees(east, north):
    return LON + east / METRES_PER_DEGREE / math.cos(math.radians(LAT)), LAT + north / METRES_PER_DEGREE


class Map:
    """Nodes are made where ways need them, and numbered in that order."""

    def __init__(self):
        self.nodes, self.node_tags, self.ways = {}, {}, []

    def node(self, place, **tags):
        number = self.nodes.setdefault(tuple(np.round(place, 1)), len(self.nodes) + 1)
        self.node_tags.setdefault(number, {}).update(tags)
        return number

    def way(self, *places, highway="residential", **tags):
        self.ways.append(([self.node(place) for place in places], {"highway": highway, **tags}))

    def light(self, place, **tags):
        self.node(place, highway="traffic_signals", **tags)

    def xml(self):
        root = Element("osm", version="0.6", generator="Crosslight; MADE UP, not a real place")
        for place, number in self.nodes.items():
            lon, lat = degrees(*place)
            node = add(root, "node", id=number, lat=f"{lat:.6f}", lon=f"{lon:.6f}")
            for key, value in self.node_tags[number].items():
                add(node, "tag", k=key, v=value)
        for number, (nodes, tags) in enumerate(self.ways, 1):
            way = add(root, "way", id=number)
            for node in nodes:
                add(way, "nd", ref=node)
            for key, value in tags.items():
                add(way, "tag", k=key, v=value)
        indent(root, "")
        return tostring(root, "unicode")


def district(reach=3):
    """A grid whose main roads run off the map. Where two of them cross, lights stand on the stop lines."""
    town, span = Map(), range(-reach, reach + 1)
    for mains, others, axes in ((STREETS, AVENUES, slice(None)), (AVENUES, STREETS, slice(None, None, -1))):
        for line in span:
            if line not in mains:
                town.way(*((BLOCK * at, BLOCK * line)[axes] for at in span))
                continue
            stops = [BLOCK * at + side for at, side in itertools.product(others, (-12, 12))]
            marks = sorted([*(BLOCK * at for at in range(-reach - 1, reach + 2)), *stops])
            name, kind, lanes = mains[line]
            town.way(*((mark, BLOCK * line)[axes] for mark in marks), highway=kind, name=name, lanes=lanes, maxspeed=50)
            for stop in stops:
                town.light((stop, BLOCK * line)[axes])
    corner = BLOCK * reach
    town.way((corner, corner), (corner + 90, corner + 60), name="Kiln Close")
    town.way(
        (-corner, corner),
        (-corner - 90, corner),
        (-corner - 90, corner + 90),
        (-corner, corner + 90),
        (-corner, corner),
        name="The Ring",
    )
    town.way((-corner, -corner), (-corner + BLOCK / 2, -corner - 70), (-corner + BLOCK, -corner), name="The Crescent")
    return town


def stations():
    """Where examples/counts.csv was counted: 80 m up each arm of the middle crossroads."""
    rows = ["MADE-UP places of the stations", "station,lat,lon,bearing"]
    for index, name in enumerate(("north", "east", "south", "west")):
        lon, lat = degrees(80 * math.sin(index * math.pi / 2), 80 * math.cos(index * math.pi / 2))
        rows.append(f"{name},{lat:.6f},{lon:.6f},{(90 * index + 180) % 360}")
    return "\n".join(rows)


if __name__ == "__main__":
    for name, text in (("district.osm", district().xml()), ("stations.csv", stations())):
        Path(__file__).with_name(name).write_text(text + "\n", encoding="utf-8")
