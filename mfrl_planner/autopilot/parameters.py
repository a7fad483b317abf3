"""The firmware parameters that shape a flight, with their stock values and valid ranges.

Values are in the firmware's own units, as a ground station shows them. The stock values are those
of PX4 1.16 and ArduCopter 4.6.
"""

import math
from difflib import get_close_matches
from typing import NamedTuple

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle

PX4, ARDUPILOT, IDEAL = "px4", "ardupilot", "ideal"
IDEAL_TEXT = "an ideal controller"
FIRMWARE_NAMES = {PX4: "PX4", ARDUPILOT: "ArduPilot"}


class ParameterSpec(NamedTuple):
    """A parameter's stock value and valid range, in the firmware's own unit."""

    stock: float
    lowest: float
    highest: float


PARAMETERS: dict[str, dict[str, ParameterSpec]] = {
    PX4: {
        # The position and attitude controllers.
        "MPC_XY_VEL_MAX": ParameterSpec(12.0, 0.2, 50.0),  # m/s
        "MPC_Z_VEL_MAX_UP": ParameterSpec(3.0, 0.1, 20.0),
        "MPC_Z_VEL_MAX_DN": ParameterSpec(1.5, 0.1, 20.0),
        "MPC_TILTMAX_AIR": ParameterSpec(45.0, 5.0, 89.0),  # deg
        "MPC_THR_MIN": ParameterSpec(0.12, 0.0, 0.9),
        "MPC_THR_MAX": ParameterSpec(1.0, 0.1, 1.0),
        "MPC_XY_P": ParameterSpec(0.95, 0.05, 10.0),
        "MPC_XY_VEL_P_ACC": ParameterSpec(1.8, 0.1, 20.0),
        "MPC_XY_VEL_I_ACC": ParameterSpec(0.4, 0.0, 60.0),
        "MPC_XY_VEL_D_ACC": ParameterSpec(0.2, 0.0, 2.0),
        "MPC_Z_P": ParameterSpec(1.0, 0.05, 10.0),
        "MPC_Z_VEL_P_ACC": ParameterSpec(4.0, 0.1, 30.0),
        "MPC_Z_VEL_I_ACC": ParameterSpec(2.0, 0.0, 20.0),
        "MC_ROLL_P": ParameterSpec(6.5, 0.5, 30.0),
        "MC_PITCH_P": ParameterSpec(6.5, 0.5, 30.0),
        "MC_YAW_P": ParameterSpec(2.8, 0.1, 20.0),
        "MC_ROLLRATE_MAX": ParameterSpec(220.0, 10.0, 1800.0),  # deg/s
        "MC_PITCHRATE_MAX": ParameterSpec(220.0, 10.0, 1800.0),
        "MC_YAWRATE_MAX": ParameterSpec(200.0, 5.0, 1800.0),
        # Mission mode, take-off and landing.
        "MPC_XY_CRUISE": ParameterSpec(5.0, 0.1, 50.0),
        "MPC_Z_V_AUTO_UP": ParameterSpec(3.0, 0.1, 20.0),
        "MPC_Z_V_AUTO_DN": ParameterSpec(1.5, 0.1, 20.0),
        "MPC_ACC_HOR": ParameterSpec(3.0, 0.1, 30.0),  # m/s^2
        "MPC_ACC_UP_MAX": ParameterSpec(4.0, 0.1, 30.0),
        "MPC_ACC_DOWN_MAX": ParameterSpec(3.0, 0.1, 30.0),
        "MPC_JERK_AUTO": ParameterSpec(4.0, 0.1, 100.0),  # m/s^3
        "MPC_XY_TRAJ_P": ParameterSpec(0.5, 0.05, 2.0),
        "NAV_ACC_RAD": ParameterSpec(2.0, 0.01, 200.0),  # m
        "NAV_MC_ALT_RAD": ParameterSpec(0.8, 0.01, 200.0),
        "MPC_XY_ERR_MAX": ParameterSpec(2.0, 0.1, 100.0),
        "MPC_YAWRAUTO_MAX": ParameterSpec(45.0, 1.0, 1800.0),  # deg/s
        "MPC_TKO_SPEED": ParameterSpec(1.5, 0.1, 20.0),
        "MPC_TKO_RAMP_T": ParameterSpec(3.0, 0.0, 60.0),  # s
        "RTL_RETURN_ALT": ParameterSpec(30.0, 0.0, 10000.0),  # m
        "RTL_LAND_DELAY": ParameterSpec(0.0, -1.0, 3600.0),  # s; -1 waits for the pilot
        "MPC_LAND_SPEED": ParameterSpec(0.7, 0.05, 5.0),
        "MPC_LAND_ALT1": ParameterSpec(10.0, 0.0, 200.0),
        "MPC_LAND_ALT2": ParameterSpec(5.0, 0.0, 200.0),
    },
    ARDUPILOT: {
        # The position and attitude controllers.
        "ANGLE_MAX": ParameterSpec(3000.0, 500.0, 8000.0),  # 0.01 deg
        "PSC_ANGLE_MAX": ParameterSpec(0.0, 0.0, 80.0),  # deg; 0 leaves it to ANGLE_MAX
        "PSC_JERK_XY": ParameterSpec(5.0, 0.5, 100.0),  # m/s^3
        "PSC_JERK_Z": ParameterSpec(5.0, 0.5, 100.0),
        "PSC_POSXY_P": ParameterSpec(1.0, 0.05, 10.0),
        "PSC_VELXY_P": ParameterSpec(2.0, 0.1, 20.0),
        "PSC_VELXY_I": ParameterSpec(1.0, 0.0, 20.0),
        "PSC_VELXY_D": ParameterSpec(0.25, 0.0, 2.0),
        "PSC_POSZ_P": ParameterSpec(1.0, 0.05, 10.0),
        "PSC_VELZ_P": ParameterSpec(5.0, 0.1, 30.0),
        "ATC_INPUT_TC": ParameterSpec(0.15, 0.0, 1.0),  # s
        "ATC_RATE_FF_ENAB": ParameterSpec(1.0, 0.0, 1.0),
        "ATC_ANG_RLL_P": ParameterSpec(4.5, 0.5, 50.0),
        "ATC_ANG_PIT_P": ParameterSpec(4.5, 0.5, 50.0),
        "ATC_ANG_YAW_P": ParameterSpec(4.5, 0.1, 50.0),
        "ATC_ACCEL_R_MAX": ParameterSpec(110000.0, 0.0, 1e6),  # 0.01 deg/s^2; 0 is no limit
        "ATC_ACCEL_P_MAX": ParameterSpec(110000.0, 0.0, 1e6),
        "ATC_RATE_R_MAX": ParameterSpec(0.0, 0.0, 1800.0),  # deg/s; 0 is no limit
        "ATC_RATE_P_MAX": ParameterSpec(0.0, 0.0, 1800.0),
        "ATC_SLEW_YAW": ParameterSpec(6000.0, 500.0, 1e5),  # 0.01 deg/s
        # Mission mode. The two accelerations also set how guided mode corrects an error.
        "WPNAV_SPEED": ParameterSpec(1000.0, 10.0, 5000.0),  # cm/s
        "WPNAV_SPEED_UP": ParameterSpec(250.0, 10.0, 2000.0),
        "WPNAV_SPEED_DN": ParameterSpec(150.0, 10.0, 2000.0),
        "WPNAV_ACCEL": ParameterSpec(250.0, 0.0, 3000.0),  # cm/s^2; 0 is the stock value
        "WPNAV_ACCEL_Z": ParameterSpec(100.0, 10.0, 3000.0),
        "WPNAV_JERK": ParameterSpec(1.0, 0.0, 100.0),  # m/s^3; 0 takes the acceleration's value
        "WPNAV_RADIUS": ParameterSpec(200.0, 1.0, 20000.0),  # cm
        "WPNAV_ACCEL_C": ParameterSpec(0.0, 0.0, 6000.0),  # cm/s^2; 0 is twice WPNAV_ACCEL
        "CIRCLE_RATE": ParameterSpec(20.0, -360.0, 360.0),  # deg/s
        "RTL_ALT": ParameterSpec(1500.0, 0.0, 1e6),  # cm
        "RTL_CLIMB_MIN": ParameterSpec(0.0, 0.0, 1e5),
        "RTL_SPEED": ParameterSpec(0.0, 0.0, 5000.0),  # cm/s; 0 leaves it to WPNAV_SPEED
        "RTL_LOIT_TIME": ParameterSpec(5000.0, 0.0, 3.6e6),  # ms
        "LAND_SPEED_HIGH": ParameterSpec(0.0, 0.0, 2000.0),  # cm/s; 0 leaves it to WPNAV_SPEED_DN
        "LAND_SPEED": ParameterSpec(50.0, 5.0, 500.0),  # cm/s
        "LAND_ALT_LOW": ParameterSpec(1000.0, 0.0, 20000.0),  # cm
    },
}


