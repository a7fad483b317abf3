"""Each binary format gives back the flight that was written to it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from mfrl_planner.errors import LogError
from mfrl_planner.logs import airborne, read_log
from mfrl_planner.logs.autopilot.dataflash_records import read_records
from mfrl_planner.logs.formats import matlab_loader
from support.logs import (
    assert_same_flight,
    flight,
    write_bag,
    write_dataflash,
    write_telemetry,
    write_ulog,
)

TRUTH = flight()
ROTORS, TEMPERATURE = "rotor_speeds_rad_per_s", "temperature_c"


@pytest.mark.parametrize(
    ("name", "write", "options", "without"),
    [
        ("a.ulg", write_ulog, {}, ()),
        ("a.BIN", write_dataflash, {}, ()),
        ("a.bin", write_dataflash, {"old": True}, (ROTORS, TEMPERATURE)),
        ("a.tlog", write_telemetry, {}, (ROTORS,)),
        ("a.tlog", write_telemetry, {"old": True}, (ROTORS, TEMPERATURE)),
        ("a.tlog", write_telemetry, {"reboot_s": 2.0}, None),
        ("bag", write_bag, {}, (ROTORS,)),
        ("bag", write_bag, {"mcap": True, "sign": 1}, (ROTORS,)),
        ("bag", write_bag, {"world_twist": True, "stamped": False}, (ROTORS,)),
        ("bag", write_bag, {"topics": ("/odom", "/camera/odom", "/odom_setpoint")}, (ROTORS,)),
    ],
)
def test_a_known_flight_comes_back(tmp_path, capfd, name, write, options, without):
    write(TRUTH, tmp_path / name, **options)
    log = read_log(tmp_path / name)
    if without is None:  # across a reboot, time is as good as the link's
        np.testing.assert_allclose(log.time_s, TRUTH.time_s, atol=0.03)
    else:
        assert_same_flight(log, TRUTH, without)
    assert (airborne(log) != ~TRUTH.landed).sum() <= 12
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("mcap", [False, True])
def test_a_bags_file_is_read_without_its_folder(tmp_path, mcap):
    write_bag(TRUTH, tmp_path / "bag", mcap=mcap)
    (tmp_path / "bag/metadata.yaml").unlink()
    assert_same_flight(read_log(next((tmp_path / "bag").iterdir())), TRUTH, (ROTORS,))
    with pytest.raises(LogError, match=r"no metadata\.yaml"):
        read_log(tmp_path / "bag")


def test_dataflash_records_are_those_that_pymavlink_reads(tmp_path):
    from pymavlink.DFReader import DFReader_binary

    write_dataflash(TRUTH, tmp_path / "a.bin")
    messages, is_cut = read_records(tmp_path / "a.bin", {"ATT", "BAT", "XKF1"})
    assert not is_cut and len(messages) == 3
    reader = DFReader_binary(str(tmp_path / "a.bin"))
    theirs = list(iter(reader.recv_msg, None))
    reader.close()
    for name, fields in messages.items():
        for title, values in fields.items():
            expected = [getattr(m, title) for m in theirs if m.get_type() == name]
            np.testing.assert_allclose(values, expected)


@pytest.mark.parametrize(
    ("name", "write", "packs"),
    [
        ("a.ulg", write_ulog, [(1, 0.5, 0), (1, 0.5, 0)]),  # in parallel
        ("a.ulg", write_ulog, [(0.5, 0.1, 0), (1, 1, 0)]),  # one for the avionics
        ("a.ulg", write_ulog, [(0, 0, 0), (1, 1, 0), (1, 0.97, 2)]),  # unplugged; the ESCs' sum
        ("a.bin", write_dataflash, [(1, 1, 4), (1, 0.97, 9)]),
        ("a.bin", write_dataflash, [(1, 1, 10), (1, 0.4, 4), (1, 0.6, 4)]),
        ("a.bin", write_dataflash, [(1, 0.4, 4), (1, 0.6, 4), (1, 1, 4)]),  # an undeclared sum
    ],
)
def test_each_ampere_counts_once(tmp_path, name, write, packs):
    write(TRUTH, tmp_path / name, packs=packs)
    assert_same_flight(read_log(tmp_path / name), TRUTH)


@pytest.mark.parametrize(
    "packs",
    [
        [("", 1), ("id1", 1)],
        [("", 0.5), ("id1", 0.5), ("id2", 0.5)],
        [("", 0.7), ("id1", 0.3)],  # not a copy
    ],
)
def test_the_unnamed_copy_that_mavros_sends_is_not_a_second_pack(tmp_path, packs):
    write_bag(TRUTH, tmp_path / "bag", packs=packs)
    assert_same_flight(read_log(tmp_path / "bag"), TRUTH, (ROTORS,))


def test_px4s_unknown_current_through_mavros_is_no_measurement(tmp_path):
    write_bag(replace(TRUTH, current_a=np.ones(len(TRUTH))), tmp_path / "bag", sign=1)
    with pytest.raises(LogError, match=r"no current sensor: it reports \+1 A"):
        read_log(tmp_path / "bag").require("current_a", purpose="fitting")


def test_a_missing_battery_is_named_and_leaves_the_motion(tmp_path):
    write_ulog(TRUTH, tmp_path / "none.ulg", packs=())
    unknown = replace(TRUTH, current_a=np.full(len(TRUTH), -1.0))
    write_ulog(unknown, tmp_path / "unknown.ulg")
    write_bag(unknown, tmp_path / "bag", sign=1)
    for name, cause in {"none.ulg": "no battery topic", "unknown.ulg": "-1", "bag": "-1"}.items():
        log = read_log(tmp_path / name)
        assert airborne(log).any()
        with pytest.raises(LogError, match=f"{name}: fitting needs current, but .*{cause}"):
            log.require("velocity_mps", "current_a", purpose="fitting")


def test_two_aircraft_are_not_mixed(tmp_path):
    write_telemetry(TRUTH, tmp_path / "a.tlog", systems=(1, 2))
    with pytest.raises(LogError, match="systems 1, 2"):
        read_log(tmp_path / "a.tlog")
    write_bag(TRUTH, tmp_path / "bag", topics=("/uav1/odom", "/uav2/odom"))
    with pytest.raises(LogError, match="/uav1/odom, /uav2/odom"):
        airborne(read_log(tmp_path / "bag"))


def test_a_cell_test_counts_discharge_as_positive(tmp_path):
    meas = {
        "Time": [5.0, 6, 6, 7],
        "Voltage": [4.2, 4.1, 4.1, 4.0],
        "Current": [0, -5.0, -5, 2],
        "Ah": [0, -0.1, -0.1, -0.2],
        "Battery_Temp_degC": [1.0, 2],
    }
    savemat(tmp_path / "a.mat", {"meas": meas}, do_compression=True)
    log = read_log(tmp_path / "a.mat")
    assert log.time_s.tolist() == [0, 1, 2]
    assert log.current_a.tolist() == [0, 5, -2]
    assert log.discharged_ah.tolist() == [0, 0.1, 0.2]
    assert "Battery_Temp_degC" in log.absent["temperature_c"]


def test_neurobems_velocity_is_turned_into_the_world(tmp_path):
    rows = np.zeros((len(TRUTH), 41))
    rows[:, 0], rows[:, 7:11], rows[:, 17:20] = TRUTH.time_s, TRUTH.attitude_xyzw, TRUTH.position_m
    rows[:, 14:17] = Rotation.from_quat(TRUTH.attitude_xyzw).inv().apply(TRUTH.velocity_mps)
    rows[:, 20:24], rows[:, 28] = TRUTH.rotor_speeds_rad_per_s, TRUTH.voltage_v * 10
    savemat(tmp_path / "a.mat", {"segment": rows})
    header = ",".join(["t", "ang acc x", *"a" * 5, "quat x", *"a" * 12, "mot 1", *"b" * 8])
    np.savetxt(tmp_path / "a.csv.gz", rows[:, :29], delimiter=",", header=header, comments="")
    for name in ("a.mat", "a.csv.gz"):
        log = read_log(tmp_path / name)
        for field in ("velocity_mps", "position_m", "voltage_v", ROTORS):
            np.testing.assert_allclose(getattr(log, field), getattr(TRUTH, field), atol=1e-9)


def test_a_matlab_file_is_not_unpacked_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(matlab_loader, "MAX_UNPACKED_BYTES", 10**6)
    savemat(tmp_path / "a.mat", {"zeros": np.zeros((10_000, 29))}, do_compression=True)
    with pytest.raises(LogError, match="past the limit of 1 MB"):
        read_log(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("place", "patch", "cause"),
    [
        (124, b"\0\2", "MATLAB 7.3 file"),
        (176, b"\0", "truncated or corrupt"),  # the data's type code, which crashes scipy 1.17
        (180, b"\xf0\xff\xff\x7f", "corrupt"),  # the data's size
    ],
)
def test_a_matlab_file_that_scipy_cannot_read_is_refused(tmp_path, capfd, place, patch, cause):
    savemat(tmp_path / "a.mat", {"a": np.zeros((3, 29))})
    with (tmp_path / "a.mat").open("r+b") as file:
        file.seek(place)
        file.write(patch)
    with pytest.raises(LogError, match=cause):
        read_log(tmp_path / "a.mat")
    assert capfd.readouterr() == ("", "")
