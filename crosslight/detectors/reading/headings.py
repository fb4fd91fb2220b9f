"""What the headings of count tables usually mean. All patterns are for `plain` spelling."""

import re
from typing import NamedTuple

from crosslight.sheets.sheet import plain
from crosslight.units import HOUR


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{alternatives})(?![^ ])")


MEASURES = {
    "jam_factor": _words("jam ?factor|jf"),
    "congestion": _words("congestion"),
    "speed": _words("speeds?|velocity|vitesse|geschwindigkeit|velocidad|snelheid|mph|kmh|kph"),
    "occupancy": _words("occupancy|occ|occupation|belegung|ocupaci[oó]n"),
    "flow": _words(
        "flows?|flowrate|volumes?|vol|counts?|vehicles|veh|vph|pcu|traffic|intensity|"
        "intensidad|intensiteit|d[eé]bit|anzahl|kfz|aantal"
    ),
}
TIME = _words("time|timestamp|datetime|date|day|hour|period|interval|start|heure|datum|zeit|uhrzeit|fecha|hora")
CLOCK = _words("time|hour|hr|heure|stunde|hora|uhrzeit")
END = re.compile(r"^(?!.*\b(from|start|von|begin)\b).*\b(end|ending|ende|to|until|bis|fin|stop)\b")
PLACE = _words("station|site|detector|sensor|counter|loop|location|scats|road|link|segment|channel|lane|z[aä]hlstelle")
ROUTE = _words("direction|dir|bound|heading|approach|arm|leg|from|turn|movement|richtung")
LANE = _words(r"lane ?\d*|channel ?\d*")
UNIT = _words("units?|einheit")
NO_READING = re.compile(r"(?i)\W*|#?n/?a|nan|null|none")
VEHICLE_NUMBER = re.compile(r"veh(icle)? (no|nr|id|number|#)")
TOTAL = _words("total|sum|summe|gesamt|all|both|combined")
IDENTIFIER = _words("id|no|nr|number|name|code|#|index")
TURN = _words("left|right|through|thru|straight|u turns?")
# Numbers that describe a row, and count nothing. The second kind are also the names of streets.
_ASIDE = _words(
    "id|no|nr|number|#|index|lat|latitude|lon|lng|longitude|%|pct|percent|observed|imputed|quality|flag|status|valid|"
    "weekday|duration|limit|lanes|temperature|axles?|length|weight|headway"
)
_ASIDE_ALONE = _words("row|year|yr|month|day|week|hour|minute|interval|class|type|temp|rain|gap")
_STREET = _words("rd|road|st|street|ave|avenue|way|hwy|highway|drive|blvd")
_FILLER = _words(
    r"avg|average|mean|total|of|per|/|in|%|pct|percent|km|m|s|h|hr|hour|hourly|rate|\d+ ?min\w*|vehicle|level"
)
_PER_HOUR = re.compile(r"(/|\bper|\bpro|\bpar|\bveh) ?(h|hr|hour|std|stunde|heure)\b|\bvph\b|\bhourly\b")
_PER_MINUTES = re.compile(r"(?<!\d)(\d+) ?min|(/|\bper) ?min")
_UNITS = {"mph": "mph", "km / h|kmh|kph|km h": "km/h", "m / s": "m/s", "%|pct|percent": "%"}


class Measured(NamedTuple):
    measure: str
    station: str  # what the heading says besides, as in "Lane 1 Flow"


def measured(heading: str) -> Measured | None:
    """What a column measures, if its heading says so."""
    name = plain(heading)
    measure = next((measure for measure, pattern in MEASURES.items() if pattern.search(name)), None)
    if measure is None or VEHICLE_NUMBER.fullmatch(name):
        return None
    words = re.sub(r"[(\[].*?[)\]]|\d+[ _-]?min\w*|jam[ _]?factor", " ", heading, flags=re.IGNORECASE)
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|[_/:]", " ", words)
    known = (_FILLER, *MEASURES.values())
    rest = [word for word in words.split() if plain(word) and not any(each.fullmatch(plain(word)) for each in known)]
    name = plain(station := " ".join(rest))
    if TIME.search(name) or _STREET.fullmatch(name) or (name and is_aside(station)):
        return None
    return Measured(measure, station)


def is_aside(heading: str) -> bool:
    """Whether a column of numbers describes its row. With a number of its own, as in "Loop No 3", it is a station."""
    name = plain(heading)
    if re.match("unnamed|index level", name):
        return True
    return bool(_ASIDE.search(name) or not _ASIDE_ALONE.sub("", name).strip()) and not re.search(r"\d", name)


def is_total(name: str) -> bool:
    rest = re.sub(
        r"directions?|lanes|ways|classes|approaches", "", MEASURES["flow"].sub("", TOTAL.sub("", plain(name)))
    )
    return bool(TOTAL.search(plain(name))) and not rest.strip()


def period(text: str) -> int | None:
    """The seconds that a flow is said to be counted over."""
    if _PER_HOUR.search(plain(text)):
        return HOUR
    match = _PER_MINUTES.search(plain(text))
    return None if match is None else 60 * int(match[1] or 1) or None


def unit(heading: str) -> str | None:
    return next((name for pattern, name in _UNITS.items() if _words(pattern).search(plain(heading))), None)


def is_known(name: str) -> bool:
    return len(name) < 30 and any(pattern.search(name) for pattern in (TIME, PLACE, ROUTE, *MEASURES.values()))
