"""Where a flight takes place: the ground's level, home, the fences and the ceiling."""

import math
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotConfiguration, AutopilotStatus
from mfrl_planner.autopilot.link.local_frame import projected_m
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.flight_controller import FlightController
from mfrl_planner.executor.geofence import Geofence, sampled_path_m, translated
from mfrl_planner.executor.goals.goal import SUCCESS, GoalResult, ResultCode
from mfrl_planner.executor.states import Phase
from mfrl_planner.mission import Fence
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.ground import ESTIMATED_GROUND_TOLERANCE_M, is_above_ground, is_on_ground
from mfrl_planner.mission.mission import MAX_EXTENT_M
from mfrl_planner.onboard.odometry import Triple

LANDED_S = 1.0  # on the ground after a hand-over, for the flight to count as over
_UNCONTROLLED = (Phase.IDLE, Phase.DISCONNECTED)


class OperatingArea:
    """Keeps home, the ground's height and the fences. Its interface uses the odometry's frame."""

    def __init__(self, controller: FlightController) -> None:
        self.chosen_home_m: Floats | None = None  # in the flight frame
        self._controller, self._inputs = controller, controller.inputs
        self._trajectories = controller.trajectories
        self._autopilot_fences: tuple[Fence, ...] = ()
        self._origin: Home | None = None

    @property
    def geofence(self) -> Geofence:
        """The fences and the ceiling that apply, in the flight frame."""
        return self._trajectories.mission.geofence

    @property
    def vehicle_m(self) -> Triple | None:
        """Where the vehicle is, if that is known."""
        sample = self._inputs.sample
        return self._in_odometry(np.array(sample.position_m)) if sample else None

    @property
    def home_m(self) -> Triple | None:
        """Where a return would land, if that is known."""
        trail_m = self._trajectories.mission.trail_m
        home_m = self._next_home_m() if self._controller.new_flight else trail_m[0]
        return None if home_m is None else self._in_odometry(home_m)

    @property
    def ground_at_home_m(self) -> Triple | None:
        """Home, on the ground. With plain topics, home itself may be a hover above that."""
        home_m, inputs = self.home_m, self._inputs
        may_be_hover = not inputs.status and inputs.landed is False and self.chosen_home_m is None
        if home_m is None or not may_be_hover:
            return home_m
        return home_m[0], home_m[1], min(home_m[2], float(inputs.frame.offset_m[2]))

    @property
    def seems_landed(self) -> bool:
        """Whether the vehicle has landed. If no input shows that, its height decides."""
        landed, sample = self._inputs.landed, self._inputs.sample
        is_low = sample is not None and not is_above_ground(
            sample.position_m[2], ESTIMATED_GROUND_TOLERANCE_M
        )
        return is_low if landed is None else landed

    def update(self) -> None:
        """Call at every step. While the executor is idle, the reference follows the vehicle."""
        controller, inputs, sample = self._controller, self._inputs, self._inputs.sample
        if not sample:
            return
        if inputs.status and inputs.status.origin:
            self._follow_origin(inputs.status, inputs.status.origin)
        if controller.phase is Phase.IDLE:
            controller.new_flight |= inputs.on_ground.elapsed_s > LANDED_S
            self._trajectories.anchor(sample, inputs.time_s)
        self._trajectories.highest_m = max(self._trajectories.highest_m, sample.position_m[2])

    def prepare_flight(self) -> None:
        """Before an idle executor takes control: find home and the ground, if they are new."""
        controller, inputs, trajectories = self._controller, self._inputs, self._trajectories
        if not inputs.sample:
            return
        controller.new_flight |= self.seems_landed
        controller.may_be_landed = inputs.landed is not False
        if controller.new_flight:
            self._find_ground()
            here_m, home_m = np.array(inputs.sample.position_m), self._next_home_m()
            trail_m = np.array([here_m if home_m is None else home_m, here_m])
            trajectories.mission = replace(
                trajectories.mission, trail_m=trail_m, landing_route_m=None
            )
            trajectories.highest_m, trajectories.speed_mps = here_m[2], math.inf
            controller.own_landing = False
            controller.battery.reset(new_flight=True)
            if controller.mapping:
                controller.mapping.place(self._take_off_m(here_m), -inputs.frame.offset_m)
        trajectories.anchor(inputs.sample, inputs.time_s, exactly=True)

    def set_home(self, position_m: Triple | None) -> None:
        """Choose where a return lands, or with None leave that to the next take-off.

        A home below the ground at the take-off is approached at that ground's height. Raises
        `InfeasibleError` during a return, and for a home that is too far away or violates a fence.
        """
        if position_m is None:
            self.chosen_home_m = None
            return
        if self._controller.phase in (Phase.RETURNING, Phase.LANDING):
            raise InfeasibleError(f"the vehicle is already {self._controller.phase.name.lower()}")
        if not math.dist(position_m, self.vehicle_m or position_m) < MAX_EXTENT_M:
            raise InfeasibleError(
                f"home must be within {MAX_EXTENT_M / 1000:.0f} km of the vehicle"
            )
        home_m = position_m - self._inputs.frame.offset_m
        if is_on_ground(position_m[2]):  # as in a goal, z = 0 stands for the ground
            home_m[2] = self._ground_m()
        if violation := self.geofence.violation(np.array([home_m, home_m])):
            raise InfeasibleError(f"that home is {violation}")
        mission, self.chosen_home_m = self._trajectories.mission, home_m
        trail_m = np.vstack([self._not_below_ground_m(home_m), mission.trail_m])
        self._trajectories.mission = replace(mission, trail_m=trail_m)
        self._controller.battery.discard_pending()

    def set_fences(self, fences: tuple[Fence, ...], ceiling_m: float) -> None:
        """Replace the ceiling and all fences but the autopilot's.

        Raises `InfeasibleError` if, in flight, the vehicle or home would violate them.
        """
        geofence = replace(
            self.geofence,
            from_goals=(),
            from_operator=translated(fences, -self._inputs.frame.offset_m),
            operator_ceiling_m=ceiling_m,
        )
        if self._controller.follows_reference:
            here_m = self._trajectories.reference.position_at_m(self._inputs.time_s)
            places_m = {"the vehicle": here_m, "home": self._trajectories.mission.trail_m[0]}
            for name, place_m in places_m.items():
                if violation := geofence.violation(np.array([place_m, place_m])):
                    raise InfeasibleError(f"{name} is {violation}")
        self._apply(geofence)

    def set_autopilot_limits(self, configuration: AutopilotConfiguration) -> None:
        """Apply the autopilot's own fences and ceiling, in addition to the others."""
        self._autopilot_fences = configuration.fences
        fences = translated(configuration.fences, -self._inputs.frame.offset_m)
        ceiling_m = configuration.ceiling_m or math.inf
        self._apply(replace(self.geofence, from_autopilot=fences, autopilot_ceiling_m=ceiling_m))

    def move_frame(self, offset_m: Floats) -> None:
        """Move the flight frame's origin to `offset_m`. The autopilot's fences do not move."""
        inputs, trajectories = self._inputs, self._trajectories
        inputs.shift_frame(offset_m - inputs.frame.offset_m)
        geofence = replace(
            self.geofence, from_autopilot=translated(self._autopilot_fences, -offset_m)
        )
        trajectories.mission = replace(trajectories.mission, geofence=geofence)
        if inputs.sample:
            trajectories.anchor(inputs.sample, inputs.time_s, exactly=True)

    def _apply(self, geofence: Geofence) -> None:
        """A goal whose plan breaks the new limits is stopped, and a return is planned again."""
        controller, trajectories = self._controller, self._trajectories
        trajectories.mission = replace(trajectories.mission, geofence=geofence)
        controller.battery.discard_pending()
        reference, taking_off = trajectories.reference, controller.phase is Phase.TAKING_OFF
        has_goal = controller.goal and controller.result is SUCCESS
        engaging = controller.phase is Phase.ENGAGING and has_goal
        if not (taking_off or engaging or controller.phase in (Phase.FLYING, Phase.RETURNING)):
            return
        from_s = 0.0 if taking_off or engaging else self._inputs.time_s - reference.start_s
        if violation := geofence.violation(sampled_path_m(reference.trajectory, from_s)):
            result = GoalResult(ResultCode.FENCE_BREACH, f"the plan would now go {violation}")
            if controller.phase is Phase.RETURNING:
                trajectories.plan_return(controller.own_landing)
            elif taking_off:
                controller.land(result)
            else:
                controller.stop(result)

    def _follow_origin(self, status: AutopilotStatus, origin: Home) -> None:
        """A reboot moves the odometry's origin, but home and the fences stay on the Earth.

        In flight, a new origin shows as a jump of the position, which the frame follows.
        """
        before, self._origin = self._origin, origin
        if before is None or self._controller.phase not in _UNCONTROLLED or not status.landed:
            return
        up_m = before.altitude_m - origin.altitude_m
        up_m = up_m if math.isfinite(up_m) else 0.0  # an altitude may be unknown
        if before[:2] == origin[:2] and not up_m:
            return
        east_m, north_m = projected_m(status.firmware or PX4, origin, *np.array(before[:2]))
        self.move_frame(self._inputs.frame.offset_m + np.array([east_m, north_m, up_m]))

    def _ground_m(self) -> float:
        """The ground's height in the flight frame. If unknown, it is odometry z = 0 or lower."""
        inputs, status, sample = self._inputs, self._inputs.status, self._inputs.sample
        zero_m = -float(inputs.frame.offset_m[2])
        if not (self._controller.new_flight and sample):
            return 0.0
        if inputs.landed:
            return sample.position_m[2]
        if status and status.home_m:
            return status.home_m[2] + zero_m
        return min(sample.position_m[2], zero_m)

    def _not_below_ground_m(self, home_m: Floats) -> Floats:
        """A return descends at full speed only to the known ground; the landing finds the rest."""
        return np.maximum(home_m, (-math.inf, -math.inf, self._ground_m()))

    def _find_ground(self) -> None:
        ground_m = self._ground_m()
        self.move_frame(np.add(self._inputs.frame.offset_m, (0.0, 0.0, ground_m)))
        if self.chosen_home_m is not None:
            self.chosen_home_m = np.subtract(self.chosen_home_m, (0.0, 0.0, ground_m))

    def _take_off_m(self, here_m: Floats) -> Floats:
        """Where the aircraft left the ground. If that is not known, it is the odometry's origin."""
        status, offset_m = self._inputs.status, self._inputs.frame.offset_m
        if not self.seems_landed:
            here_m = (status.home_m if status and status.home_m else 0.0) - offset_m
        return np.append(here_m[:2], 0.0)

    def _next_home_m(self) -> Floats | None:
        """The home of a flight that began now, in the flight frame."""
        inputs, status = self._inputs, self._inputs.status
        if self.chosen_home_m is not None:
            return self._not_below_ground_m(self.chosen_home_m)
        if status and status.home_m and not status.landed:
            return status.home_m - inputs.frame.offset_m
        return np.array(inputs.sample.position_m) if inputs.sample else None

    def _in_odometry(self, position_m: Floats) -> Triple:
        x, y, z = (position_m + self._inputs.frame.offset_m).tolist()
        return x, y, z
