"""A mission as an autopilot flies it by itself: straight legs, slowing for each corner."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, IDEAL, PX4, parameter_values
from mfrl_planner.battery.charge import Charge
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.energy.flight_profile import EnergyConditions, FlightProfile, GroundMotion
from mfrl_planner.energy.forecast import MAX_PANELS, Forecast, PowerProfile
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.energy.speed_profile import HOLD, Legs, ProfileSteps, fly_legs
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import MIN_SPEED_MPS, Mission, Orders
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.envelope import cruise_speeds, envelope_of
from mfrl_planner.planning.problem.route import SAME_PLACE_M
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle
from mfrl_planner.vehicle.physics import Physics

MAX_STEP_S = 5.0  # the longest step in which the battery's discharge is integrated
MIN_LEVEL_SHARE = 0.01  # of a leg's length; a leg with less is vertical
HUGE_TIME_COST_W = 1e12  # time costs so much that the best speed is the highest one


class Tuning(NamedTuple):
    """The parameters of an autopilot that shape its flight."""

    cruise_mps: float
    top_mps: float  # a speed command cannot exceed this
    climb_mps: float
    descent_mps: float
    acceleration_mps2: float
    vertical_acceleration_mps2: float
    jerk_mps3: float
    turning_mps2: float
    acceptance_m: float  # how far from a waypoint the turn may begin
    landing_mps: float
    landing_height_m: float  # below this, a landing slows to `landing_mps`


def tuning_of(firmware: str, vehicle: Vehicle) -> Tuning:
    """Return the tuning of "PX4" or "ArduPilot": the vehicle's own if it has one, else stock."""
    section = vehicle.autopilot
    if section is None or section.firmware != firmware.lower():
        section = AutopilotSection.model_validate({"firmware": firmware})
    values = parameter_values(section)
    if section.firmware == PX4:
        return Tuning(
            cruise_mps=min(values["MPC_XY_CRUISE"], values["MPC_XY_VEL_MAX"]),
            top_mps=values["MPC_XY_VEL_MAX"],
            climb_mps=min(values["MPC_Z_V_AUTO_UP"], values["MPC_Z_VEL_MAX_UP"]),
            descent_mps=min(values["MPC_Z_V_AUTO_DN"], values["MPC_Z_VEL_MAX_DN"]),
            acceleration_mps2=values["MPC_ACC_HOR"],
            vertical_acceleration_mps2=min(values["MPC_ACC_UP_MAX"], values["MPC_ACC_DOWN_MAX"]),
            jerk_mps3=values["MPC_JERK_AUTO"],
            turning_mps2=values["MPC_XY_TRAJ_P"] * values["MPC_ACC_HOR"],
            acceptance_m=values["NAV_ACC_RAD"],
            landing_mps=values["MPC_LAND_SPEED"],
            landing_height_m=(values["MPC_LAND_ALT1"] + values["MPC_LAND_ALT2"]) / 2,
        )
    return Tuning(
        cruise_mps=values["WPNAV_SPEED"] / 100,
        top_mps=math.inf,
        climb_mps=values["WPNAV_SPEED_UP"] / 100,
        descent_mps=values["WPNAV_SPEED_DN"] / 100,
        acceleration_mps2=values["WPNAV_ACCEL"] / 100,
        vertical_acceleration_mps2=values["WPNAV_ACCEL_Z"] / 100,
        jerk_mps3=values["WPNAV_JERK"],
        turning_mps2=values["WPNAV_ACCEL"] / 100,
        acceptance_m=values["WPNAV_RADIUS"] / 100,
        landing_mps=values["LAND_SPEED"] / 100,
        landing_height_m=values["LAND_ALT_LOW"] / 100,
    )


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


