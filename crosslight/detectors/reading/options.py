"""What a user can say about a table where it is not obvious."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from crosslight.settings import Settings


def listed(value: Any) -> Any:
    """One thing stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


class TableOptions(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    time: list[str] = []
    station: list[str] = []
    flow: list[str] = []
    speed: list[str] = []
    occupancy: list[str] = []
    congestion: list[str] = []
    where: dict[str, list[str]] = {}
    measure: Literal["flow", "speed", "occupancy", "congestion", "jam_factor"] = "flow"
    per_vehicle: bool | None = None
    unit: Literal["per-slot", "per-hour"] | None = None
    interval: float | None = Field(default=None, ge=1 / 60, le=1440)  # minutes
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    timezone: str | None = None
    stamps: Literal["start", "end"] | None = None
    repeated: Literal["sum", "mean", "last"] | None = None
    sheet: str | None = None
    keep_stuck: bool = False

    @field_validator("time", "station", "flow", "speed", "occupancy", "congestion", mode="before")
    @classmethod
    def _columns(cls, value: Any) -> Any:
        return listed(value)

    @field_validator("where", mode="before")
    @classmethod
    def _filters(cls, value: Any) -> Any:
        return {key: listed(each) for key, each in value.items()} if isinstance(value, dict) else value
