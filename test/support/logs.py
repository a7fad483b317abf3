"""One known flight, and writers that log it as each format's definition says."""

import struct
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from mfrl_planner.logs import FlightLog

START_UNIX_S = 1_700_000_000.0
BOOT_S = 50.0
NED_FROM_ENU = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
FLU_FROM_FRD = np.diag([1.0, -1, -1])
CLIMB, CRUISE, DESCENT = (0, 0, 2), (5, -3, 0), (0, 0, -2)
REST = (0, 0, 0)
SORTIE = [(4, REST), (5, CLIMB), (8, CRUISE), (5, DESCENT), (4, REST)]


def flight(stages=SORTIE, rate_hz=10):
    """Each stage is seconds and a velocity. The aircraft flies wherever it is above 1 cm."""
    steps = np.concatenate([np.tile(v, (round(s * rate_hz), 1)) for s, v in stages]).astype(float)
    time_s = np.arange(len(steps)) / rate_hz
    position_m = cumulative_trapezoid(steps, time_s, axis=0, initial=0)
    flying = position_m[:, 2] > 0.01
    yaw_pitch_roll = np.column_stack([0.4 + time_s / 4, 0.03 * steps[:, 0], 0.06 * steps[:, 1]])
    return FlightLog(
        "truth",
        time_s,
        START_UNIX_S,
        position_m=position_m,
        velocity_mps=steps,
        attitude_xyzw=Rotation.from_euler("ZYX", yaw_pitch_roll).as_quat(),
        voltage_v=16.5 - 1.5 * time_s / time_s[-1],
        current_a=np.where(flying, 20 + np.sin(time_s), 0.5),
        temperature_c=25 + 5 * time_s / time_s[-1],
        rotor_speeds_rad_per_s=np.outer(flying, [500.0, 520, 540, 560]),
        landed=~flying,
    )


class Ned(NamedTuple):
    """A sample as an autopilot has it."""

    boot_us: int
    unix_us: int
    position: np.ndarray
    velocity: np.ndarray
    wxyz: np.ndarray
    roll_pitch_yaw: np.ndarray
    voltage: float
    current: float
    temperature: float
    rpm: np.ndarray
    landed: bool


def ned_samples(log):
    matrices = NED_FROM_ENU @ Rotation.from_quat(log.attitude_xyzw).as_matrix() @ FLU_FROM_FRD
    turn = Rotation.from_matrix(matrices)
    return map(
        Ned,
        np.round((BOOT_S + log.time_s) * 1e6).astype(int).tolist(),
        np.round((START_UNIX_S + log.time_s) * 1e6).astype(int).tolist(),
        log.position_m @ NED_FROM_ENU,
        log.velocity_mps @ NED_FROM_ENU,
        turn.as_quat()[:, [3, 0, 1, 2]],
        turn.as_euler("ZYX")[:, ::-1],
        log.voltage_v,
        log.current_a,
        log.temperature_c,
        log.rotor_speeds_rad_per_s * 30 / np.pi,
        log.landed.tolist(),
    )


