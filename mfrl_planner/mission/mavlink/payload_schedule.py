"""When a mission file's payload commands run, along the route that its other items make."""

import math

from mfrl_planner.mission.mavlink.commands import (
    CONDITION_DELAY,
    CONDITION_DISTANCE,
    CONDITION_GATE,
    NAV_ROI,
    NAVIGATION_COMMANDS,
    SEA_LEVEL_FRAMES,
    TERRAIN_FRAMES,
)
from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.mission.mavlink.route import RouteBuilder
from mfrl_planner.mission.payload import PAYLOAD_COMMANDS, PayloadCommand

DO_SET_ROI_LOCATION, DO_SET_ROI = 195, 201


class PayloadSchedule:
    """A command runs as the last navigation item ends, after any CONDITION_DELAY since then.

    `unscheduled` has the labels of those that wait for a place between two waypoints, or that
    point at an altitude which cannot be given above home.
    """

    def __init__(self, route: RouteBuilder, home_altitude_m: float) -> None:
        self.unscheduled: dict[str, None] = {}
        self._route, self._home_altitude_m = route, home_altitude_m
        self._delay_s = 0.0  # NaN after a condition that is not a time
        # Their delays count from arrival, because later items may lengthen the waypoint's hold.
        self._from_arrival: list[PayloadCommand] = []

    def run(self, item: Item) -> None:
        """Take the next item, once the route has taken it."""
        if item.command in NAVIGATION_COMMANDS:
            self._delay_s = 0.0
        elif item.command == CONDITION_DELAY and item.param1 > 0:
            self._delay_s += item.param1
        elif item.command in (CONDITION_DISTANCE, CONDITION_GATE):
            self._delay_s = math.nan
        elif item.command in PAYLOAD_COMMANDS or item.command == NAV_ROI:
            self._add(item)

    def commands(self) -> list[PayloadCommand]:
        """Return the commands in the order in which they run, once the route is complete."""
        return [
            command._replace(delay_s=command.delay_s - self._hold_s(command.waypoint))
            for command in self._from_arrival
        ]

    def _add(self, item: Item) -> None:
        number = DO_SET_ROI if item.command == NAV_ROI else item.command
        altitude_m, is_known = item.altitude_m, not math.isnan(self._delay_s)
        if number in (DO_SET_ROI, DO_SET_ROI_LOCATION) and item.has_position:
            altitude_m -= self._home_altitude_m if item.frame in SEA_LEVEL_FRAMES else 0.0
            is_known &= item.frame not in TERRAIN_FRAMES and not math.isnan(altitude_m)
        if not is_known:
            self.unscheduled[item.label] = None
            return
        first = item.param1, item.param2, item.param3, item.param4
        parameters = (*first, item.latitude_deg, item.longitude_deg, altitude_m)
        waypoint = len(self._route.waypoints)
        delay_s = self._hold_s(waypoint) + self._delay_s
        self._from_arrival.append(PayloadCommand(waypoint, number, parameters, delay_s))

    def _hold_s(self, waypoint: int) -> float:
        return self._route.waypoints[waypoint - 1].hold_s if waypoint else 0.0
