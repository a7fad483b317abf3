"""Racing from odometry: when a race may start, each command, what ends it, and the stop."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.records import Table
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.health import Health, HealthLevel
from mfrl_planner.onboard.odometry import LatestOdometry, OdometrySample
from mfrl_planner.onboard.settings import SensorSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.racing.braking import HOVER_SPEED_MPS, BrakingController
from mfrl_planner.racing.geometry import geometry_of, initial_progress
from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.progress import FAULTS, update_progress
from mfrl_planner.racing.runs import LAPS, RaceOptions
from mfrl_planner.racing.starts import START_SPEED_MPS, START_SPREAD
from mfrl_planner.racing.track import load_track
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.vehicle.loading import load_vehicle

MAX_START_TILT_RAD = math.radians(10)
MAX_JUMP_M = 0.5  # from where the last sample and the velocity put it
# A policy trains with no delay. The shipped one hits gates at 0.04 s, and at full thrust at 0.02 s.
MAX_DELAY_S, MAX_DELAY_FLAT_OUT_S, FLAT_OUT_ABOVE = 0.025, 0.01, 3.3
MAX_RUN_OUT_S, MAX_STOPPING_S, SETTLED_S = 1.5, 6.0, 0.3
MAX_DROPOUT_S = 0.5  # after a longer gap in the odometry, the autopilot keeps control
FROZEN = "the odometry is frozen"


class RaceSettings(SensorSettings):
    """The racer node's parameters, which are all read once."""

    vehicle: str = Field("", description="A preset's name, or a vehicle file; required")
    track: str = Field("", description="split_s, or a track file; required")
    policy: str = Field("", description="From mfrl-train race, in place of the shipped policy")
    thrust_to_weight: float = Field(
        RaceOptions.thrust_to_weight, description="The highest to command"
    )
    camera_offset_deg: float = Field(0.0, description="Look this far left of the next gate")
    laps: int = Field(LAPS, ge=1, le=LAPS, description="From the first gate round to it")
    odom_timeout_s: float = Field(0.1, gt=0, le=0.2, description="Age that ends a race")


class RateSetpoint(NamedTuple):
    """A command of mass-normalised thrust and of body rates."""

    thrust_mps2: float
    rates_rad_per_s: tuple[float, float, float]


class RacePhase(Enum):
    """The stages of a race and of the stop after it."""

    IDLE = auto()
    RACING = auto()
    RUNNING_OUT = auto()  # the race is over, but the policy flies on until there is room to brake
    BRAKING = auto()


