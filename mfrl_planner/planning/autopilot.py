"""The forecast of a mission that an autopilot flies by itself, in its mission mode."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.clearance import track_breaches, track_errors_m
from mfrl_planner.autopilot.mission_mode.settings import apply_caps, orders_of_table, settings_of
from mfrl_planner.autopilot.mission_mode.targets import targets_of
from mfrl_planner.autopilot.mission_mode.terrain_following import fly_over_terrain
from mfrl_planner.autopilot.mission_mode.track import FlightTrack, fly_targets, track_power
from mfrl_planner.autopilot.parameters import IDEAL, PX4, stated_firmware
from mfrl_planner.battery.charge import Charge
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.energy.flight_profile import EnergyConditions, FlightProfile, GroundMotion
from mfrl_planner.energy.forecast import Forecast, PowerProfile
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.energy.track_steps import steps_of, weather_on
from mfrl_planner.environment import Environment
from mfrl_planner.errors import ClearanceError, InfeasibleError, OptionError
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mission import MIN_SPEED_MPS, Mission
from mfrl_planner.planning.learned_motion import LearnedMotion
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.envelope import cruise_speeds, envelope_of
from mfrl_planner.planning.problem.route import SAME_PLACE_M
from mfrl_planner.planning.problem.weather_limits import weather_of, worst_envelope
from mfrl_planner.vehicle.description import Vehicle

MIN_LEVEL_SHARE = 0.01  # of a leg's length; a leg with less is vertical
HUGE_TIME_COST_W = 1e12  # time costs so much that the best speed is the highest one
# The error of the energy that the motion causes. docs/mission_mode.md gives their sources.
KNOWN_PARAMETERS_STD, ASSUMED_PARAMETERS_STD = 0.015, 0.08


@dataclass(frozen=True, eq=False)
class AutopilotFlight:
    """The forecast of a mission that an autopilot flies by itself. `power` is uncorrected."""

    firmware: str
    forecast: Forecast
    duration_s: float
    waypoint_times_s: Floats
    speeds_mps: Floats  # the commanded horizontal speed on each leg
    power: PowerProfile
    step_speeds_mps: Floats  # at each step of `power`
    track: FlightTrack


class AutopilotModel:
    """A model of how an autopilot flies one mission.

    The firmware is the one that the vehicle is known to run, or else the one that the file was made
    for. A table is flown by the vehicle's firmware, or else by PX4. Like the speed of a
    DO_CHANGE_SPEED, every speed here is horizontal.

    Args:
        vehicle: The aircraft.
        mission: The route and its speed commands.
        options: The wind, payload, charge, speed caps and environment.
        energy_model: The vehicle's model, if the caller has one already.
        checked: Whether `fly` refuses a flight that has `breaches`.

    Attributes:
        own_speeds_mps: For each leg, the file's command, or else the firmware's own speed.
        level: For each leg, whether a horizontal speed has any effect on it.

    Raises:
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        mission: Mission,
        options: Options | None = None,
        energy_model: EnergyModel | None = None,
        checked: bool = True,
    ) -> None:
        self._energy_model, self._checks = energy_model or EnergyModel(vehicle), checked
        self._vehicle, self._options = vehicle, options or Options()
        self._environment = self._options.environment or Environment()
        self._mission = mission = self._environment.grounded(mission)
        orders = mission.orders or orders_of_table(mission, vehicle)
        self.firmware = stated_firmware(vehicle) or orders.firmware
        self._section, tuning = settings_of(vehicle, self.firmware.lower())
        self._tuning = tuning
        can_follow = self._section.firmware != PX4 and self._environment.has_relief
        self._follows = orders.above_ground & can_follow

        # The limits on a streamed plan do not apply, but the firmware's tilt limit does.
        tilt_deg = min(vehicle.limits.tilt_deg, math.degrees(tuning.tilt_rad))
        limits = vehicle.limits.model_copy(update={"tilt_deg": tilt_deg})
        airframe = vehicle.with_autopilot(IDEAL).model_copy(update={"limits": limits})

        chords_m = np.diff(mission.positions_m, axis=0)
        level_m, length_m = np.hypot(*chords_m[:, :2].T), np.linalg.norm(chords_m, axis=1)
        self.level = (level_m > MIN_LEVEL_SHARE * length_m) & (length_m >= SAME_PLACE_M)
        self._learned = LearnedMotion(self._section.missions, mission, orders)
        self._targets = targets_of(self._learned.mission, orders, self._section.firmware, tuning)
        options, path_m = without_caps(self._options), self._targets["position_m"]
        self._weather = weather_of(airframe, options, mission.home, path_m)
        self._envelope = (
            worst_envelope(self._weather, replace(options, unconstrained=False), path_m)
            if self._weather
            else envelope_of(airframe, options.payload_kg, options.wind_mps)
        )
        self._returns = self._targets["command"] == MavCommand.RETURN_TO_LAUNCH
        speeds_mps = np.full(len(mission), tuning.return_mps)
        speeds_mps[self._targets["waypoint"]] = self._targets["level_mps"]
        self.own_speeds_mps = speeds_mps[1:]
        self._level_caps_mps = self._apply_caps()

    @property
    def top_speeds_mps(self) -> Floats:
        """The highest speed that the aircraft can sustain on each leg's course, in its limits."""
        physics, limits, agility, speed_mps, *_ = self._envelope
        legs = np.zeros(len(self._mission) - 1, Leg.dtype)
        legs["speed_mps"] = min(
            speed_mps, self._tuning.top_mps, self._options.speed_mps or math.inf
        )
        ground_m = self._mission.positions_m * (1, 1, 0)
        tops_mps = cruise_speeds(physics, limits, agility, ground_m, legs, HUGE_TIME_COST_W)
        return np.where(self.level, tops_mps, math.inf)

    def fly(self, speeds_mps: ArrayLike | None = None) -> AutopilotFlight:
        """Forecast the flight at one speed, or one for each leg; by default at the file's own.

        A return to launch keeps the autopilot's speed.

        Raises:
            OptionError: The speeds are too low, or their number is wrong.
            InfeasibleError: The aircraft makes no progress against the wind.
            ClearanceError: The flight has `breaches`.
        """
        commanded_mps = self._checked(self.own_speeds_mps if speeds_mps is None else speeds_mps)
        targets, track = self._flown(commanded_mps)
        for waypoint, fault in self._breaches(targets, track).items() if self._checks else ():
            returns = self._returns[targets["waypoint"] == waypoint].any()
            way = "its return to launch" if returns else "its way"
            raise ClearanceError(
                f"on {way} to {self._mission.describe(waypoint)}, {self.firmware} {fault}"
            )
        learned = self._learned.correction(targets["position_m"], targets["level_mps"][1:])
        real_s, power_factors = self._learned.retimed(track, learned)
        times_s = np.zeros(len(self._mission))
        times_s[targets["waypoint"]] = np.interp(targets["arrival_s"], track.times_s, real_s)
        times_s = np.maximum.accumulate(np.append(0.0, times_s[1:]))

        parts, steps_s, power_in = steps_of(track, real_s, power_factors)
        means_mps = (track.velocities_mps[:-1] + track.velocities_mps[1:]) / 2
        step_speeds_mps = np.linalg.norm(means_mps, axis=1).repeat(parts)

        options, duration_s = self._options, float(real_s[-1])
        power = power_in(self._envelope.physics)
        distance_m = float(np.diff(track.times_s) @ np.linalg.norm(means_mps, axis=1))
        motion = GroundMotion(power_in, distance_m / (duration_s or 1.0), track.positions_m[0, 2])
        conditions = EnergyConditions(options.payload_kg, options.wind_mps)
        std = self._section.motion_relative_std
        if std is None:
            std = ASSUMED_PARAMETERS_STD if self._section.is_unchecked else KNOWN_PARAMETERS_STD
        std = max(std, learned.relative_std)  # two measures of the same error
        if speeds_mps is None:
            std = max(std, ASSUMED_PARAMETERS_STD * self._learned.guessed_share)
        std *= 1 - min(self._mission.hold_s.sum() / (duration_s or 1.0), 1.0)  # a hold is exact
        retimed = track._replace(times_s=real_s)
        flight = FlightProfile(power, times_s, motion, conditions, motion_relative_std=std)
        if self._weather:
            flight = flight.in_weather(weather_on(retimed, steps_s, self._weather), power_in)
        forecast = self._energy_model.predict(
            flight, Charge(options.soc, temperature_c=options.battery_temperature_c)
        )
        return AutopilotFlight(
            self.firmware,
            forecast,
            duration_s,
            times_s,
            commanded_mps,
            flight.power,
            step_speeds_mps,
            retimed,
        )

    def breaches(self, speeds_mps: ArrayLike | None = None) -> dict[int, str]:
        """Describe each limit of the environment that the flight breaks, by the waypoint ahead.

        With `reroute`, fences count too, since a plan that goes round them proves nothing.
        """
        commanded_mps = self._checked(self.own_speeds_mps if speeds_mps is None else speeds_mps)
        return self._breaches(*self._flown(commanded_mps))

    def leg_energies_j(self, speeds_mps: ArrayLike) -> Floats:
        """Return each leg's uncorrected energy at these speeds, including the hold at its end."""
        _, track = self._flown(self._checked(speeds_mps))
        if self._weather:
            parts, steps_s, power_in = steps_of(track, track.times_s)
            power_w = weather_on(track, steps_s, self._weather).power(power_in)[0].power_w
            waypoints = track.waypoints[1:].repeat(parts)
        else:
            power_w = track_power(self._envelope.physics, track.times_s, track.velocities_mps)
            waypoints, steps_s = track.waypoints[1:], np.diff(track.times_s)
        return np.asarray(np.bincount(waypoints, steps_s * power_w, len(self._mission))[1:], float)

    def _breaches(self, targets: Table, track: FlightTrack) -> dict[int, str]:
        if self._options.environment_with_limits is None and not self._options.reroute:
            return {}
        fences = self._mission.fences if self._options.reroute else ()
        errors_m = track_errors_m(self._vehicle, self.firmware)
        return track_breaches(self._environment, fences, targets, track, errors_m, self._follows)

    def _checked(self, speeds_mps: ArrayLike) -> Floats:
        given, count = np.asarray(speeds_mps, dtype=np.float64), len(self.level)
        if given.shape not in ((), (count,)) or not (given >= MIN_SPEED_MPS).all():
            raise OptionError(
                f"speeds_mps must be one speed, or one for each of the {count} legs, "
                f"of at least {MIN_SPEED_MPS} m/s"
            )
        return np.full(count, given)

    def _flown(self, speeds_mps: Floats) -> tuple[Table, FlightTrack]:
        targets = self._targets.copy()
        commanded_mps = speeds_mps[np.maximum(targets["waypoint"] - 1, 0)]
        level_mps = np.where(self._returns, targets["level_mps"], commanded_mps)
        targets["level_mps"] = np.minimum(level_mps, self._level_caps_mps)
        physics, tuning, environment = self._envelope.physics, self._tuning, self._environment
        if self._follows.any():
            track = fly_over_terrain(physics, tuning, targets, self._follows, environment)
        else:
            track = fly_targets(physics, self._section.firmware, tuning, targets)
        for target in targets[targets["arrival_s"] == math.inf][:1]:
            raise InfeasibleError(
                f"{self.firmware} makes no progress towards "
                f"{self._mission.describe(target.waypoint)} in this wind"
            )
        return targets, track

    def _apply_caps(self) -> Floats:
        """Lower the targets' vertical speeds to the caps, and return the horizontal caps."""
        targets, options, limits = self._targets, self._options, self._vehicle.limits
        whole_mps = np.full(len(targets), options.speed_mps or math.inf)
        climb_mps, descent_mps = options.climb_mps or math.inf, options.descent_mps or math.inf
        if self._mission.orders is None:  # a table's cap is on the whole velocity
            whole_mps = np.fmin(whole_mps, self._mission.speed_mps)
        if self._vehicle.autopilot is None or self._vehicle.autopilot.firmware == IDEAL:
            # With no firmware named, the vehicle's limits are all that is known of its settings.
            whole_mps = np.minimum(whole_mps, self._envelope.speed_mps)
            climb_mps = min(climb_mps, limits.climb_m_per_s or math.inf)
            descent_mps = min(descent_mps, limits.descent_m_per_s or math.inf)
        level_mps = apply_caps(targets, whole_mps, climb_mps, descent_mps)
        return np.minimum(level_mps, self._tuning.top_mps)


def fly_as_autopilot(
    vehicle: Vehicle,
    mission: Mission,
    options: Options | None = None,
    speeds_mps: ArrayLike | None = None,
) -> AutopilotFlight:
    """Forecast a mission that the autopilot flies by itself, with no companion computer.

    Args:
        vehicle: The aircraft.
        mission: The route and its speed commands.
        options: The wind, payload, charge, speed caps and environment.
        speeds_mps: One horizontal speed, or one for each leg. By default, the file's own.

    Returns:
        The forecast, with the flight's times, speeds and power.

    Raises:
        OptionError: The speeds are too low, or their number is wrong.
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
        ClearanceError: The flight would break a limit of the environment.
    """
    return AutopilotModel(vehicle, mission, options).fly(speeds_mps)


def without_caps(options: Options) -> Options:
    """Return the options without speed caps, which an autopilot obeys only if its file has them."""
    return replace(options, speed_mps=None, climb_mps=None, descent_mps=None)
