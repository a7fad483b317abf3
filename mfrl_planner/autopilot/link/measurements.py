"""The autopilot's odometry, battery and wind, in ROS's axes and on the link's clock."""

import math
from typing import NamedTuple

from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.telemetry import AutopilotState, Enu, Message
from mfrl_planner.autopilot.parameters import PX4

MAX_CLOCK_DRIFT = 1e-3  # s/s
MAX_LATENCY_S, RESYNCHRONISE_S = 0.2, 1.0
REBOOT_S = 2.0  # the autopilot's clock must go back by this much
MIN_RESET_M = 0.1  # PX4 also counts resets of heading, and makes one after each take-off
_UNKNOWN_MV, _UNKNOWN_TEMPERATURE = 2**16 - 1, 2**15 - 1


class EstimatedState(NamedTuple):
    """The autopilot's odometry, east-north-up from its origin. The body is forward-left-up."""

    time_s: float
    position_m: Enu
    velocity_mps: Enu
    attitude_xyzw: tuple[float, float, float, float]
    rates_rad_per_s: tuple[float, float, float]

    @property
    def yaw_rad(self) -> float:
        """Counter-clockwise from east."""
        x, y, z, w = self.attitude_xyzw
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


class BatteryReport(NamedTuple):
    """A battery reading. An unmeasured value is NaN, and the current is positive in discharge."""

    time_s: float
    voltage_v: float
    current_a: float
    soc: float
    temperature_c: float


class WindReport(NamedTuple):
    """The air's velocity. The variance is -1 where the autopilot gives none."""

    time_s: float
    east_mps: float
    north_mps: float
    variance: float


class ClockOffset:
    """Maps the autopilot's time to ours by the least delayed message, which removes jitter."""

    def __init__(self) -> None:
        self._offset_s, self._now_s = math.inf, 0.0
        self._late_since_s: float | None = None

    def local_s(self, boot_time_s: float, now_s: float) -> float:
        """The time of a measurement that arrives now."""
        drift_s, self._now_s = MAX_CLOCK_DRIFT * abs(now_s - self._now_s), now_s
        self._offset_s = min(self._offset_s + drift_s, now_s - boot_time_s)
        if now_s - boot_time_s - self._offset_s < MAX_LATENCY_S:
            self._late_since_s = None
        elif self._late_since_s is None:
            self._late_since_s = now_s
        elif now_s > self._late_since_s + RESYNCHRONISE_S:  # a clock has jumped
            self._offset_s = now_s - boot_time_s
        return boot_time_s + self._offset_s


class Measurements:
    """Keeps the link's newest odometry and wind, and the newest reading of pack `battery_id`."""

    def __init__(self, state: AutopilotState, battery_id: int) -> None:
        self.odometry: EstimatedState | None = None
        self.battery: BatteryReport | None = None
        self.wind: WindReport | None = None
        self.uptime_s, self.reset_count, self.reboots = 0.0, 0, 0
        self.clock_heard_s = -math.inf
        self._state, self._battery_id, self._clock = state, battery_id, ClockOffset()
        self._reset_counter: int | None = None

    def receive(self, message: Message, now_s: float) -> None:
        """Take in one of the autopilot's messages."""
        state = self._state
        match message.get_type():
            case "ODOMETRY" if state.firmware == PX4:
                self._take_uptime(message.time_usec / 1e6, now_s)
                self._take_odometry(message, now_s)
            case "ATTITUDE" if state.firmware != PX4:  # it comes even without a position
                self._take_uptime(message.time_boot_ms / 1000, now_s)
            case "LOCAL_POSITION_NED" if now_s - self.clock_heard_s < 1 and state.firmware != PX4:
                attitude = _quaternion(*state.euler_rad)
                time_s = self._clock.local_s(state.position_boot_time_s, now_s)
                motion = state.position_m, state.velocity_mps, attitude, state.rates_rad_per_s
                self.odometry = EstimatedState(time_s, *motion)
            case "BATTERY_STATUS" if message.id == self._battery_id:
                self.battery = _battery(message, now_s)
            case "WIND_COV":
                self.wind = WindReport(now_s, message.wind_y, message.wind_x, message.var_horiz)
            case "WIND":  # ArduPilot gives the direction that it comes from
                source, speed = math.radians(message.direction), message.speed
                east, north = -speed * math.sin(source), -speed * math.cos(source)
                self.wind = WindReport(now_s, east, north, -1.0)

    def _take_uptime(self, uptime_s: float, now_s: float) -> None:
        if uptime_s < self.uptime_s - REBOOT_S:
            self.reboots, self.reset_count = self.reboots + 1, self.reset_count + 1
            self.odometry, self._clock = None, ClockOffset()
        self.uptime_s, self.clock_heard_s = uptime_s, now_s

    def _take_odometry(self, message: Message, now_s: float) -> None:
        """One message holds the state and its reset counter, so the two cannot disagree."""
        if message.child_frame_id == mavlink.MAV_FRAME_BODY_FRD:
            return  # EKF2 never gives its velocity in this frame
        w, x, y, z = (math.sqrt(0.5) * part for part in message.q)
        new = EstimatedState(
            self._clock.local_s(message.time_usec / 1e6, now_s),
            (message.y, message.x, -message.z),
            (message.vy, message.vx, -message.vz),
            (x + y, x - y, w - z, w + z),
            (message.rollspeed, -message.pitchspeed, -message.yawspeed),
        )
        if not math.isfinite(sum(map(sum, new[1:4]))):
            return
        if (old := self.odometry) and message.reset_counter != self._reset_counter:
            gap_s = new.time_s - old.time_s
            motion = zip(old.position_m, old.velocity_mps, strict=True)
            expected_m = [place + gap_s * speed for place, speed in motion]
            self.reset_count += math.dist(expected_m, new.position_m) > MIN_RESET_M
        self.odometry, self._reset_counter = new, message.reset_counter


def _battery(message: Message, now_s: float) -> BatteryReport:
    cells_mv = [mv for mv in (*message.voltages, *message.voltages_ext) if 0 < mv < _UNKNOWN_MV]
    # PX4 multiplies its own -1 for "unknown" by 100.
    measured = message.current_battery not in (-1, -100)
    return BatteryReport(
        now_s,
        sum(cells_mv) / 1000 if cells_mv else math.nan,
        message.current_battery / 100 if measured else math.nan,
        message.battery_remaining / 100 if message.battery_remaining >= 0 else math.nan,
        math.nan if message.temperature == _UNKNOWN_TEMPERATURE else message.temperature / 100,
    )


def _quaternion(*euler_rad: float) -> tuple[float, float, float, float]:
    """From roll, pitch and yaw to x, y, z, w."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in euler_rad)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
