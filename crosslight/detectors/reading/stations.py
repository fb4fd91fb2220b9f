"""Which columns name the station of a row."""

import re
import unicodedata

from crosslight.detectors.reading import headings
from crosslight.presenting.spreadsheets import as_written
from crosslight.sheets import Column
from crosslight.sheets.column import is_number, is_value, joined
from crosslight.sheets.sheet import plain

SEPARATOR = " / "


def _is_headed(column: Column, kind: re.Pattern[str], times_repeat: bool) -> bool:
    """Numbers under "Main Road" or "Detector 3" are counts; under "Detector" or "Site ID" they are names."""
    name = plain(column.heading)
    if not kind.search(name) or not any(column.texts):
        return False
    is_bare = not headings.IDENTIFIER.sub("", kind.sub("", name)).strip(" /")
    return not column.mostly(is_number) or (
        is_bare and (times_repeat or len(column.texts) <= max(len(column.codes) / 20, 1))
    )


def _splits(columns: list[Column], another: Column) -> bool:
    return not columns or len(joined([*columns, another], "/").texts) > len(joined(columns, "/").texts)


def find_station(columns: list[Column], times_repeat: bool) -> list[Column]:
    """Places count as far as they tell rows apart, and directions and turns always.

    Under unknown headings, a single column of names will do, if times repeat.
    """
    chosen: list[Column] = []
    for column in columns:
        if _is_headed(column, headings.ROUTE, times_repeat) or (
            _is_headed(column, headings.PLACE, times_repeat) and _splits(chosen, column)
        ):
            chosen.append(column)
    if chosen or not times_repeat:
        return chosen
    columns = [each for each in columns if not headings.TIME.search(plain(each.heading))]
    varied = [each for each in columns if 1 < len(each.texts) <= len(each.codes) / 2]
    names = [each for each in varied if not each.mostly(is_value) or _is_headed(each, headings.IDENTIFIER, True)]
    return names if len(names) == 1 else []


def _spelled(column: Column) -> Column:
    """A bare number or compass point says little without its heading. Letter case tells no stations apart."""
    words, spellings = plain(column.heading).split(), dict[str, str]()
    numbered = next((word for word in ("lane", "channel") if word in words), "")
    directed = "direction" * bool({"direction", "dir", "richtung"} & set(words))

    def spell(text: str) -> str:
        text = spellings.setdefault(unicodedata.normalize("NFKC", text).casefold(), as_written(text))
        is_compass = re.fullmatch(r"(?i)[nesw]|north|east|south|west", text)
        if is_compass and {"bound", "heading", "travel"} & set(words):
            return f"{text}{'B' if len(text) == 1 else 'bound'}"
        return f"{numbered if text.isdigit() else directed if is_compass else ''} {text}".strip()

    return (column if words[-1:] in (["turn"], ["movement"]) else column.carried_down()).changed(spell)


def station_names(columns: list[Column]) -> Column:
    return joined([_spelled(each) for each in columns], SEPARATOR)
