"""A checked plan, and its stored form."""

from dataclasses import asdict, dataclass, field
from typing import Any

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.energy.forecast import Forecast, PowerProfile
from mfrl_planner.environment import Environment
from mfrl_planner.environment.air import SEA_LEVEL_KG_PER_M3
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.stored import PLAN_FORMAT_VERSION
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Outcome
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.physics import Physics


@dataclass(frozen=True, eq=False)
class Plan:
    """A trajectory that has passed the checker, with its forecast.

    Attributes:
        trajectory: Position and yaw as functions of time.
        waypoint_times_s: The time of arrival at each waypoint that is still ahead.
        forecast: The energy and the charge that the flight needs.
        outcome: How the trajectory was produced.
        iterations: The optimiser's work, in Newton steps on the whole mission.
        solve_ms: The wall time that planning took.
        vehicle_name: The vehicle that the plan is for.
        autopilot: A description of the autopilots that can follow the plan.
        options: The options that the plan was made with.
        environment: Its wind and air, with home's altitude filled in, for `simulate`. It is None
            for a uniform wind in the vehicle file's own air.
        air_density_kg_per_m3: The density of the thinnest air that it flies through.
    """

    trajectory: Trajectory
    waypoint_times_s: Floats
    forecast: Forecast
    outcome: Outcome
    iterations: float
    solve_ms: float
    vehicle_name: str
    autopilot: str  # who can follow it, in words
    options: Options
    power: PowerProfile = field(repr=False)
    physics: Physics = field(repr=False)
    route: Route = field(repr=False)
    leg_of_piece: Ints = field(repr=False)
    environment: Environment | None = field(default=None, repr=False)
    air_density_kg_per_m3: float = SEA_LEVEL_KG_PER_M3

    @property
    def mission(self) -> Mission:
        """The mission that was planned, including any waypoints already passed."""
        return self.route.mission

    @property
    def passed(self) -> int:
        """How many of the mission's waypoints were behind when a replan began."""
        return len(self.mission) - len(self.waypoint_times_s)

    @property
    def waypoints_m(self) -> Floats:
        """Rows of x, y, z for the waypoints that are still ahead."""
        return self.mission.positions_m[self.passed :]

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as plain lists and numbers, as `mfrl plan --json` prints it."""
        pieces = zip(
            self.trajectory.durations_s.tolist(), self.trajectory.coefficients.tolist(), strict=True
        )
        return {
            "format_version": PLAN_FORMAT_VERSION,
            "vehicle": self.vehicle_name,
            "autopilot": self.autopilot,
            "method": self.options.method,
            "outcome": self.outcome.name.lower(),
            "duration_s": self.trajectory.duration_s,
            **asdict(self.forecast),
            "solve_ms": self.solve_ms,
            "iterations": self.iterations,
            "notes": list(self.mission.notes),
            "waypoints": self.waypoints_m.tolist(),
            "waypoint_times": self.waypoint_times_s.tolist(),
            "pieces": [
                {"duration": duration_s, "x": x, "y": y, "z": z, "yaw": yaw}
                for duration_s, (x, y, z, yaw) in pieces
            ],
        }