def parameter_values(section: AutopilotSection) -> dict[str, float]:
    """Every parameter of the section's firmware: its own value where given, else the stock one.

    ArduPilot's are under their 4.6 names and units. Raises `VehicleError` for a name that is
    unknown or given twice, and for a value out of range.
    """
    specs, given = PARAMETERS.get(section.firmware, {}), {}
    renamed = RENAMED if section.firmware == ARDUPILOT else {}
    for written, value in section.parameters.items():
        name, factor = renamed.get(written.upper(), (written.upper(), 1.0))
        if name not in specs:
            similar = get_close_matches(written.upper(), [*specs, *renamed], 1)
            hint = f"; did you mean {similar[0]}?" if similar else ""
            raise VehicleError(
                f"autopilot.parameters: {written} is not a parameter that is used "
                f"for {section.firmware}{hint}"
            )
        if name in given:
            raise VehicleError(f"autopilot.parameters: {written} sets {name} a second time")
        _, lowest, highest = specs[name]
        if not lowest - 1e-6 * abs(lowest) <= value * factor <= highest * (1 + 1e-6):
            raise VehicleError(
                f"autopilot.parameters: {written} is {value:g}, but must be from "
                f"{lowest / factor:g} to {highest / factor:g}"
            )
        given[name] = value * factor
    values = {name: spec.stock for name, spec in specs.items()} | given
    if section.firmware == ARDUPILOT:
        values["WPNAV_ACCEL"] = values["WPNAV_ACCEL"] or specs["WPNAV_ACCEL"].stock
        values["WPNAV_JERK"] = values["WPNAV_JERK"] or values["WPNAV_ACCEL"] / 100
    return values


