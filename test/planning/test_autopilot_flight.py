"""The autopilot's own flight, against recorded flights of real firmware and kinematics by hand."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner import CircleFence, Mission, Options, load_vehicle
from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.errors import ClearanceError, InfeasibleError, OptionError
from mfrl_planner.planning.autopilot import AutopilotModel, fly_as_autopilot
from mfrl_planner.vehicle.description import AutopilotSection
from mfrl_planner.vehicle.physics import physics_of
from mission.mission_files import (
    ARDUPILOT,
    PX4,
    RETURN,
    at,
    command,
    land,
    plan,
    read,
    takeoff,
    waypoint,
    wpl,
)
from support.mission_kinds import ARDUPILOT_KINDS, mission_rows
from support.recorded_missions import RECORDED

X500 = load_vehicle("x500")
FIRMWARES = ["px4", "ardupilot"]


def x500(firmware, **parameters):
    return X500.with_autopilot(AutopilotSection(firmware=firmware, parameters=parameters))


def path_of(track, step_s=0.2):
    times_s = np.arange(0, track.times_s[-1], step_s)
    return np.column_stack([np.interp(times_s, track.times_s, x) for x in track.positions_m.T])


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda one: one.name)
def test_a_recorded_flight_of_real_firmware_is_forecast(recorded):
    flight = recorded.forecast()
    assert flight.duration_s == pytest.approx(recorded.airborne_s, rel=0.01)
    assert flight.forecast.energy_wh == pytest.approx(recorded.airborne_wh, rel=0.012)
    apart_m = np.linalg.norm(recorded.track()[::5, None, 1:4] - path_of(flight.track, 0.1), axis=2)
    assert apart_m.min(axis=1).max() < 2.5


def test_a_leg_in_wind_takes_what_the_same_motion_takes_as_polynomials():
    """The S-curve, as seven cubic pieces, goes through the planner's own forecast."""
    options, speed_mps = Options(wind_mps=(-3, 2), payload_kg=0.3), 8.0
    ramp = [(2.5, 1.0), (speed_mps / 2.5 - 2.5, 0.0), (2.5, -1.0)]
    cruise_s = 300 / speed_mps - sum(seconds for seconds, _ in ramp)
    phases = [*ramp, (cruise_s, 0.0), *((t, -j) for t, j in ramp)]
    coefficients, motion = np.zeros((7, 4, 8)), np.polynomial.Polynomial([0.0])
    for piece, (_, jerk_mps3) in enumerate(phases):
        terms = [motion.deriv(n)(phases[piece - 1][0]) / math.factorial(n) for n in range(3)]
        motion = np.polynomial.Polynomial([*terms, jerk_mps3 / 6])
        coefficients[piece, 0, :4] = motion.coef
    assert motion(2.5) == pytest.approx(300)
    durations_s = np.array(phases)[:, 0].copy()
    expected = power_profile(physics_of(X500, 0.3, (-3, 2)), durations_s, coefficients)

    mission = Mission([(0, 0, 20), (300, 0, 20)])
    flight = fly_as_autopilot(x500("ardupilot"), mission, options, speed_mps)
    assert 0.3 <= flight.duration_s - durations_s.sum() < 0.8  # the smooth jerk adds 0.3 s
    mean_w = flight.forecast.energy_wh / flight.duration_s
    assert mean_w == pytest.approx(expected.energy_wh / durations_s.sum(), rel=0.005)


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_the_sharper_a_corner_the_longer_it_takes(firmware):
    def duration_s(turn_deg, hold_s=0.0):
        east, north = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
        mission = Mission(
            [(-200, 0, 20), (0, 0, 20), (200 * east, 200 * north, 20)], hold_s=[0, hold_s, 0]
        )
        return fly_as_autopilot(x500(firmware), mission, None, 10).duration_s

    assert (np.diff([duration_s(turn_deg) for turn_deg in (0, 30, 90)]) > 0.1).all()
    assert duration_s(0, hold_s=700) - duration_s(0, hold_s=20) == pytest.approx(680, abs=0.2)


def test_px4_leaves_room_to_stop_at_the_second_waypoint():
    """Real PX4 flew at 5.5 m/s through points 10 m apart, when 12 m/s was commanded."""
    mission = Mission([(10 * at, 0, 20) for at in range(40)])
    flight = fly_as_autopilot(x500("px4"), mission, None, 12)
    assert flight.step_speeds_mps.max() == pytest.approx(5.5, abs=0.3)


def test_ardupilot_reaches_a_lower_speed_late_after_a_fast_leg(tmp_path):
    """Real ArduCopter flew 50 m of this leg's 60 m at over twice its cap."""
    rows = [takeoff(20), command(178, 1, 10), waypoint(200, 0, 20), command(178, 1, 3)]
    rows += [waypoint(260, 0, 20), waypoint(260, 40, 20)]
    path_m = path_of(fly_as_autopilot(X500, read(tmp_path, wpl(rows))).track)
    fast = np.linalg.norm(np.diff(path_m, axis=0), axis=1) / 0.2 > 6
    assert path_m[1:][fast, 0].max() == pytest.approx(250, abs=4)


@pytest.mark.parametrize(
    ("vehicle", "firmware", "height_m"),
    [
        (X500, PX4, 30),
        (X500, ARDUPILOT, 15),
        (x500("ardupilot", RTL_ALT_M=60), ARDUPILOT, 60),
        (x500("px4", RTL_RETURN_ALT=5), PX4, 8),
    ],
)
def test_a_return_is_flown_at_the_firmwares_height(tmp_path, vehicle, firmware, height_m):
    mission = read(tmp_path, plan([takeoff(8), waypoint(90, 0, 8), RETURN], firmware))
    flight = fly_as_autopilot(vehicle, mission)
    assert flight.track.positions_m[:, 2].max() == pytest.approx(height_m, abs=0.3)
    assert (np.diff(flight.waypoint_times_s) >= 0).all()
    assert flight.waypoint_times_s[-1] == flight.duration_s