class RaceDriver:
    """Commands a race and the braking after it. A race that has ended never resumes by itself."""

    phase: RacePhase
    health: Health
    _command: Floats  # the last one
    _progress: Table
    _stopping_s: float  # since the race ended
    _settled_s: float  # since the speed became that of a hover

    def __init__(self, settings: RaceSettings) -> None:
        for name in ("vehicle", "track"):
            if not getattr(settings, name):
                raise OptionError(f"{name} is not set; give a file or a preset's name")
        self._settings, self._policy = settings, RacePolicy(settings.policy or None)
        self.vehicle, self._track = load_vehicle(settings.vehicle), load_track(settings.track)
        self._policy.check_for(self._track, self.vehicle)
        self._policy.check_within(
            thrust_to_weight=settings.thrust_to_weight, camera_offset_deg=settings.camera_offset_deg
        )
        self._course = geometry_of(self._track, self.vehicle)
        self._brake = BrakingController(self._policy.domain, settings.thrust_to_weight)
        self._aircraft = np.zeros(1, Aircraft.dtype)
        self._aircraft["soc"] = 1.0  # the start is judged on the charge, and the race is not
        self._begin(OdometrySample(0.0, self._track.start.position_m, (0.0, 0.0, 0.0), 0.0))
        self.step(self._last)  # these load the compiled code now, and not in flight
        self._brake.has_room(self._aircraft, self._command)
        self._hand_over(Health(HealthLevel.OK, "waiting to be started"))

    @property
    def racing(self) -> bool:
        """Whether a race is on. Commands go on for a while after it."""
        return self.phase is RacePhase.RACING

    def start(self, sample: LatestOdometry, charge: Charge | Unknown) -> None:
        """Start a race. Raises `OptionError` unless the aircraft hovers at the start, charged."""
        if self.racing:
            raise OptionError("a race is on already")
        if self.phase is not RacePhase.IDLE:
            raise OptionError("the aircraft is still braking")
        if not isinstance(sample, OdometrySample):
            raise OptionError(_cause_of(sample))
        if isinstance(charge, Unknown):
            raise OptionError(f"the charge is unknown: {charge.reason}")
        flat_out = self._settings.thrust_to_weight > FLAT_OUT_ABOVE
        if self._delay_s > (max_s := MAX_DELAY_FLAT_OUT_S if flat_out else MAX_DELAY_S):
            raise OptionError(
                f"the odometry comes {self._delay_s:.3f} s after its stamp, "
                f"but a race needs it within {max_s:g} s"
            )
        self._policy.check_within(soc=min(charge.soc, 1.0))
        start = self._track.start
        turn_rad = math.remainder(sample.yaw_rad - math.radians(start.yaw_deg), math.tau)
        if (
            np.abs([*np.subtract(sample.position_m, start.position_m), turn_rad]) > START_SPREAD
        ).any():
            across_m, _, up_m, yaw_rad = START_SPREAD
            raise OptionError(
                f"the aircraft must be within {across_m:g} m across and {up_m:g} m in height of "
                f"{start.position_m}, and within {math.degrees(yaw_rad):.0f} deg of a yaw of "
                f"{start.yaw_deg:g} deg"
            )
        moving = max(map(abs, sample.velocity_mps)) > START_SPEED_MPS
        if moving or math.hypot(*sample.orientation[:2]) > math.sin(MAX_START_TILT_RAD / 2):
            raise OptionError("the aircraft must be level, and in a hover")
        self._begin(sample)

    def stop(self, reason: str, level: HealthLevel = HealthLevel.ERROR) -> None:
        """End the race. After an error it brakes at once, and otherwise where there is room."""
        if self.racing or (self.phase is RacePhase.RUNNING_OUT and level is HealthLevel.ERROR):
            self.phase = RacePhase.RUNNING_OUT if level is HealthLevel.OK else RacePhase.BRAKING
            self._ending, self.health = Health(level, reason), Health(level, f"{reason}; braking")

    def watch(self, sample: LatestOdometry, now_s: float | None = None) -> None:
        """End the race if the odometry is missing or faulty. Call it between samples too."""
        if not isinstance(sample, OdometrySample):
            self.stop(_cause_of(sample))
            if now_s is not None:
                self._give_up_after_dropout(now_s)

    def step(self, sample: LatestOdometry, now_s: float | None = None) -> RateSetpoint | None:
        """Return the command for a sample, or None while idle. Call it before the race too.

        `now_s` gives the sample's delay. Without it, the delay is taken as zero.
        """
        self._delay_s = (
            now_s - sample.time_s
            if now_s is not None and isinstance(sample, OdometrySample)
            else 0.0
        )
        self.watch(sample, now_s)
        if self.phase is RacePhase.IDLE or not isinstance(sample, OdometrySample):
            return None
        if fault := self._odometry_fault(sample):
            self.stop(fault)
        if fault == FROZEN:
            self._hand_over(Health(HealthLevel.ERROR, f"{FROZEN}, so it could not brake"))
        self._give_up_after_dropout(sample.time_s)
        gap_s = max(sample.time_s - self._last.time_s, 0.0)
        self._take(sample)
        if self.phase in (RacePhase.RACING, RacePhase.RUNNING_OUT):
            self._race()
        if not self.racing:
            self._come_to_rest(gap_s)
        thrust_mps2, *rates = self._command.tolist()
        return None if self.phase is RacePhase.IDLE else RateSetpoint(thrust_mps2, tuple(rates))

    def _race(self) -> None:
        update_progress(self._course, self._aircraft, self._progress)
        progress = self._progress[0]
        if progress.fault:
            self.stop(f"{FAULTS[progress.fault]}, on the way to gate {progress.gate + 1}")
        elif progress.gates_passed > self._settings.laps * self._course.gate_count:
            self.stop(f"finished in {progress.passed_s - self._began_s:.2f} s", HealthLevel.OK)
        if self.phase is RacePhase.RUNNING_OUT and (
            self._stopping_s > MAX_RUN_OUT_S
            or self._brake.has_room(self._aircraft, self._command, self._delay_s)
        ):
            self.phase = RacePhase.BRAKING
        self._command = self._policy.commands(self._course, self._aircraft, self._progress)[0]
        if not np.isfinite(self._command).all():
            self.stop("the policy's answer is not a finite number")

    def _come_to_rest(self, gap_s: float) -> None:
        self._stopping_s += gap_s
        if self.phase is not RacePhase.BRAKING:
            return
        self._command = self._brake.command(self._aircraft)
        is_slow = self._last.speed_mps < HOVER_SPEED_MPS
        self._settled_s = self._settled_s + gap_s if is_slow else 0.0
        if self._settled_s >= SETTLED_S:
            self._hand_over(self._ending)
        elif self._stopping_s > MAX_STOPPING_S:
            self._give_up(f"it reached no hover in {MAX_STOPPING_S:g} s")

    def _give_up_after_dropout(self, time_s: float) -> None:
        if self.phase is not RacePhase.IDLE and abs(time_s - self._last.time_s) > MAX_DROPOUT_S:
            self._give_up("it could not brake without odometry")

    def _give_up(self, why: str) -> None:
        self._hand_over(Health(HealthLevel.ERROR, f"{self._ending.summary}; {why}"))

    def _hand_over(self, health: Health) -> None:
        self.phase, self.health = RacePhase.IDLE, health

    def _begin(self, sample: OdometrySample) -> None:
        settings, self._last = self._settings, sample
        self._began_s = self._moved_s = sample.time_s
        self._stopping_s = self._settled_s = 0.0
        self._take(sample)
        offset_rad = math.radians(settings.camera_offset_deg)
        self._progress = initial_progress(self._aircraft, settings.thrust_to_weight, offset_rad)
        self._command = self._brake.command(self._aircraft)
        self.phase, self.health = RacePhase.RACING, Health(HealthLevel.OK, "racing")

    def _take(self, sample: OdometrySample) -> None:
        if sample.position_m != self._last.position_m:
            self._moved_s = sample.time_s
        aircraft, self._last = self._aircraft[0], sample
        aircraft["time_s"], aircraft["position_m"] = sample.time_s, sample.position_m
        aircraft["velocity_mps"] = sample.velocity_mps
        aircraft["attitude_xyzw"] = np.divide(sample.orientation, math.hypot(*sample.orientation))

    def _odometry_fault(self, sample: OdometrySample) -> str | None:
        last, timeout_s = self._last, self._settings.odom_timeout_s
        gap_s = sample.time_s - last.time_s
        if not 0 <= gap_s <= timeout_s:
            return f"the odometry skipped {gap_s:.3g} s"
        # The attitude may come from another sensor, and go on changing.
        if sample.position_m == last.position_m and sample.time_s - self._moved_s > timeout_s:
            return FROZEN
        moves = zip(last.position_m, last.velocity_mps, sample.velocity_mps, strict=True)
        expected_m = [at + gap_s * (before + after) / 2 for at, before, after in moves]
        jump_m = math.dist(sample.position_m, expected_m)
        return f"the odometry jumped by {jump_m:.3g} m" if jump_m > MAX_JUMP_M else None


def _cause_of(sample: Unknown | None) -> str:
    return "there is no fresh odometry" if sample is None else sample.reason
