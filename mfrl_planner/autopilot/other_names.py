"""Parameters that we do not keep, but that decide the value of one that we do."""

from collections.abc import Callable

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.parameters import ARDUPILOT, PARAMETERS, PX4

# Old name -> the present name, and the conversion that the firmware applies on an upgrade.
OLD_NAMES: dict[str, tuple[str, Callable[[float], float]]] = {
    # Up to PX4 1.10, these gains gave thrust instead of acceleration.
    **{
        f"MPC_{gain}": (f"MPC_{gain}_ACC", lambda value: 20 * value)
        for gain in ("XY_VEL_P", "XY_VEL_I", "XY_VEL_D", "Z_VEL_P", "Z_VEL_I")
    },
    # Up to Copter 3.3.
    **{f"STB_{axis}_P": (f"ATC_ANG_{axis}_P", float) for axis in ("RLL", "PIT", "YAW")},
    # Up to Copter 3.5.
    "POS_XY_P": ("PSC_POSXY_P", float),
    "VEL_XY_P": ("PSC_VELXY_P", float),
    "VEL_XY_I": ("PSC_VELXY_I", float),
    "POS_Z_P": ("PSC_POSZ_P", float),
    "VEL_Z_P": ("PSC_VELZ_P", float),
    "RC_FEEL_RP": ("ATC_INPUT_TC", lambda feel: 1 / (2 + max(feel, 0) / 10)),
}

# A complete list may lack these. PX4 1.6 and Copter 3.3 have all the others, under some name.
ADDED_LATER = frozenset(
    {"MPC_Z_V_AUTO_UP", "MPC_Z_V_AUTO_DN", "MPC_ACC_HOR", "MPC_JERK_AUTO", "MPC_XY_TRAJ_P"}
    | {"PSC_ANGLE_MAX", "PSC_JERK_XY", "PSC_JERK_Z", "PSC_VELXY_D", "WPNAV_JERK", "LAND_ALT_LOW"}
    | {"ATC_RATE_R_MAX", "ATC_RATE_P_MAX"}
    | {"NAV_MC_ALT_RAD", "MPC_XY_ERR_MAX", "MPC_YAWRAUTO_MAX", "MPC_TKO_SPEED", "MPC_TKO_RAMP_T"}
    | {"RTL_RETURN_ALT", "RTL_LAND_DELAY", "WPNAV_ACCEL_C", "CIRCLE_RATE", "LAND_SPEED_HIGH"}
    | {"RTL_ALT", "RTL_CLIMB_MIN", "RTL_SPEED", "RTL_LOIT_TIME"}
)


def _from_horizontal_speed(speed: float) -> dict[str, float]:
    return {"MPC_XY_VEL_MAX": speed, "MPC_XY_CRUISE": speed}


def _from_vertical_speed(speed: float) -> dict[str, float]:
    return {
        "MPC_Z_VEL_MAX_UP": speed,
        "MPC_Z_V_AUTO_UP": speed,
        "MPC_Z_VEL_MAX_DN": 0.75 * speed,
        "MPC_Z_V_AUTO_DN": 0.75 * speed,
        "MPC_TKO_SPEED": 0.6 * speed,
        "MPC_LAND_SPEED": 0.5 * speed,
    }


def _from_responsiveness(responsiveness: float) -> dict[str, float]:
    share = responsiveness * responsiveness
    return {
        "MPC_ACC_HOR": 1 + 14 * share,
        "MPC_ACC_UP_MAX": 1 + 14 * share,
        "MPC_ACC_DOWN_MAX": 0.8 + 14.2 * share,
        "MPC_JERK_AUTO": 1 + 24 * share,
        "MPC_TILTMAX_AIR": max(45, 20 + 50 * share),
    }


# Unless one of these is negative, PX4 overwrites the parameters that it stands for.
OVERRIDES: dict[str, Callable[[float], dict[str, float]]] = {
    "MPC_XY_VEL_ALL": _from_horizontal_speed,
    "MPC_Z_VEL_ALL": _from_vertical_speed,
    "SYS_VEHICLE_RESP": _from_responsiveness,
}

# Every name that is read.
FIRMWARE_OF = {name: firmware for firmware, specs in PARAMETERS.items() for name in specs}
FIRMWARE_OF |= {old: FIRMWARE_OF[name] for old, (name, _) in OLD_NAMES.items()}
FIRMWARE_OF |= dict.fromkeys(RENAMED, ARDUPILOT) | dict.fromkeys(OVERRIDES, PX4)
