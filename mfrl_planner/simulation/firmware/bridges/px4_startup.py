"""The start-up script that PX4 is given in place of its own `rcS`.

It starts the modules that fly a multirotor, from the firmware's own multirotor defaults, and one
MAVLink instance. So a build with more modules flies the same, and no slower.
"""

from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S, STATUS_RATE_HZ
from mfrl_planner.simulation.firmware.bridges.frame_parameters import Parameters
from mfrl_planner.simulation.firmware.gnss import GNSS_PERIOD_S

PHYSICS_PORT, LINK_PORT, FIRMWARE_LINK_PORT = 4560, 14540, 14580
IMU_RATE_HZ = 250
STARTED_FILE, LOG_CLOSED_FILE = "started", "log_closed"
_IMU_ID, _MAGNETOMETER_ID = 1310988, 197388  # PX4's device numbers for simulated sensors
SIMULATION_PARAMETERS: Parameters = {
    "SYS_AUTOSTART": 4001,  # any airframe number; nothing is loaded from it
    "MAV_PROTO_VER": 2,
    # The sensors count as calibrated.
    "CAL_ACC0_ID": _IMU_ID,
    "CAL_GYRO0_ID": _IMU_ID,
    "CAL_MAG0_ID": _MAGNETOMETER_ID,
    "CAL_MAG0_PRIO": 50,
    "IMU_INTEG_RATE": IMU_RATE_HZ,
    "EKF2_GPS_DELAY": 1000 * GNSS_PERIOD_S,
    "EKF2_REQ_GPS_H": 1,  # s of good fixes before they are used
    # There is no radio, power module or processor load to check.
    "COM_RC_IN_MODE": 4,
    "CBRK_SUPPLY_CHK": 894281,
    "COM_CPU_MAX": -1,
    "COM_RAM_MAX": -1,
    # The pack is reported for the log, and starts no failsafe.
    "COM_FLTT_LOW_ACT": 0,
    "BAT_LOW_THR": 0,
    "BAT_CRIT_THR": 0,
    "BAT_EMERGEN_THR": 0,
}
_STREAM_RATES_HZ = {
    "LOCAL_POSITION_NED": 1 / PERIOD_S,
    "HEARTBEAT": STATUS_RATE_HZ,
    "EXTENDED_SYS_STATE": STATUS_RATE_HZ,
    "GPS_GLOBAL_ORIGIN": 1,
    "HOME_POSITION": 1,
    "STATUSTEXT": 20,
}


def startup_script(parameters: Parameters, logging: bool) -> str:
    """Return a script that starts PX4, creates `STARTED_FILE`, and closes the log on any input."""
    port = f"-u {FIRMWARE_LINK_PORT}"
    settings = SIMULATION_PARAMETERS | parameters
    commands = [
        *(f"param set {name} {value:.9g}" for name, value in settings.items()),
        "dataman start",
        f"simulator_mavlink start -c {PHYSICS_PORT}",
        "sensors start",
        "commander start",
        "pwm_out_sim start -m sim",
        ". etc/init.d/rc.mc_apps",
        "navigator start",
        f"mavlink start {port} -o {LINK_PORT} -r 100000 -m custom",
        *(f"mavlink stream {port} -s {name} -r {hz:g}" for name, hz in _STREAM_RATES_HZ.items()),
        "ekf2 start",
        *(["logger start -b 4000 -t"] if logging else []),
        "mavlink boot_complete",
    ]
    return "\n".join(
        [
            ". px4-alias.sh",
            "param select parameters.bson",
            ". etc/init.d/rc.mc_defaults",
            *(f"{command} || exit 1" for command in commands),
            f": > {STARTED_FILE}",
            "read -r line",
            "logger stop",
            f": > {LOG_CLOSED_FILE}",
            "",
        ]
    )
