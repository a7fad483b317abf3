"""What the executor hands to a worker thread, and what comes back. All of it is immutable."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.executor.geofence import Geofence
from mfrl_planner.executor.monitors.disturbance import DisturbanceEstimator
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.onboard.mapping.path_check import SampledPath
from mfrl_planner.onboard.mapping.world_map import SensorView, WorldMap
from mfrl_planner.onboard.plan_manager import Wind
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.routing.return_path import ReturnPathPlanner
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

MASS_TOLERANCE = 0.1  # plans for an autopilot allow for this much more mass anyway
DEFAULT_CLEARANCE_M = 0.6  # from a fence, until a plan says what the autopilot needs


@dataclass(frozen=True, eq=False)
class ActiveMission:
    """What a stop or a return needs to know of the flight so far. It outlasts each goal."""

    options: dict[str, Any]  # keywords for `Planner.plan`
    physics: Physics  # with the declared payload, in the wind of the first plan
    geofence: Geofence
    trail_m: Floats  # from home, along legs that may be flown backwards
    landing_route_m: Floats | None = None  # of the latest goal, if that ends in a landing
    clearance_m: float = DEFAULT_CLEARANCE_M

    @cached_property
    def return_path(self) -> ReturnPathPlanner:
        """The paths to home. The first use is slow, so it belongs in a worker thread."""
        return ReturnPathPlanner(
            self.trail_m, self.geofence.fences, least_clearance_m=self.clearance_m
        )

    @cached_property
    def landing_path(self) -> ReturnPathPlanner | None:
        """The paths to the goal's own landing.

        The ground ahead has not been flown over, so they cross at the goal's greatest height.
        """
        if (route_m := self.landing_route_m) is None:
            return None
        return ReturnPathPlanner(
            route_m[::-1], self.geofence.fences, route_m[:, 2].max(), self.clearance_m
        )

    def path_to(self, own_landing: bool) -> ReturnPathPlanner:
        """The paths to the goal's own landing if that is asked for, and otherwise to home."""
        return (self.landing_path if own_landing else None) or self.return_path


@dataclass(frozen=True, eq=False)
class ExecutorSnapshot:
    """The executor's state at one instant. Positions are in the flight frame."""

    time_s: float
    reference: ReferenceTrajectory
    mission: ActiveMission
    charge: Charge | Unknown
    disturbance: DisturbanceEstimator
    highest_m: float  # since the take-off
    speed_mps: float  # the cap on a return's speed, which is lowered when tracking is lost
    new_flight: bool = False  # whether no goal has been flown since the last landing
    may_be_landed: bool = False
    infers_wind: bool = False  # for an autopilot, which falls behind in an unplanned wind
    wind_lead_s: float = 0.0  # how far ahead to follow the trend of an inferred wind
    world: WorldMap | None = None
    view: SensorView | None = None

    @property
    def wind_mps(self) -> Wind:
        """The wind to plan for."""
        if self.infers_wind:
            return self.disturbance.estimated_wind_mps(self.wind_lead_s)
        return self.disturbance.wind_mps or (0.0, 0.0)

    @property
    def extra_mass_kg(self) -> float:
        """The undeclared mass to plan for. An autopilot falls behind a plan that ignores it."""
        share = self.disturbance.mass_factor - 1 if self.infers_wind else 0.0
        return float(share * self.mission.physics.mass_kg) if share > MASS_TOLERANCE else 0.0

    def reference_after(self, change: "TrajectoryChange") -> ReferenceTrajectory:
        """The reference with that change spliced in."""
        return self.reference.spliced(self.time_s, change.at_s, change.plans, change.lands)

    def sampled_path(
        self, reference: ReferenceTrajectory, vehicle: Vehicle, duration_s: float
    ) -> SampledPath:
        """The next `duration_s` of a reference, to measure against the map."""
        assert self.world
        grounds_m = [self.world.placement.ground_m]
        if self.reference.lands:
            grounds_m.append(self.reference.end_m)
        plan, from_s = reference.plan, self.time_s - reference.start_s
        conditions = (plan.options.payload_kg, plan.options.wind_mps) if plan else ()
        envelope = envelope_of(vehicle, *conditions)
        return SampledPath(
            reference.trajectory, from_s, from_s + duration_s, envelope, np.array(grounds_m)
        )


class TrajectoryChange(NamedTuple):
    """Plans to fly, one after the other, from an instant of the reference they were made for."""

    at_s: float
    plans: tuple[Plan, ...]
    lands: bool = False
    mission: ActiveMission | None = None
    forecast: Forecast | None = None


class ChargeOutlook(NamedTuple):
    """Forecasts from now. `home` is None where no return path was found."""

    ahead: Forecast  # to the end of the reference
    finish: Forecast  # and on from there to a landing
    home: Forecast | None
    return_due: bool = False
    own_landing: bool = False  # whether a return goes to the goal's landing, and not home