def write_ulog(log, path, packs=((1, 1, 0),)):
    """Each pack is its share of the voltage and of the current, and its source."""

    def record(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    local = "float x;float y;float z;float vx;float vy;float vz;bool xy_valid;bool v_xy_valid"
    battery = "float voltage_v;float current_a;float temperature;uint8_t source"
    topics = [
        ("vehicle_local_position", local, "6f??", lambda s: (*s.position, *s.velocity, 1, 1)),
        ("vehicle_attitude", "float[4] q", "4f", lambda s: s.wxyz),
        ("vehicle_land_detected", "bool landed", "?", lambda s: [s.landed]),
        ("vehicle_gps_position", "uint64_t time_utc_usec", "Q", lambda s: [s.unix_us]),
        ("esc_status", "esc_report[5] esc", "5i", lambda s: [*s.rpm.round().astype(int), 0]),
    ] + [
        (
            "battery_status",
            battery,
            "3fB",
            lambda s, p=pack: (s.voltage * p[0], s.current * p[1], s.temperature, p[2]),
        )
        for pack in packs
    ]
    parts = [b"ULog\x01\x12\x35\x01" + bytes(8), record("F", b"esc_report:int32_t esc_rpm;")]
    parts += [record("F", f"{name}:uint64_t timestamp;{f};".encode()) for name, f, *_ in topics]
    for number, (name, *_) in enumerate(topics):
        parts.append(record("A", struct.pack("<BH", max(number - 5, 0), number) + name.encode()))
    for sample in ned_samples(log):
        for number, (*_, codes, values) in enumerate(topics):
            body = struct.pack(f"<HQ{codes}", number, sample.boot_us, *values(sample))
            parts.append(record("D", body))
        parts.append(record("S", bytes.fromhex("2f731320250cbb12")))
    path.write_bytes(b"".join(parts))


def _centidegrees(sample):
    roll, pitch, yaw = np.round(np.degrees(sample.roll_pitch_yaw) * 100).astype(int)
    return roll, pitch, yaw % 36_000


def write_dataflash(log, path, old=False, packs=((1, 1, 4),)):
    """As Copter 4 does, or as 3.3 did. A pack's third number is its BATT_MONITOR."""
    formats = {
        "FMT": ("BBnNZ", "Type,Length,Name,Format,Columns"),
        "PARM": ("QNf", "TimeUS,Name,Value"),
        "XKF1": ("QBffffff", "TimeUS,C,VN,VE,VD,PN,PE,PD"),
        "EKF1": ("Qffffff", "TimeUS,VN,VE,VD,PN,PE,PD"),
        "ATT": ("QccC", "TimeUS,Roll,Pitch,Yaw"),
        "BAT": ("QBffc", "TimeUS,Inst,Volt,Curr,Temp"),
        "CURR": ("QhhH", "TimeUS,Volt,Curr,Vcc"),
        "ESC": ("QBf", "TimeUS,Instance,RPM"),
        "GPS": ("QBIH", "TimeUS,Status,GMS,GWk"),
        "EV": ("QB", "TimeUS,Id"),
    }
    codes = str.maketrans({"n": "4s", "N": "16s", "Z": "64s", "c": "h", "C": "H"})
    layouts = {name: struct.Struct("<" + f[0].translate(codes)) for name, f in formats.items()}
    numbers = {name: 128 + place for place, name in enumerate(formats)}
    parts = []

    def put(name, *values):
        parts.append(bytes([0xA3, 0x95, numbers[name]]) + layouts[name].pack(*values))

    for name, texts in formats.items():
        put("FMT", numbers[name], layouts[name].size + 3, *(t.encode() for t in (name, *texts)))
    for instance, pack in enumerate(packs):
        put("PARM", 0, f"BATT{instance + 1 if instance else ''}_MONITOR".encode(), pack[2])
    landed = True
    for s in ned_samples(log):
        if old:
            put("EKF1", s.boot_us, *s.velocity, *s.position)
            put("CURR", s.boot_us, round(s.voltage * 100), round(s.current * 100), 5000)
        else:
            put("XKF1", s.boot_us, 0, *s.velocity, *s.position)
            put("XKF1", s.boot_us, 1, *s.velocity + 1, *s.position + 5)
            for instance, (volts, amps, _) in enumerate(packs):
                readings = s.voltage * volts, s.current * amps, round(s.temperature * 100)
                put("BAT", s.boot_us, instance, *readings)
            for instance, rpm in enumerate(s.rpm):
                put("ESC", s.boot_us, instance, rpm)
        put("ATT", s.boot_us, *_centidegrees(s))
        week, ms = divmod(s.unix_us // 1000 - (315_964_800 - 18) * 1000, 604_800_000)
        put("GPS", s.boot_us, 3, ms, week)
        if s.landed != landed:
            put("EV", s.boot_us, 18 if (landed := s.landed) else 28)
    path.write_bytes(b"".join(parts))


def write_telemetry(log, path, old=False, systems=(1,), reboot_s=np.inf):
    """Over a link with jitter, beside a ground station. `old` is MAVLink 1 with vz upward."""
    from pymavlink.dialects.v20 import common

    rng = np.random.default_rng(0)
    parts = []

    def put(system, sample, message):
        packet = message.pack(common.MAVLink(None, system, 1), force_mavlink1=old)
        parts.append(struct.pack(">Q", sample.unix_us + int(rng.integers(20_000))) + packet)

    for time_s, s in zip(log.time_s, ned_samples(log), strict=True):
        ms = s.boot_us // 1000 if time_s < reboot_s else round((time_s - reboot_s) * 1000)
        # Metres in a degree of latitude and of longitude, at 45 degrees north.
        place = np.round((45 + s.position[:2] / [111_131.78, 78_846.84]) * 1e7).astype(int)
        cmps = np.round(s.velocity * [100, 100, -100 if old else 100]).astype(int)
        height, mv, ca = (
            round(-s.position[2] * 1000),
            round(s.voltage * 1e3),
            round(s.current * 100),
        )
        cells, rest = [mv // 2, mv - mv // 2] + [65_535] * 8, (0, 0, 0, 0, 0, 0, 0)
        put(255, s, common.MAVLink_heartbeat_message(6, 8, 192, 0, 4, 3))
        for system in systems:
            messages = [
                common.MAVLink_global_position_int_message(ms, *place, 0, height, *cmps, 0),
                common.MAVLink_sys_status_message(0, 0, 0, 0, mv, ca, *rest),
                common.MAVLink_battery_status_message(
                    0, 0, 0, round(s.temperature * 100), cells, ca, 0, 0, 0
                ),
                common.MAVLink_heartbeat_message(2, 3, 128, 0, 3 if s.landed else 4, 3),
                common.MAVLink_attitude_message(ms, *s.roll_pitch_yaw, 0, 0, 0),
                common.MAVLink_system_time_message(s.unix_us, ms),
            ]
            for message in messages[:2] + messages[2 + old :]:
                put(system, s, message)
    path.write_bytes(b"".join(parts))


def write_bag(
    log,
    path,
    mcap=False,
    topics=("/odom",),
    sign=-1,
    world_twist=False,
    stamped=True,
    packs=(("", 1),),
):
    """Topics after the first hold another aircraft, at rest. A pack has a share of the current."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    kinds = {name.replace("/msg/", ".").split(".")[1]: kind for name, kind in store.types.items()}

    def make(name, *fields):
        return kinds[name](*fields)

    def odometry(header, position, attitude, twist):
        pose = make("Pose", make("Point", *position), make("Quaternion", *attitude))
        twist = make("Twist", make("Vector3", *twist), make("Vector3", 0.0, 0.0, 0.0))
        unsure = np.zeros(36)
        pose, twist = (
            make("PoseWithCovariance", pose, unsure),
            make("TwistWithCovariance", twist, unsure),
        )
        return make("Odometry", header, "base_link", pose, twist)

    def readings(row, share):
        return log.voltage_v[row], log.temperature_c[row], sign * share * log.current_a[row]

    unset = *[np.nan] * 4, 0, 0, 0, True, *[np.zeros(0, np.float32)] * 2
    body_mps = Rotation.from_quat(log.attitude_xyzw).inv().apply(np.array(log.velocity_mps))
    twists = log.velocity_mps if world_twist else body_mps
    plugin = StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
    with Writer(path, version=8, storage_plugin=plugin) as bag:
        links = [bag.add_connection(t, "nav_msgs/msg/Odometry", typestore=store) for t in topics]
        battery = bag.add_connection("/battery", "sensor_msgs/msg/BatteryState", typestore=store)
        links += [battery] * len(packs)
        for row, time_s in enumerate(log.time_s):
            stamp = make("Time", *divmod(round((BOOT_S + time_s) * 1e9) * stamped, 10**9))
            header = make("Header", stamp, "map")
            messages = [
                odometry(header, log.position_m[row], log.attitude_xyzw[row], twists[row]),
                *[odometry(header, (1.0, 0, 0), (0, 0, 0, 1.0), REST)] * (len(topics) - 1),
                *(
                    make("BatteryState", header, *readings(row, share), *unset, location, "")
                    for location, share in packs
                ),
            ]
            for link, message in zip(links, messages, strict=True):
                arrival_ns = round(START_UNIX_S) * 10**9 + round(time_s * 1e9)
                bag.write(link, arrival_ns, store.serialize_cdr(message, link.msgtype))


def assert_same_flight(read, truth, without=()):
    np.testing.assert_allclose(read.time_s, truth.time_s, atol=1e-5)
    assert abs(read.start_unix_s - truth.start_unix_s) < 0.02
    turn = Rotation.from_quat(read.attitude_xyzw) * Rotation.from_quat(truth.attitude_xyzw).inv()
    assert turn.magnitude().max() < 1e-3
    for field, tolerance in {
        "position_m": 0.02,
        "velocity_mps": 0.01,
        "voltage_v": 0.01,
        "temperature_c": 0.02,
        "rotor_speeds_rad_per_s": 0.1,
    }.items():
        if field in without:
            assert getattr(read, field) is None
        else:
            np.testing.assert_allclose(getattr(read, field), getattr(truth, field), atol=tolerance)
    assert abs(read.energy_wh / truth.energy_wh - 1) < 2e-3
