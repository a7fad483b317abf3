"""Real firmware behind the simulator node's interface, without ROS."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from firmware.firmware_cases import each_firmware, program_of, stream_through, vehicle_with
from mfrl_planner.errors import OptionError, SimulatorError
from mfrl_planner.simulation.firmware.program import matching_autopilot
from mfrl_planner.simulation.scenario import Scenario

PERIOD_S = 0.02


@pytest.fixture
def start(work_folder):
    started = []

    def start(firmware, **truth):
        names = {"vehicle": "x500", "autopilot": firmware, "firmware": program_of(firmware)}
        started.append(Scenario(**names, publish_clock=True, **truth).start()[1])
        return started[-1]

    yield start
    for autopilot in started:
        autopilot.simulation.close()


def follow(autopilot, setpoints):
    """The greatest distance of the true position from its setpoint."""
    errors_m = []
    for setpoint in setpoints:
        errors_m.append(np.linalg.norm(autopilot.aircraft.position_m - setpoint[0, :3]))
        autopilot.receive(setpoint, autopilot.time_s)
        autopilot.advance(PERIOD_S)
    return max(errors_m)


@each_firmware
def test_it_takes_off_lands_and_flies_again(start, firmware):
    autopilot = start(firmware, start_east_m=30.0, start_yaw_rad=1.0)
    there = [(30, 0, 0, 1), (30, 0, 3, 1), (40, 5, 3, 2), (40, 5, 0, 2)]
    for points in (there, there[::-1]):
        stream = stream_through([points[0], *points, points[-1]], [2, 6, 9, 9, 15])
        began_s = autopilot.time_s
        follow(autopilot, stream[:100])
        assert not autopilot.motors_on
        assert follow(autopilot, stream[100:]) < 1.0
        assert not autopilot.motors_on
        assert autopilot.time_s - began_s == pytest.approx(len(stream) * PERIOD_S)
        assert autopilot.aircraft.position_m == pytest.approx(points[-1][:3], abs=0.6)


@each_firmware
def test_it_holds_without_setpoints_and_reports_its_estimate(start, firmware):
    autopilot = start(firmware, start_up_m=5.0, start_yaw_rad=2.0, wind_east_mps=6.0, soc=0.8)
    assert autopilot.aircraft.soc == pytest.approx(0.8)
    follow(autopilot, stream_through([(0, 0, 5, 2), (0, 4, 5, 2)], [6]))
    autopilot.advance(8.0)
    truth, estimate = autopilot.aircraft, autopilot.estimate()
    assert autopilot.motors_on
    assert not autopilot.streaming
    assert truth.position_m == pytest.approx([0, 4, 5], abs=0.7)
    assert 0 < np.linalg.norm(estimate.position_m - truth.position_m) < 0.6
    true, estimated = (Rotation.from_quat(each.attitude_xyzw.copy()) for each in (truth, estimate))
    assert (true.inv() * estimated).magnitude() < 0.1
    with pytest.raises(OptionError, match="only setpoints"):
        autopilot.receive_rates(np.zeros(4))


@each_firmware
def test_the_program_chooses_the_autopilot_unless_the_vehicles_fits(firmware):
    program = program_of(firmware)
    assert matching_autopilot(vehicle_with("ideal"), program) == firmware
    assert matching_autopilot(vehicle_with(firmware), program) == ""


def test_firmware_needs_the_clock():
    with pytest.raises(OptionError, match="firmware needs publish_clock"):
        Scenario(vehicle="x500", firmware="px4")


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(SimulatorError, match="gone does not exist"):
        Scenario(vehicle="x500", firmware=str(tmp_path / "gone"), publish_clock=True).start()
