"""Flights on the programs in MFRL_PX4 and MFRL_ARDUCOPTER."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from firmware.firmware_cases import (
    each_firmware,
    processes_in,
    program_of,
    stream_through,
    vehicle_with,
    with_ring,
)
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import SimulatorError
from mfrl_planner.logs import read_log
from mfrl_planner.mission import Mission, read_mission
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.recorder import FlightRecorder
from mfrl_planner.simulation.firmware.runner import process
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.on_firmware import simulate_mission_mode, stream_to_firmware
from support.set_parameter import set_parameter

IN_THE_AIR = stream_through([(10, 5, 6, 1), (210, 5, 9, 1), (210, 15, 9, 3)], [36, 6])
HOP = stream_through([(0, 0, 0, 0), (0, 0, 3, 0), (10, 0, 3, 1), (10, 0, 0, 1)], [6, 6, 8])
SHORT = stream_through([(0, 0, 3, 0), (10, 5, 4, 1)], [5])

pytestmark = [each_firmware, pytest.mark.usefixtures("work_folder")]


def stream(firmware, setpoints, vehicle=None, **keywords):
    vehicle = vehicle or vehicle_with(firmware)
    flight = stream_to_firmware(vehicle, program_of(firmware), setpoints, **keywords)
    offsets_m = flight.history["position_m"] - setpoints[: len(flight.history), 0, :3]
    return flight, np.linalg.norm(offsets_m, axis=1)


def fly_file(firmware, path, rows, **keywords):
    """`rows` are a command, its first parameter, and thousandths of a degree north of home."""
    lines = [
        f"{number} 0 {2 if command in (20, 211, 4501) else 3} {command} {first} 0 0 0 "
        + ("0 0 0 1" if north is None else f"{-35 + north / 1000} 149 8 1")
        for number, (command, first, north) in enumerate(rows, 1)
    ]
    path.write_text("\n".join(["QGC WPL 110", "0 1 0 16 0 0 0 0 -35 149 580 1", *lines]))
    vehicle, program = vehicle_with(firmware), program_of(firmware)
    return simulate_mission_mode(vehicle, read_mission(path), program, file=path, **keywords)


def test_a_stream_in_the_air_is_followed_the_same_way_each_time(firmware, monkeypatch):
    advance, estimate_errors_m = FlightRecorder.advance, []

    def compared(recorder):
        advance(recorder)
        procedures = recorder._procedures
        state, simulation = procedures.state, procedures.simulation
        age_s = simulation.time_s - state.position_boot_time_s
        true_m = procedures.frame.from_mission(simulation.aircraft.position_m)
        estimate_errors_m.append(state.position_m + age_s * np.array(state.velocity_mps) - true_m)

    monkeypatch.setattr(FlightRecorder, "advance", compared)
    flight, errors_m = stream(firmware, IN_THE_AIR, soc=0.6)
    history = flight.history
    assert (flight.cause, flight.disarmed, len(history)) == (None, False, len(IN_THE_AIR))
    assert errors_m[0] < 0.4 and errors_m[-1] < 0.5 and errors_m.max() < 0.8
    assert (history["time_s"][0], history["energy_j"][0], history["soc"][0]) == (0, 0, 0.6)
    assert 0.05 < np.abs(estimate_errors_m).max() < 0.5
    again, _ = stream(firmware, IN_THE_AIR, soc=0.6)
    assert np.abs(again.history["position_m"] - history["position_m"]).max() < 0.15


@pytest.mark.parametrize("simulator", ["builtin", "gazebo"])
def test_a_hop_in_gusts_ends_disarmed_with_a_log(firmware, simulator, tmp_path):
    if simulator == "gazebo":
        pytest.importorskip("gz.sim")
    weather = {"wind_mps": (4, 3), "disturbances": Disturbances(gust_mps=1, delay_s=0.1)}
    flight, errors_m = stream(
        firmware, HOP, simulator=simulator, log_path=tmp_path / "a", **weather
    )
    assert (flight.cause, flight.disarmed) == (None, True)
    assert errors_m[0] < 0.1 and errors_m.max() < 1
    log_file = tmp_path / {"px4": "a.ulg", "ardupilot": "a.bin"}[firmware]
    assert read_log(log_file).position_m[:, 0].max() == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("name", "ring"), [("m100", None), ("crazyflie", None), ("m100", (6, 30)), ("x500", (8, 22.5))]
)
def test_other_airframes_fly(firmware, name, ring):
    vehicle = vehicle_with(firmware, name)
    flight, errors_m = stream(firmware, SHORT, with_ring(vehicle, *ring) if ring else vehicle)
    assert flight.cause is None and errors_m.max() < 1


def test_a_listed_limit_binds_and_the_flight_trips(firmware):
    limit = {"MPC_XY_VEL_MAX": 3} if firmware == "px4" else {"ANGLE_MAX": 1000}
    flight, errors_m = stream(firmware, IN_THE_AIR, vehicle_with(firmware, **limit))
    assert flight.cause == "lost_tracking"
    assert flight.failure_time_s == pytest.approx(flight.history["time_s"][-1])
    assert (errors_m > 5).sum() == 26


def test_flying_into_the_ground_is_a_crash(firmware):
    dive = stream_through([(0, 0, 3, 0), (60, 0, 3, 0)], [14])
    dive[:, 0, 2] = np.interp(np.arange(len(dive)), [250, 400, 600, 699], [3, 0.02, 0.02, 1])
    flight, _ = stream(firmware, dive)
    assert flight.cause == "crash"


def test_leaving_the_mode_is_a_failsafe(firmware, monkeypatch):
    advance = FlightRecorder.advance

    def interrupted(recorder):
        if recorder.time_s == pytest.approx(1.0):
            recorder._procedures.link.set_mode(FlightMode.LAND)
        advance(recorder)

    monkeypatch.setattr(FlightRecorder, "advance", interrupted)
    flight, _ = stream(firmware, SHORT)
    assert flight.cause == "failsafe" and 1 < flight.failure_time_s < 1.5


def test_a_low_pack_starts_no_return(firmware):
    flight, errors_m = stream(firmware, IN_THE_AIR, soc=0.03)
    assert (flight.cause, len(errors_m)) == ("empty_pack", len(IN_THE_AIR))


def test_mission_mode_flies_from_rest_to_rest_at_the_speed_given(firmware):
    mission = Mission([(10, 5, 6), (210, 5, 11), (210, 45, 11)])
    vehicle, program = vehicle_with(firmware), program_of(firmware)
    flight = simulate_mission_mode(vehicle, mission, program, speed_mps=12)
    speeds_mps = np.linalg.norm(flight.history["velocity_mps"], axis=1)
    assert flight.cause is None
    assert speeds_mps[0] < 0.2 and speeds_mps[150] > 2 and speeds_mps[-1] < 0.3
    assert speeds_mps.max() == pytest.approx(12, abs=0.3)
    ends_m = flight.history["position_m"][[0, -1]]
    assert ends_m == pytest.approx(mission.positions_m[[0, -1]], abs=0.7)


def test_a_file_is_flown_from_lift_off_to_touch_down(firmware, tmp_path):
    flight = fly_file(firmware, tmp_path / "m.waypoints", [(22, 0, 0), (16, 0, 0.5), (20, 0, None)])
    positions_m = flight.history["position_m"]
    assert (flight.cause, flight.disarmed) == (None, True)
    assert positions_m[:, 1].max() == pytest.approx(55.5, abs=2)
    assert positions_m[[0, -1]] == pytest.approx(np.zeros((2, 3)), abs=0.6)
    assert positions_m[25:-25, 2].min() > 0.02


def test_a_file_that_sets_no_speed_is_flown_at_the_speed_given(firmware, tmp_path):
    rows = [(22, 0, 0), (16, 0, 2), (21, 0, 2)]
    flight = fly_file(firmware, tmp_path / "m.waypoints", rows, speed_mps=12)
    assert flight.cause is None
    assert flight.history["velocity_mps"][:, 1].max() == pytest.approx(12, abs=0.5)


def test_a_rejected_item_is_named(firmware, tmp_path):
    rows = [(22, 0, 0), (4501, 0, None), (16, 0, 0.5)]
    if firmware == "px4":
        rows[1] = 181, 0, None
    with pytest.raises(SimulatorError, match=r"rejected item 2, line 4 .* with MAV_MISSION_UNSUPP"):
        fly_file(firmware, tmp_path / "m.waypoints", rows)


def test_a_mission_that_cannot_start_is_reported_in_the_firmwares_words(firmware, tmp_path):
    path = tmp_path / "m.waypoints"
    first = "22 0 0 0 0 47 8 -3" if firmware == "px4" else "16 0 0 0 0 47 8 8"
    path.write_text(f"QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 0 1\n1 0 3 {first} 1\n")
    vehicle, climb = vehicle_with(firmware), Mission([(0, 0, 0), (0, 0, 8)])
    with pytest.raises(SimulatorError, match=r"It says: .*(below home altitude|Missing Takeoff)"):
        simulate_mission_mode(vehicle, climb, program_of(firmware), file=path)


@pytest.mark.parametrize(
    ("number", "words"), [(signal.SIGSTOP, "stopped answering"), (signal.SIGKILL, "died")]
)
def test_a_firmware_that_fails_in_flight_is_reported(
    firmware, work_folder, monkeypatch, number, words
):
    program = Path(program_of(firmware)).resolve()
    with FirmwareSimulation(vehicle_with(firmware), program) as simulation:
        procedures = FlightProcedures(simulation)
        procedures.prepare()
        integer = set_parameter(
            simulation.link, "COM_RC_IN_MODE" if firmware == "px4" else "FS_OPTIONS", 1
        )
        procedures.wait(lambda: integer.done, "set a parameter")
        assert (integer.error, integer.value) == (None, 1)
        procedures.lift_off()
        monkeypatch.setattr(process, "SILENCE_LIMIT_S", 1.0)
        (pid,) = (
            p for p in processes_in(work_folder) if Path(f"/proc/{p}/exe").resolve() == program
        )
        os.kill(pid, number)
        with pytest.raises(SimulatorError, match=words):
            procedures.pause(1.0)
