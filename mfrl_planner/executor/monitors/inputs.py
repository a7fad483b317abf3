"""The executor's own clock, and its view of the odometry, the battery and the autopilot."""

import math
from dataclasses import replace

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotStatus
from mfrl_planner.executor.monitors.flight_frame import FlightFrame, shifted
from mfrl_planner.executor.monitors.timer import ConditionTimer
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.onboard.odometry import STILL_MPS, LatestOdometry, OdometrySample
from mfrl_planner.onboard.soc_monitor import Charge, Unknown

MAX_STEP_S = 0.5
# These delays keep one outlier, or the gap after a jump of the clock, from ending a flight.
TRACKING_TIMEOUT_S, ODOMETRY_TIMEOUT_S, CHARGE_TIMEOUT_S = 0.5, 0.5, 3.0
IDLE_POWER_SHARE = 0.25  # of the hover power; with less, the rotors are not carrying the vehicle
NO_ODOMETRY = Unknown("there is no fresh odometry")


class InputMonitor:
    """The latest inputs. `odometry` is in the flight frame. With no bridge, `status` is None."""

    def __init__(self, tracking_limit_m: float, hover_power_w: float) -> None:
        self.time_s = self.step_s = 0.0
        self.frame = FlightFrame()
        self.odometry: OdometrySample | Unknown = NO_ODOMETRY
        self.charge: Charge | Unknown = Unknown("no battery reading")
        self.status: AutopilotStatus | None = None
        self.tracking_error_m, self.tracking_limit_m = math.nan, tracking_limit_m
        self.hover_power_w = hover_power_w
        self.landed: bool | None = None  # None where nothing shows it
        self.off_track, self.no_odometry = ConditionTimer(), ConditionTimer()
        self.no_charge, self.on_ground = ConditionTimer(), ConditionTimer()
        self.switched = False  # whether the last update found an armed vehicle in a new mode
        self._clock_s = math.nan

    def update(
        self,
        clock_s: float,
        odometry: LatestOdometry,
        charge: Charge | Unknown,
        status: AutopilotStatus | None,
        reference: ReferenceTrajectory | None,
    ) -> None:
        """Take in one instant's inputs. `reference` is None unless it is being followed."""
        # The clock may jump either way and the process may stall; the setpoint must not jump.
        step_s, self._clock_s = clock_s - self._clock_s, clock_s
        self.step_s = step_s = step_s if 0 <= step_s <= MAX_STEP_S else 0.0
        self.time_s += step_s
        before, status = self.status, status and _with_finite_positions(status)
        self.switched = bool(before and status and status.armed and status.mode is not before.mode)
        self.odometry, self.charge, self.status = odometry or NO_ODOMETRY, charge, status
        self.landed, self.tracking_error_m, self.frame.jump_m = self._landed(), math.nan, None
        if isinstance(odometry, OdometrySample):
            in_flight = reference is not None or self.landed is False
            reset_count = status.reset_count if status else 0
            self.odometry = self.frame.update(odometry, reset_count, in_flight)
            if reference:
                then = reference.state_at(self.time_s - max(clock_s - odometry.time_s, 0.0))
                expected_m = then.derivatives()[0, :3]
                self.tracking_error_m = math.dist(self.odometry.position_m, expected_m)
        self.off_track.update(self.tracking_error_m > self.tracking_limit_m, step_s)
        self.no_odometry.update(isinstance(self.odometry, Unknown), step_s)
        self.no_charge.update(isinstance(charge, Unknown), step_s)
        self.on_ground.update(self.landed, step_s)

    def shift_frame(self, shift_m: Floats) -> None:
        """Move the flight frame's origin to what is now the position `shift_m` in it."""
        self.frame.offset_m = self.frame.offset_m + shift_m
        if isinstance(self.odometry, OdometrySample):
            self.odometry = shifted(self.odometry, shift_m)

    @property
    def sample(self) -> OdometrySample | None:
        """The odometry in the flight frame, or None while it is missing or faulty."""
        return self.odometry if isinstance(self.odometry, OdometrySample) else None

    @property
    def tracking_lost(self) -> bool:
        """Whether the vehicle has stayed too far from its setpoint."""
        return self.off_track.elapsed_s > TRACKING_TIMEOUT_S

    @property
    def odometry_timed_out(self) -> bool:
        """Whether the odometry has stayed silent or faulty."""
        return self.no_odometry.elapsed_s > ODOMETRY_TIMEOUT_S

    @property
    def charge_timed_out(self) -> bool:
        """Whether the charge has stayed unknown."""
        return self.no_charge.elapsed_s > CHARGE_TIMEOUT_S

    def _landed(self) -> bool | None:
        """The autopilot's landed state. With no bridge, it is inferred from the power and speed."""
        if self.status:
            return self.status.landed
        if self.sample and self.sample.speed_mps > 2 * STILL_MPS:
            return False
        if isinstance(self.charge, Charge) and self.charge.power_w is not None:
            return self.charge.power_w < IDLE_POWER_SHARE * self.hover_power_w
        return None


def _with_finite_positions(status: AutopilotStatus) -> AutopilotStatus:
    """Drop a home or an origin that is not finite, which would corrupt the frame's offset."""
    if status.home_m and not math.isfinite(sum(status.home_m)):
        status = replace(status, home_m=None)
    if status.origin and not math.isfinite(sum(status.origin[:2])):
        status = replace(status, origin=None)
    return status
