"""Maps that Crosslight did not draw: CARLA's own converter makes them from a made-up street plan."""

import cmath
import copy
import math
from xml.etree.ElementTree import Element, fromstring, tostring

import carla

from crosslight.envs.backends.markup import add

SKEW = 20  # degrees anticlockwise
METRES_PER_DEGREE = 111_320
PLACES = {"a": 0, "b": 110, "w": -260, "e": 420, "an": 260j, "as": -90j, "bn": 110 + 260j}  # east + north j
STREETS = [("w", "a", "b", "e"), ("an", "a", "as"), ("bn", "b")]


def market_town(**moved):
    """A crossroads with one short arm and, 110 m east of it, a tee. Both have lights."""
    root, numbers = Element("osm", version="0.6"), {name: number for number, name in enumerate(PLACES, 1)}
    for name, place in (PLACES | moved).items():
        place = place * cmath.exp(1j * math.radians(SKEW)) / METRES_PER_DEGREE
        add(root, "node", id=numbers[name], lat=place.imag, lon=place.real)
    for number, names in enumerate(STREETS, 100):
        way = add(root, "way", id=number)
        for name in names:
            add(way, "nd", ref=numbers[name])
        add(way, "tag", k="highway", v="tertiary")
        add(way, "tag", k="lanes", v=2)
    settings = carla.Osm2OdrSettings()
    settings.generate_traffic_lights = settings.all_junctions_with_traffic_lights = True
    return carla.Osm2Odr.convert(tostring(root, "unicode"), settings)


def in_sections(opendrive):
    """With each road inside a junction split into two lane sections, as the stock towns have them."""
    root = fromstring(opendrive)
    for road in (each for each in root.iter("road") if each.get("junction") != "-1"):
        first = road.find("lanes/laneSection")
        second = copy.deepcopy(first)
        second.set("s", str(0.3 * float(road.get("length"))))
        road.find("lanes").append(second)
        for section, side in ((first, "successor"), (second, "predecessor")):
            for lane in section.findall("right/lane"):
                lane.find(f"link/{side}").set("id", lane.get("id"))
    return tostring(root, "unicode")
