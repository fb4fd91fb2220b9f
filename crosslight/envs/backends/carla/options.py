"""The settings of the CARLA backend. docs/carla.md says what each one does."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from crosslight.errors import InputError, number, whole_number

TICKS = 20  # a second; the Traffic Manager's controller is made for steps of 0.05 s
PROBE_SECONDS = 3.0  # for a sign of life, before tidying up
UNREACHABLE = 3  # the exit status of a client that got none


class Before(NamedTuple):
    """How the server was found. With it, any client can put things back."""

    settings: dict[str, Any]
    actors: set[int]
    vehicles: int


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    town: str | None
    junction_id: int | None
    rendering: bool | None
    timeout: float
    traffic_manager_port: int | None

    def __post_init__(self) -> None:
        if not (isinstance(self.host, str) and self.host and isinstance(self.town, str | None)):
            raise InputError(f"CARLA's host and town must be names, not {self.host!r} and {self.town!r}")
        if not isinstance(self.rendering, bool | None):
            raise InputError(f"rendering must be true or false, not {self.rendering!r}")
        number("CARLA's timeout (s)", self.timeout, 0.1, 3600)
        for name, low, high in (("port", 1, 65534), ("junction_id", 0, 2**31 - 1), ("traffic_manager_port", 1, 65535)):
            if name == "port" or getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(f"CARLA's {name}", getattr(self, name), low, high))

    @property
    def server(self) -> str:
        return f"the CARLA server at {self.host}:{self.port}"

    @property
    def builds_junction(self) -> bool:
        return self.town is None and self.junction_id is None