@pytest.mark.parametrize(("firmware", "speed_mps"), [(PX4, 5), (ARDUPILOT, 10)])
def test_the_ground_stations_own_estimate_of_the_speed_is_ignored(tmp_path, firmware, speed_mps):
    file = plan([takeoff(20), waypoint(300, 0, 20)], firmware)
    file["mission"]["hoverSpeed"] = 2
    flight = fly_as_autopilot(X500, read(tmp_path, file))
    assert flight.step_speeds_mps.max() == pytest.approx(speed_mps, rel=0.05)


def test_a_known_autopilot_goes_before_the_files_format_and_narrows_the_interval(tmp_path):
    mission = read(tmp_path, wpl([takeoff(20), waypoint(300, 0, 20)]))
    guessed, known, other = (
        fly_as_autopilot(override_autopilot(X500, name), mission)
        for name in (None, "ardupilot", "px4")
    )
    assert (guessed.firmware, known.firmware, other.firmware) == ("ArduPilot", "ArduPilot", "PX4")
    assert guessed.forecast.energy_wh == known.forecast.energy_wh
    assert guessed.forecast.soc_end_interval[0] < known.forecast.soc_end_interval[0]


def test_a_spline_that_swings_over_a_fence_is_refused(tmp_path):
    corners = [
        command(82, 0, 0, 0, 0, *at(*xy), 20, frame=3) for xy in ((90, 0), (90, 90), (0, 90))
    ]
    mission = read(tmp_path, wpl([takeoff(20), *corners]))
    mission.fences = (CircleFence((110, 45), 15, False),)  # 5 m from the straight leg
    with pytest.raises(ClearanceError, match=r"waypoint 4.* enters exclusion fence 1"):
        fly_as_autopilot(X500, mission)


def test_the_tilt_limit_slows_the_flight_against_the_wind():
    vehicle, mission = x500("ardupilot", ANGLE_MAX=1500), Mission([(0, 0, 20), (3000, 0, 20)])
    physics = physics_of(vehicle)
    drag_n = physics.mass_kg * 9.81 * math.tan(math.radians(15))
    airspeed_mps = np.roots([physics.body_drag, physics.rotor_drag, -drag_n]).max()
    flight = fly_as_autopilot(vehicle, mission, Options(wind_mps=(-4, 0)), 20)
    assert flight.step_speeds_mps.max() == pytest.approx(airspeed_mps - 4, rel=0.02)
    with pytest.raises(InfeasibleError, match="wind"):
        fly_as_autopilot(vehicle, mission, Options(wind_mps=(-airspeed_mps, 0)))


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(
    firmware=st.sampled_from(FIRMWARES),
    points=st.lists(
        st.tuples(*[st.sampled_from([0, 0.4, 3, 25, 200])] * 3), min_size=2, max_size=9
    ),
    speed_mps=st.floats(0.5, 30),
    hold_s=st.sampled_from([0, 3]),
)
def test_any_route_is_flown_through_its_waypoints(firmware, points, speed_mps, hold_s):
    model = AutopilotModel(x500(firmware), Mission(points, hold_s=hold_s))
    flight = model.fly(speed_mps)
    assert flight.power.steps_s.sum() == pytest.approx(flight.duration_s)
    assert flight.duration_s >= hold_s * len(points) - 1e-6
    first_hold_j = hold_s * flight.power.power_w[0]
    energy_j = model.leg_energies_j(speed_mps).sum() + first_hold_j
    assert energy_j == pytest.approx(3600 * flight.power.energy_wh)
    track = flight.track
    at_arrival_m = [
        np.interp(flight.waypoint_times_s, track.times_s, x) for x in track.positions_m.T
    ]
    assert np.linalg.norm(np.transpose(at_arrival_m) - points, axis=1).max() < 4
    assert -1.6 <= track.velocities_mps[:, 2].min() <= track.velocities_mps[:, 2].max() <= 3.1


@pytest.mark.parametrize("kind", ARDUPILOT_KINDS)
def test_every_kind_of_mission_ends_on_the_ground_at_its_last_waypoint(tmp_path, kind):
    for seed in range(5):
        mission = read(tmp_path, plan(mission_rows(kind, np.random.default_rng(seed)), ARDUPILOT))
        for firmware in FIRMWARES:
            track = fly_as_autopilot(x500(firmware), mission).track
            assert math.dist(track.positions_m[-1], mission.positions_m[-1]) < 0.3


@pytest.mark.parametrize("speeds_mps", [[5, 5], 0, math.nan])
def test_speeds_that_make_no_sense_are_refused(speeds_mps):
    with pytest.raises(OptionError, match="speeds_mps"):
        fly_as_autopilot(X500, Mission([(0, 0, 9), (9, 0, 9)]), None, speeds_mps)


@pytest.mark.parametrize("again", [[], [waypoint(200, 0, 20)]])
def test_a_wide_radius_does_not_shorten_the_way_to_a_landing_in_the_same_place(tmp_path, again):
    """PX4 flies level to within its own radius of a landing, and only then descends."""
    durations_s = []
    for radius_m in (0, 100):
        wide = command(16, 0, radius_m, 0, math.nan, *at(200, 0), 20, frame=3)
        rows = [takeoff(20, at(0, 0)), wide, *again, land(at(200, 0))]
        durations_s.append(fly_as_autopilot(X500, read(tmp_path, plan(rows))).duration_s)
    assert durations_s[1] == pytest.approx(durations_s[0], abs=1)
