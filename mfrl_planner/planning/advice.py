"""Which few autopilot parameters would save how much energy. Nothing is sent to the aircraft.

Only limits are raised, never gains, and only as far as the vehicle file says that the aircraft can
go. Each saving is the difference between two forecasts.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.parameters import IDEAL, PX4, parameter_values
from mfrl_planner.autopilot.stream_limits import SPEED_SHARE, VERTICAL_SPEED_SHARE
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.autopilot import fly_as_autopilot, without_caps
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.performance import performance
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

MAX_CHANGES = 5
MIN_SAVING = 0.003  # of the energy; a parameter that saves less is not worth a test flight
MAX_TILT_DEG, MAX_SPEED_MPS, MAX_VERTICAL_SPEED_MPS = 45.0, 20.0, 5.0
CRUISE_ACCELERATION_SHARE = 0.7  # of what the tilt gives; drag takes the rest


class ParameterChange(NamedTuple):
    """One advised change, under the name and in the unit that the aircraft's firmware uses."""

    name: str
    old: float
    new: float
    saving_wh: float  # what would be lost if only this change were left out


@dataclass(frozen=True)
class Advice:
    """The advised changes, and the missions' energy before and after them."""

    changes: list[ParameterChange]  # the greatest saving first
    energy_wh: float  # of all the missions, as the parameters are
    advised_energy_wh: float
    autopilot: AutopilotSection  # with the changes made


def advise(
    vehicle: Vehicle, missions: Sequence[Mission], options: Options, mission_mode: bool
) -> Advice:
    """Find the few autopilot parameters whose change saves the most energy.

    Args:
        vehicle: The aircraft, with its autopilot's present parameters.
        missions: The missions whose total energy is compared.
        options: The conditions in which they are flown.
        mission_mode: True if the autopilot flies them by itself, and False for streamed plans.

    Returns:
        At most `MAX_CHANGES` changes, and the energy before and after them.

    Raises:
        OptionError: The vehicle names neither PX4 nor ArduPilot.
    """
    section = vehicle.autopilot
    if section is None or section.firmware == IDEAL:
        raise OptionError(
            "advice is for one firmware; name px4 or ardupilot, or give a parameter file, with "
            "--autopilot"
        )
    values = parameter_values(section)
    targets = (_mission_mode_targets if mission_mode else _stream_targets)(vehicle, values, options)
    changes = {name: value for name, value in targets.items() if value > 1.01 * values[name]}

    def energy_wh(made: dict[str, float]) -> float:
        changed = vehicle.with_autopilot(_with_changes(section, made))
        return sum(map(_forecaster(changed, options, mission_mode), missions))

    before_wh = energy_wh({})
    # Limits bind together, so start with all the changes and drop the least useful in turn.
    while True:
        after_wh = energy_wh(changes)
        savings_wh = {
            name: energy_wh({key: changes[key] for key in changes if key != name}) - after_wh
            for name in changes
        }
        ranked = sorted(changes, key=savings_wh.__getitem__, reverse=True)
        if not ranked or (
            len(ranked) <= MAX_CHANGES and savings_wh[ranked[-1]] >= MIN_SAVING * before_wh
        ):
            break
        del changes[ranked[-1]]
    listed = []
    for name in ranked:
        written, factor = _spelling(section, name)
        listed.append(
            ParameterChange(
                written, values[name] / factor, changes[name] / factor, savings_wh[name]
            )
        )
    return Advice(listed, before_wh, after_wh, _with_changes(section, changes))


def _forecaster(
    vehicle: Vehicle, options: Options, mission_mode: bool
) -> Callable[[Mission], float]:
    if not mission_mode:
        planner = Planner(vehicle)
        return lambda mission: planner.plan(mission, **vars(options)).forecast.energy_wh

    options = without_caps(options)
    return lambda mission: fly_as_autopilot(vehicle, mission, options).forecast.energy_wh


