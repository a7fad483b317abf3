"""What the pilot hands to a worker thread, and what comes back. Nothing here is ever changed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from mfrl_planner.arrays import Floats
from mfrl_planner.onboard.flying.correction import Correction
from mfrl_planner.onboard.flying.course import Course
from mfrl_planner.onboard.gauge import Charge, Unknown
from mfrl_planner.onboard.keeper import Order, Wind
from mfrl_planner.planning.forecast import Forecast
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.way_home import THERE_M, Homeward
from mfrl_planner.vehicle.physics import Physics


@dataclass(frozen=True, eq=False)
class Sortie:
    """The last accepted mission, with its way home. It outlasts its goal."""

    order: Order
    homeward: Homeward
    landward: Homeward | None  # the way to where the mission lands, if it does
    physics: Physics  # with the declared payload, in the wind of the first plan
    fresh: bool  # whether it began at home

    def may_stay_at(self, position_m: Floats) -> bool:
        """At home, or where the mission lands. Anywhere else the way home is still to be paid."""
        places = filter(None, (self.homeward, self.landward))
        return any(math.dist(position_m, place.home_m) <= THERE_M for place in places)


@dataclass(frozen=True, eq=False)
class Situation:
    time_s: float
    course: Course
    sortie: Sortie | None
    charge: Charge | Unknown
    correction: Correction
    highest_m: float  # of the setpoints since home
    speed_mps: float  # the most that the vehicle has shown that it can keep up with
    infers_wind: bool = False  # for an autopilot, which falls behind in an unplanned wind

    @property
    def wind_mps(self) -> Wind:
        """The wind to plan for."""
        if self.infers_wind:
            return self.correction.estimated_wind_mps
        return self.correction.wind_mps or (0.0, 0.0)


class Change(NamedTuple):
    """Plans to fly, one after the other, from an instant of the course that they were made for."""

    at_s: float
    plans: tuple[Plan, ...]
    sortie: Sortie | None = None
    forecast: Forecast | None = None


class Outlook(NamedTuple):
    """Forecasts from now. `home` is `None` where no way home was found."""

    ahead: Forecast  # to the end of the course
    finish: Forecast  # and on from there to a place where the vehicle may stay
    home: Forecast | None
    turn_to: Homeward | None  # set once it is time to turn