class AutopilotModel:
    """A model of how an autopilot flies one mission.

    A mission from a table is flown by the vehicle's firmware, or else by PX4. Like the speed of a
    DO_CHANGE_SPEED, every speed here is horizontal.

    Args:
        vehicle: The aircraft.
        mission: The route and its speed commands.
        options: The wind, payload, charge and speed caps.
        energy_model: The vehicle's model, if the caller has one already.

    Attributes:
        own_speeds_mps: For each leg, the file's command, else its expected speed or the firmware's.

    Raises:
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        mission: Mission,
        options: Options | None = None,
        energy_model: EnergyModel | None = None,
    ) -> None:
        self._energy_model = energy_model or EnergyModel(vehicle)
        self._vehicle, self._mission, self._options = vehicle, mission, options or Options()
        options, orders = self._options, mission.orders or _orders_of_table(mission, vehicle)
        self.firmware, self._tuning = orders.firmware, tuning_of(orders.firmware, vehicle)
        climb_mps = min(self._tuning.climb_mps, options.climb_mps or math.inf)
        descent_mps = min(self._tuning.descent_mps, options.descent_mps or math.inf)
        airframe = vehicle.with_autopilot(IDEAL)  # the limits on a streamed plan do not apply
        self._envelope = envelope_of(
            airframe, options.payload_kg, options.wind_mps, False, climb_mps, descent_mps
        )
        self._landing_mps = min(self._tuning.landing_mps, float(self._envelope.limits.descent_mps))
        self._legs = self._legs_of(orders)
        self._level_share = np.hypot(*self._legs.direction[:, :2].T)
        self.level = self._level_share > MIN_LEVEL_SHARE  # the legs on which a speed has an effect
        self._top_mps = self._top_along_legs_mps(orders)
        self._corner_mps = self._corner_limits_mps()
        # A ground station never sends `hoverSpeed`, so it counts only if it is the lower speed.
        usual_mps = min(mission.autopilot_speed_mps or math.inf, self._tuning.cruise_mps)
        self.own_speeds_mps = np.where(orders.level_mps < math.inf, orders.level_mps, usual_mps)[1:]

    @property
    def top_speeds_mps(self) -> Floats:
        """The highest speed that the aircraft can sustain on each leg's course."""
        ground_m = self._mission.positions_m * (1, 1, 0)
        return np.where(self.level, self._fastest_mps(ground_m, math.inf), math.inf)

    def fly(self, speeds_mps: ArrayLike | None = None) -> AutopilotFlight:
        """Forecast the flight at one speed, or one for each leg; by default at the file's own.

        Raises `OptionError` if the speeds are too low, or their number is wrong.
        """
        commanded_mps = self._checked(self.own_speeds_mps if speeds_mps is None else speeds_mps)
        steps = self._steps(commanded_mps, self._envelope.physics)
        first_hold_s = self._mission.hold_s[0]
        ends_s = first_hold_s + steps.duration_s.sum(axis=1).cumsum()
        times_s = np.append(0.0, ends_s - steps.duration_s[:, HOLD])

        durations_s = np.append(first_hold_s, steps.duration_s)
        parts = np.minimum(np.ceil(durations_s / MAX_STEP_S), MAX_PANELS).astype(np.int64)
        parts[0] += not parts.any()  # a forecast needs a step, but cannot time an empty one
        steps_s = (durations_s / np.maximum(parts, 1)).repeat(parts)
        step_speeds_mps = np.append(0.0, steps.speed_mps).repeat(parts)

        def power_in(physics: Physics) -> PowerProfile:
            power_w = self._steps(commanded_mps, physics).power_w
            return PowerProfile(steps_s, np.append(power_w[0, HOLD], power_w).repeat(parts))

        options, duration_s = self._options, float(ends_s[-1])
        power = power_in(self._envelope.physics)
        mean_mps = float(steps_s @ step_speeds_mps) / (duration_s or 1.0)
        motion = GroundMotion(power_in, mean_mps, self._mission.positions_m[0, 2])
        conditions = EnergyConditions(options.payload_kg, options.wind_mps)
        forecast = self._energy_model.predict(
            FlightProfile(power, times_s, motion, conditions),
            Charge(options.soc, temperature_c=options.battery_temperature_c),
        )
        return AutopilotFlight(
            self.firmware, forecast, duration_s, times_s, commanded_mps, power, step_speeds_mps
        )

    def leg_energies_j(self, speeds_mps: ArrayLike) -> Floats:
        """Return each leg's uncorrected energy at these speeds, including the hold at its end."""
        steps = self._steps(self._checked(speeds_mps), self._envelope.physics)
        return np.einsum("ij,ij->i", steps.duration_s, steps.power_w)

    def _checked(self, speeds_mps: ArrayLike) -> Floats:
        given, count = np.asarray(speeds_mps, dtype=np.float64), len(self._top_mps)
        if given.shape not in ((), (count,)) or not (given >= MIN_SPEED_MPS).all():
            raise OptionError(
                f"speeds_mps must be one speed, or one for each of the {count} legs, "
                f"of at least {MIN_SPEED_MPS} m/s"
            )
        return np.full(count, given)

    def _steps(self, speeds_mps: Floats, physics: Physics) -> ProfileSteps:
        cruise_mps = np.minimum(self._top_mps, _along(speeds_mps, self._level_share))
        limits = cruise_mps, self._corner_mps, self._tuning.jerk_mps3, self._landing_mps
        return fly_legs(physics, self._legs, *limits)

    def _legs_of(self, orders: Orders) -> Legs:
        tuning, mission, agility = self._tuning, self._mission, self._envelope.agility
        chords_m = np.diff(mission.positions_m, axis=0)
        length_m = np.linalg.norm(chords_m, axis=1)
        length_m[length_m < SAME_PLACE_M] = 0
        direction = chords_m / np.where(length_m > 0, length_m, math.inf)[:, None]
        level_mps2 = min(tuning.acceleration_mps2, agility.acceleration_mps2)
        acceleration_mps2 = np.minimum(
            _along(level_mps2, np.hypot(*direction[:, :2].T)),
            _along(tuning.vertical_acceleration_mps2, np.abs(direction[:, 2])),
        )
        lands = orders.lands[1:] & (direction[:, 2] < MIN_LEVEL_SHARE - 1)
        landing_m = np.where(lands, np.minimum(length_m, tuning.landing_height_m), 0.0)
        turn_rad = np.abs((np.nan_to_num(np.diff(mission.yaw_rad)) + math.pi) % math.tau - math.pi)
        turn_s = np.where(length_m == 0, turn_rad / agility.yaw_rate_rad_per_s, 0.0)
        slow_s = landing_m / self._landing_mps + turn_s
        return Legs(direction, length_m - landing_m, acceleration_mps2, slow_s, mission.hold_s[1:])

    def _top_along_legs_mps(self, orders: Orders) -> Floats:
        rise = self._legs.direction[:, 2]
        vertical_mps = np.where(rise > 0, orders.climb_mps[1:], orders.descent_mps[1:])
        caps_mps = _along(vertical_mps, np.abs(rise))
        if self._mission.orders is None:  # a table's cap is on the whole velocity
            caps_mps = np.fmin(caps_mps, self._mission.speed_mps[1:])
        top_mps = self._fastest_mps(self._mission.positions_m, caps_mps)
        return np.where(self._legs.direction.any(axis=1), top_mps, 0.0)

    def _fastest_mps(self, points_m: Floats, caps_mps: Floats | float) -> Floats:
        physics, limits, agility, speed_mps, *_ = self._envelope
        legs = np.zeros(len(points_m) - 1, Leg.dtype)
        limit_mps = min(self._vehicle.limits.speed_m_per_s or math.inf, self._tuning.top_mps)
        speed_mps = min(speed_mps, limit_mps, self._options.speed_mps or math.inf)
        legs["speed_mps"] = np.minimum(caps_mps, speed_mps)
        return cruise_speeds(physics, limits, agility, points_m, legs, HUGE_TIME_COST_W)

    def _corner_limits_mps(self) -> Floats:
        """The speed on an arc that leaves each leg at the acceptance radius, as PX4 computes it."""
        legs, tuning = self._legs, self._tuning
        ground = legs.direction[:, :2] / np.maximum(self._level_share, MIN_LEVEL_SHARE)[:, None]
        cosine = np.einsum("ij,ij->i", ground[:-1], ground[1:]).clip(-1, 1)
        radius_m = tuning.acceptance_m * np.sqrt((1 + cosine) / np.maximum(1 - cosine, 1e-12))
        passes = self.level[:-1] & self.level[1:] & (legs.hold_s[:-1] == 0)
        return np.pad(np.where(passes, np.sqrt(tuning.turning_mps2 * radius_m), 0.0), 1)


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
        options: The wind, payload, charge and speed caps.
        speeds_mps: One horizontal speed, or one for each leg. By default, the file's own.

    Returns:
        The forecast, with the flight's times, speeds and power.

    Raises:
        OptionError: The speeds are too low, or their number is wrong.
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
    """
    return AutopilotModel(vehicle, mission, options).fly(speeds_mps)


def without_caps(options: Options) -> Options:
    """Return the options without speed caps, which an autopilot obeys only if its file has them."""
    return replace(options, speed_mps=None, climb_mps=None, descent_mps=None)


def _along(limit: Floats | float, share: Floats) -> Floats:
    """Convert a limit on one component of the motion to a limit along the leg: limit / share."""
    return limit / np.maximum(share, 1e-9)


def _orders_of_table(mission: Mission, vehicle: Vehicle) -> Orders:
    unset, lands = np.full(len(mission), math.inf), np.zeros(len(mission), dtype=bool)
    named = vehicle.autopilot.firmware if vehicle.autopilot else PX4
    return Orders(
        FIRMWARE_NAMES.get(named, "PX4"), np.fmin(mission.speed_mps, unset), unset, unset, lands
    )
