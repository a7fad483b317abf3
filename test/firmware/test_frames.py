"""Coordinate frames, airframe parameters and the ground under a mission."""

import numpy as np
import pytest

from firmware.firmware_cases import each_firmware, vehicle_with, with_ring
from mfrl_planner.autopilot.link.local_frame import EstimatorFrame, coordinates_deg
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.errors import SimulatorError
from mfrl_planner.mission.geodesy import Home, east_north_m
from mfrl_planner.simulation.firmware.bridges.ardupilot_frames import copter_frame
from mfrl_planner.simulation.firmware.bridges.frame_parameters import (
    frame_parameters,
    listed_parameters,
)
from mfrl_planner.simulation.firmware.site import site_under
from mfrl_planner.simulation.physics.plant import plant_of


def parameters_of(vehicle):
    firmware, pack = vehicle.autopilot.firmware, pack_of(vehicle.battery)
    return frame_parameters(firmware, vehicle, plant_of(vehicle), pack, 1.0)


@pytest.mark.parametrize("home", [Home(47, 8, 500), Home(-35, 179.999, 0), Home(70, -20, 0)])
def test_coordinates_invert_the_mission_readers(home):
    points_m = np.array([[2000.0, -1500], [-300, 40]])
    coordinates = np.column_stack(coordinates_deg(home, *points_m.T))
    assert east_north_m(home, coordinates, "ab") == pytest.approx(points_m, abs=0.005)


@pytest.mark.parametrize(("firmware", "degree_m"), [("px4", 111_194.9), ("ardupilot", 111_318.8)])
def test_the_estimators_metres_are_those_of_its_sphere(firmware, degree_m):
    frame = EstimatorFrame(firmware, Home(0, 0, 0), Home(0, 1e-5, 0), 2.0)
    point_m = np.array([1113.195, 1105.743, 10])  # a hundredth of a degree each way
    expected_m = [degree_m * (0.01 - 1e-5), degree_m * 0.01, 8]
    assert frame.from_mission(point_m) == pytest.approx(expected_m, abs=0.005)


@each_firmware
def test_only_an_airframe_that_needs_them_gets_rate_gains(firmware):
    def gains(name):
        parameters = parameters_of(vehicle_with(firmware, name))
        return [
            value for key, value in parameters.items() if key.startswith(("MC_", "ATC_", "PSC"))
        ]

    assert gains("x500") == []
    assert 0 < gains("crazyflie")[0] < gains("m100")[0] / 4


def test_px4_gets_the_geometry_in_its_own_axes():
    parameters = parameters_of(vehicle_with("px4"))
    front_left_clockwise = [parameters[f"CA_ROTOR0_{key}"] for key in ("PX", "PY", "KM")]
    assert front_left_clockwise == pytest.approx([0.174, -0.174, -0.016])
    assert parameters["MPC_THR_HOVER"] == pytest.approx(2.064 * 9.81 / (4 * 8.54858))


@pytest.mark.parametrize(
    ("ring", "numbers", "outputs"),
    [
        ((4, 45), (1, 1), [2, 1, 3, 0]),
        ((4, 45, "ccw"), (1, 3), [2, 1, 3, 0]),
        ((6, 30), (2, 1), [2, 1, 5, 3, 0, 4]),
        ((8, 22.5), (3, 14), [7, 6, 5, 4, 3, 2, 1, 0]),
    ],
)
def test_a_layout_finds_its_arducopter_frame(ring, numbers, outputs):
    frame, found = copter_frame(with_ring(vehicle_with("ardupilot"), *ring))
    assert (frame[:2], found) == (numbers, outputs)


@pytest.mark.parametrize("ring", [(5, 0), (6, 30, "ccw")])
def test_a_layout_that_arducopter_lacks_is_refused(ring):
    with pytest.raises(SimulatorError, match="matches no ArduCopter frame"):
        copter_frame(with_ring(vehicle_with("ardupilot"), *ring))


@pytest.mark.parametrize("given", [{"WP_SPD": 12}, {"wpnav_speed": 1200}])
def test_a_listed_parameter_is_set_under_both_names(given):
    section = vehicle_with("ardupilot", **given).autopilot
    assert listed_parameters(section) == {"WPNAV_SPEED": 1200, "WP_SPD": 12}


@pytest.mark.parametrize(
    ("path_m", "start_m", "heights_m"),
    [
        ([(3, 4, 15), (50, 0, 20)], (3, 4, 0), [0, 0]),
        ([(0, 0, 0), (0, 0, 9), (50, 0, 9), (50, 0, 0)], (0, 0, 0), [0, 0, 0, 0]),
        ([(0, 0, 0), (50, 0, 0)], (0, 0, -5), [-5, -5]),
        ([(0, 0, 0), (0, 0, 9), (25, 0, -4), (50, 0, -8)], (0, 0, 0), [0, 0, -13, -8]),
    ],
)
def test_the_ground_lies_under_the_path(path_m, start_m, heights_m):
    site = site_under(np.array(path_m, float), 0.0)
    assert site.start_m == start_m
    assert [site.ground_m(x_m, y_m) for x_m, y_m, _ in path_m] == heights_m