def autopilot_text(vehicle: Vehicle) -> str:
    """Return a few words that name the vehicle's autopilot, such as "stock PX4"."""
    section = vehicle.autopilot
    if section is None:
        return "stock PX4 or ArduPilot"
    if section.firmware == IDEAL:
        return IDEAL_TEXT
    values, name = parameter_values(section), FIRMWARE_NAMES[section.firmware]
    specs = PARAMETERS[section.firmware]
    changed = sum(not math.isclose(values[key], specs[key].stock, rel_tol=1e-6) for key in specs)
    return (
        f"{name} with {changed} changed parameter{'s' * (changed > 1)}"
        if changed
        else f"stock {name}"
    )


def stated_firmware(vehicle: Vehicle) -> str | None:
    """Return "PX4" or "ArduPilot" if the vehicle is known to run it, and else None.

    This goes before what the format of a mission file suggests.
    """
    section = vehicle.autopilot
    return None if section is None or section.is_unchecked else FIRMWARE_NAMES.get(section.firmware)


def autopilots_of(vehicle: Vehicle) -> tuple[AutopilotSection, ...]:
    """Return the autopilots that plans must suit: the vehicle's, both stock ones, or none."""
    if vehicle.autopilot is None:
        return AutopilotSection(firmware="ardupilot"), AutopilotSection(firmware="px4")
    return () if vehicle.autopilot.firmware == IDEAL else (vehicle.autopilot,)
