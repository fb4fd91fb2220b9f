"""Other simulators take their maps as XML."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """An attribute that is a Python keyword ends in an underscore."""
    return SubElement(parent, tag, {name.rstrip("_"): str(value) for name, value in attributes.items()})
