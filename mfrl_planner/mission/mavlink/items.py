"""A MAVLink mission as its file states it, before any interpretation."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.geodesy import Home

MAX_ITEMS = 65_535  # MAVLink counts items in 16 bits


class FirmwareKind(Enum):
    """The firmware whose rules apply where PX4 and ArduPilot read an item differently."""

    PX4 = auto()  # and any other that follows the MAVLink standard
    ARDUPILOT = auto()
    UNSTATED = auto()  # a WPL file: ArduPilot's format, which other tools write too


class Item(NamedTuple):
    """One MAVLink mission item. Jumps refer to its `number`, and messages to its `label`."""

    number: int
    label: str
    command: int
    frame: int
    param1: float
    param2: float
    param3: float
    param4: float
    latitude_deg: float
    longitude_deg: float
    altitude_m: float
    autocontinue: bool
    current: bool = False  # this and `comment` are kept only to write a WPL file again
    comment: str = ""

    @property
    def has_position(self) -> bool:
        """Whether the item gives a latitude and longitude."""
        return is_position(self.latitude_deg, self.longitude_deg)

    def refusal(self, cause: str) -> MissionError:
        """Return an error that names this item and the cause."""
        return MissionError(f"{self.label}: {cause}")


class FenceOutline(NamedTuple):
    """A polygon's vertices, or with `radius_m` a circle's centre, as latitude and longitude."""

    label: str
    coordinates_deg: list[tuple[float, float]]
    inclusion: bool
    radius_m: float | None = None


@dataclass
class MissionFile:
    """What a `.plan` and a WPL file have in common."""

    items: list[Item]
    autopilot: FirmwareKind
    home: Home | None
    fences: list[FenceOutline] = field(default_factory=list)
    has_rally_points: bool = False
    autopilot_speed_mps: float | None = None
    notes: list[str] = field(default_factory=list)
    rows: list[Item] = field(default_factory=list)  # a WPL file's, with home first and fences too


def is_position(latitude_deg: float, longitude_deg: float) -> bool:
    """Return whether a position is given. Ground stations write zeros or NaNs for none."""
    return is_stated(latitude_deg) or is_stated(longitude_deg)


def is_stated(value: float) -> bool:
    """Return whether a parameter is set, which means neither 0 nor NaN."""
    return value != 0 and not math.isnan(value)


def stated_home(latitude_deg: float, longitude_deg: float, altitude_m: float) -> Home | None:
    """Return home, or `None`. An altitude of 0 is a common placeholder, and becomes NaN."""
    if not is_position(latitude_deg, longitude_deg):
        return None
    return Home(latitude_deg, longitude_deg, altitude_m or math.nan)


def whole_number(value: float, what: str) -> int:
    """Return `value` as a 32-bit integer. Otherwise raise `MissionError`, which cites `what`."""
    if not (abs(value) < 2**31 and value.is_integer()):
        raise MissionError(f"{what} is {value:g}, not a whole number in MAVLink's range")
    return int(value)