def _stream_targets(
    vehicle: Vehicle, values: dict[str, float], options: Options
) -> dict[str, float]:
    """Parameter values just high enough that the vehicle file's own limits are the active ones."""
    speed_mps, climb_mps, descent_mps = _airframe_speeds_mps(vehicle, options)
    tilt_deg = min(vehicle.limits.tilt_deg, MAX_TILT_DEG)
    if vehicle.autopilot and vehicle.autopilot.firmware == PX4:
        return {
            "MPC_XY_VEL_MAX": _rounded_up(speed_mps / SPEED_SHARE),
            "MPC_Z_VEL_MAX_UP": _rounded_up(climb_mps / VERTICAL_SPEED_SHARE),
            "MPC_Z_VEL_MAX_DN": _rounded_up(descent_mps / VERTICAL_SPEED_SHARE),
            "MPC_TILTMAX_AIR": tilt_deg,
        }
    targets = {"ANGLE_MAX": 100 * tilt_deg, "PSC_JERK_XY": 10.0, "PSC_JERK_Z": 10.0}
    return targets | ({"PSC_ANGLE_MAX": tilt_deg} if values["PSC_ANGLE_MAX"] else {})


def _mission_mode_targets(
    vehicle: Vehicle, values: dict[str, float], options: Options
) -> dict[str, float]:
    speed_mps, climb_mps, descent_mps = _airframe_speeds_mps(vehicle, options)
    limits = envelope_of(vehicle, options.payload_kg).limits
    acceleration_mps2 = round(min(CRUISE_ACCELERATION_SHARE * float(limits.demand_mps2), 5.0), 1)
    if vehicle.autopilot and vehicle.autopilot.firmware == PX4:
        return {
            "MPC_XY_CRUISE": speed_mps,
            "MPC_XY_VEL_MAX": speed_mps,
            "MPC_ACC_HOR": acceleration_mps2,
            "MPC_JERK_AUTO": 8.0,
            "MPC_Z_V_AUTO_UP": min(climb_mps, values["MPC_Z_VEL_MAX_UP"]),
            "MPC_Z_V_AUTO_DN": min(descent_mps, values["MPC_Z_VEL_MAX_DN"]),
        }
    return {
        "WPNAV_SPEED": 100 * speed_mps,
        "WPNAV_ACCEL": round(100 * acceleration_mps2),
        "WPNAV_JERK": 4.0,
        "WPNAV_ACCEL_Z": round(100 * min(GRAVITY_MPS2 * (float(limits.load) - 1), 2.0), -1),
        "WPNAV_SPEED_UP": 100 * climb_mps,
        "WPNAV_SPEED_DN": 100 * descent_mps,
    }


def _airframe_speeds_mps(vehicle: Vehicle, options: Options) -> tuple[float, float, float]:
    """The speed of greatest range, and the vertical limits. Where the file gives none, 0."""
    best_mps = performance(vehicle, options.payload_kg)["range"].speed_mps
    limits = vehicle.limits
    return (
        min(math.floor(10 * best_mps + 0.01) / 10, MAX_SPEED_MPS),
        min(limits.climb_m_per_s or 0.0, MAX_VERTICAL_SPEED_MPS),
        min(limits.descent_m_per_s or 0.0, MAX_VERTICAL_SPEED_MPS),
    )


def _rounded_up(value: float) -> float:
    return math.ceil(10 * value) / 10


def _spelling(section: AutopilotSection, name: str) -> tuple[str, float]:
    """This firmware version's name for a parameter, and the factor to ArduPilot 4.6's unit."""
    own = {written.upper() for written in section.parameters}
    later = [new for new, (old, _) in RENAMED.items() if old == name]
    if name in own or not (later and own & RENAMED.keys()):
        return name, 1.0
    written = next((new for new in later if new in own), later[-1])
    return written, RENAMED[written][1]


def _with_changes(section: AutopilotSection, changes: dict[str, float]) -> AutopilotSection:
    parameters = {name.upper(): value for name, value in section.parameters.items()}
    for name, value in changes.items():
        written, factor = _spelling(section, name)
        parameters[written] = value / factor
    return section.model_copy(update={"parameters": parameters})
