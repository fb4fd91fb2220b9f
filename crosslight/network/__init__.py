"""A macroscopic model of a city's roads, which supplies a junction's demand. Maps need the extra `network`."""

from crosslight.network.maps import load_network
from crosslight.network.roads import TYPES, Network

__all__ = ["TYPES", "Network", "load_network"]
