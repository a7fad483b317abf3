"""Parameters from flight logs."""

import struct
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import common

from mfrl_planner.autopilot.parameters import PARAMETERS
from mfrl_planner.autopilot.reader import read_autopilot
from mfrl_planner.errors import VehicleError
from mfrl_planner.logs.parameters import LOG_READERS
from mfrl_planner.logs.reader import MAX_FILE_BYTES

REAL_LOGS = Path(__file__).resolve().parents[3] / "shared/data/autopilot_logs"
needs_real_logs = pytest.mark.skipif(
    not REAL_LOGS.exists(), reason="../shared/data/autopilot_logs is not present"
)
PX4, COPTER = ([(n, spec.stock) for n, spec in PARAMETERS[f].items()] for f in ("px4", "ardupilot"))


def ulog(rows):
    """Rows after the stock ones are changes in flight."""

    def record(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    keys = [(f"float {name}".encode(), value) for name, value in rows]
    records = [record("P", bytes([len(key)]) + key + struct.pack("<f", v)) for key, v in keys]
    records.insert(len(PX4), record("A", b"\0\0\0tick"))
    head = b"ULog\x01\x12\x35\x01" + bytes(8) + record("F", b"tick:uint64_t timestamp;")
    return head + b"".join(records)


def dataflash(rows):
    def layout(*fields):
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", *fields)

    head = layout(128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")
    head += layout(64, 31, b"PARM", b"QNf", b"TimeUS,Name,Value")
    return head + b"".join(b"\xa3\x95@" + struct.pack("<Q16sf", 0, n.encode(), v) for n, v in rows)


def dataflash_text(rows):
    lines = [f"PARM, 1000, {name}, {value}, NaN\r\n" for name, value in rows]
    return ("FMT, 64, 35, PARM, QNff, TimeUS,Name,Value,Default\r\n" + "".join(lines)).encode()


def telemetry(rows, count=None, sender=(1, 1), vehicle=2, autopilot=3):
    count = count or len(dict(rows))
    messages = [common.MAVLink_heartbeat_message(vehicle, autopilot, 0, 0, 3, 3)] + [
        common.MAVLink_param_value_message(name.encode(), value, 9, count, index)
        for index, (name, value) in enumerate(rows)
    ]
    link = common.MAVLink(None, *sender)
    return b"".join(struct.pack(">Q", 17 * 10**14) + message.pack(link) for message in messages)


LOGS = [
    ("a.ulg", ulog, PX4),
    ("a.BIN", dataflash, COPTER),
    ("a.log", dataflash_text, COPTER),
    ("a.tlog", telemetry, COPTER),
    ("px4.tlog", lambda rows: telemetry(rows, autopilot=12), PX4),
]
every_format = pytest.mark.parametrize(("name", "write", "stock"), LOGS, ids=[n for n, *_ in LOGS])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def read(name, content):
        (folder / name).write_bytes(content)
        return read_autopilot(folder / name, LOG_READERS)

    return read


@every_format
def test_the_last_value_wins(read, capsys, name, write, stock):
    changed = stock[2][0]
    section = read(name, write([*stock, ("UNUSED", float("nan")), (changed, 2), (changed, 3.3)]))
    assert section.parameters == dict(stock) | {changed: 3.3}
    assert section.sources == {"parameters": f"read from {name}"}
    assert capsys.readouterr().out == ""


@every_format
def test_nan_is_refused(read, name, write, stock):
    line = f"line {len(stock) + 2}: " if name == "a.log" else ""
    with pytest.raises(VehicleError, match=f"{name}: {line}{stock[0][0]} is nan"):
        read(name, write([*stock, (stock[0][0], float("nan"))]))


@every_format
def test_a_log_cut_among_its_parameters_is_refused(read, name, write, stock):
    content = write(stock)
    with pytest.raises(VehicleError, match="it lacks"):
        read(name, content[: len(content) // 2])


@every_format
@given(data=st.data())
def test_a_damaged_log_is_read_or_refused(read, name, write, stock, data):
    content = write(stock)
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 4, len(content)]))
    with suppress(VehicleError):
        read(name, content[:start] + data.draw(st.binary(max_size=8)) + content[end:])


@pytest.mark.parametrize("suffix", LOG_READERS)
def test_a_large_log_is_refused(tmp_path, suffix):
    with (tmp_path / f"large{suffix}").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(VehicleError, match="past the limit of 400 MB"):
        read_autopilot(file.name, LOG_READERS)


def test_only_the_autopilot_is_heard(read):
    gimbal = telemetry([("ANGLE_MAX", 900)], sender=(1, 154), vehicle=26, autopilot=8)
    assert read("a.tlog", telemetry(COPTER) + gimbal).parameters == dict(COPTER)


def test_a_partial_download_serves_if_it_holds_all_that_is_used(read):
    assert read("a.tlog", telemetry(COPTER, count=900)).parameters == dict(COPTER)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (telemetry([]), "no download of an autopilot's parameters; save"),
        (telemetry([("STAT_RUNTIME", 5)], count=900), "only 1 of the autopilot's 900 parameters"),
        (telemetry([r for r in COPTER if r[0] != "PSC_JERK_XY"], count=900), "lacks PSC_JERK_XY"),
        (telemetry(COPTER) + telemetry(COPTER, sender=(2, 1)), "systems 1, 2"),
        (telemetry(PX4, vehicle=22, autopilot=12), "VTOL"),
        (telemetry([("Q_ENABLE", 1)]), "ArduPilot Plane"),
    ],
    ids=["none", "stray", "partial", "two", "vtol", "quadplane"],
)
def test_telemetry_refusals(read, content, cause):
    with pytest.raises(VehicleError, match=cause):
        read("a.tlog", content)


@needs_real_logs
@pytest.mark.parametrize(
    ("name", "some"),
    [
        ("mission1.ulg", {"MPC_XY_P": 0.95}),
        ("sample_px4_events.ulg", {"MPC_Z_V_AUTO_UP": 3}),
        ("sample_appended_multiple.ulg", {"MPC_XY_VEL_P_ACC": 1.8}),  # PX4 1.6
        ("00000077.BIN", {"WPNAV_SPEED": 650, "ATC_INPUT_TC": 0.15}),
        ("flight.tlog", {"ANGLE_MAX": 4500, "ATC_ANG_RLL_P": 4.3}),  # Copter 3.3
    ],
)
def test_real_logs(name, some):
    section = read_autopilot(next(REAL_LOGS.rglob(name)), LOG_READERS)
    assert some.items() <= section.parameters.items()


@needs_real_logs
def test_a_real_vtol_is_refused():
    with pytest.raises(VehicleError, match="VTOL"):
        read_autopilot(next(REAL_LOGS.rglob("sample_log_small.ulg")), LOG_READERS)
