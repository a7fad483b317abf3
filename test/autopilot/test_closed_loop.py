"""The limits, tracking error and feed-forward that follow from an autopilot's parameters."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from mfrl_planner import Planner, load_vehicle
from mfrl_planner.autopilot.feed_forward import FeedForward, setpoint_stream
from mfrl_planner.autopilot.stream_limits import StreamLimits, controllers_of, stream_limits
from mfrl_planner.errors import VehicleError
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.vehicle.description import AutopilotSection
from mfrl_planner.vehicle.physics import physics_of
from support.curves import piece
from support.missions import ZIGZAG

X500 = load_vehicle("x500")
each_firmware = pytest.mark.parametrize("firmware", ["px4", "ardupilot"])


def tuned(firmware, **parameters):
    return X500.with_autopilot(AutopilotSection(firmware=firmware, parameters=parameters))


@pytest.mark.parametrize(
    ("firmware", "name", "value", "limit", "most"),
    [
        ("px4", "MPC_XY_VEL_MAX", 7, "speed_mps", 7),
        ("px4", "MPC_Z_VEL_MAX_UP", 2, "climb_mps", 2),
        ("px4", "MPC_Z_VEL_MAX_DN", 1, "descent_mps", 1),
        ("px4", "MPC_TILTMAX_AIR", 25, "tilt_rad", math.radians(25)),
        ("px4", "MC_PITCHRATE_MAX", 50, "body_rate_rad_per_s", math.radians(50)),
        ("ardupilot", "ANGLE_MAX", 2000, "tilt_rad", math.radians(20)),
        ("ardupilot", "ATC_ANGLE_MAX", 20, "tilt_rad", math.radians(20)),
        ("ardupilot", "PSC_ANGLE_MAX", 18, "tilt_rad", math.radians(18)),
        ("ardupilot", "PSC_JERK_XY", 3, "jerk_mps3", 3),
        ("ardupilot", "PSC_NE_JERK", 3, "jerk_mps3", 3),
        ("ardupilot", "ATC_RATE_R_MAX", 20, "jerk_mps3", 9.81 * math.radians(20)),
        ("ardupilot", "ATC_SLEW_YAW", 3000, "yaw_rate_rad_per_s", math.radians(30)),
    ],
)
def test_a_limit_lies_a_little_inside_its_parameter(firmware, name, value, limit, most):
    limits = stream_limits(controllers_of(tuned(firmware, **{name: value})), 2.0, 0.0)
    assert 0.75 * most < getattr(limits, limit) < most


@given(st.floats(1.1, 8), st.floats(0, 12))
def test_a_vehicle_that_names_no_autopilot_keeps_the_limits_of_both(top_load, wind_mps):
    unnamed = X500.model_copy(update={"autopilot": None})
    both = stream_limits(controllers_of(unnamed), top_load, wind_mps)
    for firmware in ("px4", "ardupilot"):
        own = stream_limits(controllers_of(tuned(firmware)), top_load, wind_mps)
        assert all(0 < shared <= limit for shared, limit in zip(both, own, strict=True))
    assert stream_limits(controllers_of(tuned("ideal")), top_load, wind_mps) == StreamLimits()


def test_ardupilots_tilt_leaves_throttle_for_more_mass():
    """The firmware tilts only while the throttle stays under 80 %."""
    limits = envelope_of(tuned("ardupilot", ANGLE_MAX=6000)).limits
    hover_throttle = 2.064 * 9.81 / (4 * 8.54858)
    assert 0.75 < 1.15 * hover_throttle / math.cos(limits.tilt_rad) < 0.8


@given(st.floats(0.5, 1.5), st.floats(1.5, 4), st.floats(0.1, 2))
def test_the_error_is_the_loops_response_to_a_wrong_drag(kp, kv, ki):
    vehicle = tuned("px4", MPC_XY_P=kp, MPC_XY_VEL_P_ACC=kv, MPC_XY_VEL_I_ACC=ki)
    tracking, lag_s = envelope_of(vehicle).tracking, 1 / 6.5
    # s^2 e = d - ((Kv + Ki / s)(s + Kp) + Kd s^2) e / (L s + 1), multiplied out.
    feedback = np.polyadd(np.polymul([kv, ki], [1, kp]), [0.2, 0, 0, 0])
    loop = [lag_s, 1, 0], np.polyadd(np.polymul([lag_s, 1], [1, 0, 0, 0]), feedback)
    peak_s2 = np.abs(signal.step(loop, T=np.linspace(0, 20, 1000))[1]).max()
    speed_mps = tracking.speeds_mps[-1]
    drag_mps2 = (0.02 * speed_mps + 0.2481) * speed_mps / 2.064
    assert tracking.errors_m[-1] == pytest.approx(
        max(0.3 + 0.45 * drag_mps2 * peak_s2, 0.45), rel=0.01
    )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"MPC_XY_VEL_MAXX": 9}, "did you mean MPC_XY_VEL_MAX"),
        ({"ANGLE_MAX": 3000}, "not a parameter that is used for px4"),
        ({"MPC_TILTMAX_AIR": 4500}, "must be from 5 to 89"),
        ({"MPC_XY_P": 1, "mpc_xy_p": 2}, "a second time"),
        ({"MPC_XY_P": 9, "MPC_XY_VEL_P_ACC": 9, "MC_ROLL_P": 1}, "unstable"),
    ],
)
def test_bad_parameters_are_refused_by_name(parameters, cause):
    with pytest.raises(VehicleError, match=cause):
        Planner(tuned("px4", **parameters))


@each_firmware
def test_nothing_is_added_at_rest_in_a_wind(firmware):
    stream = setpoint_stream(tuned(firmware), piece(3), wind_mps=(6, -2))
    assert np.abs(stream[:, 2]).max() < 1e-12


def test_in_steady_flight_px4_is_sent_the_drag_and_ardupilot_nothing():
    cruise = piece(60, x=(0, 10))
    px4, ardupilot = (setpoint_stream(tuned(name), cruise)[-2] for name in ("px4", "ardupilot"))
    assert px4[2, 0] == pytest.approx((0.02 * 10 + 0.2481) * 10 / 2.064, rel=1e-3)
    assert (
        np.abs(ardupilot - cruise.states(np.array([59.98]))[0, :3]).max() < 1e-3
    )  # its integrator holds the drag by then


@pytest.mark.parametrize("firmware", ["px4", "ardupilot", "ideal"])
def test_only_ardupilots_path_is_shifted_and_a_stream_may_come_in_parts(firmware):
    vehicle = tuned(firmware)
    trajectory = Planner(vehicle).plan(ZIGZAG, yaw="path").trajectory
    whole = setpoint_stream(vehicle, trajectory)
    states = trajectory.states(0.02 * np.arange(len(whole)))
    feed_forward = FeedForward(vehicle, physics_of(vehicle))
    parts = [feed_forward.setpoints(part, 0.02) for part in np.array_split(states, 7)]
    np.testing.assert_array_equal(np.concatenate(parts), whole)
    shift_m = np.abs(whole[:, 0] - states[:, 0]).max()
    assert 0.2 < shift_m < 1 if firmware == "ardupilot" else shift_m == 0
    added_mps2 = np.abs(whole[:, 2] - states[:, 2]).max()
    assert added_mps2 == 0 if firmware == "ideal" else added_mps2 > 0.3
