"""Plans flown by the models of PX4 and ArduPilot keep their promises; plans for `ideal` do not."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner import Mission, Planner, PolygonFence
from mfrl_planner.errors import InfeasibleError, OptionError
from mfrl_planner.simulation import Disturbances, FlightResult, simulate
from mfrl_planner.simulation.gazebo.flight import simulate_in_gazebo
from mfrl_planner.vehicle.description import AutopilotSection
from support.aircraft import ideal, physics_alone
from support.curves import piece
from support.firmware_missions import HARDSHIPS, conditions_of, missions_of, new_hexarotor
from support.missions import PRESETS, ZIGZAG, random_case
from support.promises import excesses_m

X500 = physics_alone("x500")
AIRFRAMES = {"x500": X500, "m100": physics_alone("m100"), "hexarotor": new_hexarotor()}
MISSIONS = missions_of("paper", 3, seed=11) + missions_of("survey", 2, seed=11)
each_firmware = pytest.mark.parametrize("firmware", ["px4", "ardupilot"])


def under(airframe, firmware):
    return (
        airframe.with_autopilot(firmware)
        if firmware
        else airframe.model_copy(update={"autopilot": None})
    )


@pytest.mark.parametrize("firmware", ["px4", "ardupilot", None])
@pytest.mark.parametrize("name", AIRFRAMES)
def test_the_aircraft_keeps_its_corridor_in_each_hardship(name, firmware):
    vehicle = under(AIRFRAMES[name], firmware)
    planner = Planner(vehicle)
    for hardship in HARDSHIPS:
        for seed, points in enumerate(MISSIONS):
            told, conditions = conditions_of(hardship, seed)
            plan = planner.plan(points, **told)
            flight = simulate(vehicle, plan.trajectory, **conditions)
            assert flight.completed and excesses_m(flight, plan, vehicle) == (0, 0), hardship
            if hardship == "none":
                assert flight.waypoint_miss_max_m(points) < 1
                assert flight.energy_wh == pytest.approx(plan.forecast.energy_wh, rel=0.01)


@each_firmware
def test_plans_for_the_ideal_controller_trip_it(firmware):
    planner, vehicle = Planner(ideal(X500)), X500.with_autopilot(firmware)
    trajectories = [planner.plan(points).trajectory for points in MISSIONS]
    flights = [simulate(vehicle, path, planned_for=planner.vehicle) for path in trajectories]
    assert [flight.cause for flight in flights].count("lost_tracking") >= 4
    assert min(flight.tracking_max_m for flight in flights) > 3


@pytest.mark.parametrize(
    ("firmware", "parameters"),
    [
        ("ardupilot", {"PSC_JERK_XY": 20, "ANGLE_MAX": 5000}),
        ("ardupilot", {"PSC_JERK_XY": 2, "WPNAV_ACCEL": 500}),
        ("ardupilot", {"WPNAV_ACCEL": 100, "ATC_INPUT_TC": 0.3}),
        ("ardupilot", {"ANGLE_MAX": 1500, "PSC_VELXY_P": 1, "PSC_VELXY_I": 0.5}),
        ("px4", {"MPC_XY_VEL_MAX": 5, "MPC_TILTMAX_AIR": 20}),
        ("px4", {"MPC_XY_VEL_MAX": 18, "MPC_XY_P": 1.2, "MPC_XY_VEL_P_ACC": 3}),
        ("px4", {"MC_ROLL_P": 3, "MC_PITCH_P": 3, "MPC_XY_VEL_I_ACC": 0}),
    ],
)
def test_it_keeps_its_corridor_on_other_parameters_too(firmware, parameters):
    section = AutopilotSection(firmware=firmware, parameters=parameters)
    vehicle = AIRFRAMES["hexarotor"].with_autopilot(section)
    planner = Planner(vehicle)
    for seed, points in enumerate(MISSIONS):
        plan = planner.plan(points)
        for hardship in ("15 % more mass", "50 % more drag"):
            flight = simulate(vehicle, plan.trajectory, **conditions_of(hardship, seed)[1])
            assert flight.completed and excesses_m(flight, plan, vehicle) == (0, 0), hardship


@each_firmware
def test_hostile_missions_keep_every_corridor_and_floor(firmware):
    planner, flown = Planner(X500.with_autopilot(firmware)), 0
    for seed in range(60):
        try:
            _, mission, options, _ = random_case(seed, dict.fromkeys(PRESETS, planner))
            plan = planner.plan(mission, **options)
        except InfeasibleError as error:
            assert "cannot beat a wind" in str(error)
            continue
        if plan.trajectory.duration_s < 300:
            conditions = {"wind_mps": plan.options.wind_mps, "payload_kg": plan.options.payload_kg}
            flight = simulate(planner.vehicle, plan.trajectory, **conditions, step_s=0.005)
            assert flight.completed and excesses_m(flight, plan, planner.vehicle) == (0, 0), seed
            flown += 1
    assert flown > 40


@each_firmware
def test_the_aircraft_stays_inside_a_fence_that_is_near_its_waypoints(firmware):
    vehicle, corners_m = X500.with_autopilot(firmware), [(-1, -1), (81, -1), (81, 61), (-1, 61)]
    square = [(0, 0, 20), (80, 0, 20), (80, 60, 20), (0, 60, 20), (0, 0, 20)]
    plan = Planner(vehicle).plan(Mission(square, fences=[PolygonFence(corners_m, True)]))
    for hardship in ("none", "50 % more drag", "100 ms of link delay"):
        track = simulate(vehicle, plan.trajectory, **conditions_of(hardship, 0)[1]).track
        assert shapely.contains_xy(shapely.Polygon(corners_m), track[:, 1], track[:, 2]).all()


@each_firmware
def test_the_feed_forward_halves_the_error(firmware):
    vehicle = X500.with_autopilot(firmware)
    exact = vehicle.autopilot.model_copy(update={"position_error_m": 0.0})
    trajectory = Planner(vehicle).plan(MISSIONS[0]).trajectory
    helped_m = simulate(vehicle.with_autopilot(exact), trajectory).tracking_max_m
    plain = simulate(vehicle.with_autopilot(exact), trajectory, planned_for=ideal(vehicle))
    assert plain.tracking_max_m > 2 * helped_m


@each_firmware
def test_gazebo_flies_the_model_as_the_built_in_physics_does(firmware):
    vehicle, (told, conditions) = (
        X500.with_autopilot(firmware),
        conditions_of("5 m/s wind with gusts", 1),
    )
    trajectory = Planner(vehicle).plan(ZIGZAG[:3], **told).trajectory
    ours, theirs = (
        fly(vehicle, trajectory, **conditions) for fly in (simulate, simulate_in_gazebo)
    )
    assert np.abs(theirs.track[:, 1:4] - ours.track[:, 1:4]).max() < 0.15
    assert theirs.energy_wh == pytest.approx(ours.energy_wh, rel=0.01)


def test_each_disturbance_has_its_effect_and_a_seed_repeats():
    trajectory = Planner(X500).plan([(0, 0, 20), (300, 0, 20)]).trajectory

    def flown(**disturbances):
        return simulate(X500, trajectory, disturbances=Disturbances(**disturbances))

    calm = flown()
    np.testing.assert_array_equal(flown().track, calm.track)
    assert 0.05 < np.abs(flown(seed=1).track - calm.track)[:, 1:4].max() < 1
    lag_m = (calm.track - flown(delay_s=0.1).track)[len(calm.track) // 2, 1]
    assert lag_m == pytest.approx(1.15, abs=0.05)
    assert flown(mass_factor=1.15).energy_wh > 1.15 * calm.energy_wh
    assert flown(drag_factor=1.5).energy_wh > 1.05 * calm.energy_wh
    assert flown(gust_mps=2.0).tracking_rms_m > 1.3 * calm.tracking_rms_m


def test_the_ground_carries_a_slow_landing_and_a_fast_one_is_a_crash():
    hop = Planner(X500).plan([(0, 0, 0), (0, 0, 5), (0, 0, 0)]).trajectory
    for seed in range(4):
        flight = simulate(X500, hop, disturbances=Disturbances(seed=seed))
        assert flight.completed and flight.track[:, 3].min() > -0.02
    assert simulate(X500, piece(9, z=(3,)), payload_kg=3.0).cause == "crash"


@pytest.mark.parametrize(
    ("vehicle", "trajectory", "disturbances", "cause"),
    [
        (ideal(X500), piece(), {"gust_mps": 1}, "need an autopilot"),
        (X500, piece(50_000), {}, "past the limit of 12 h"),
        (X500, piece(), {"mass_factor": 0}, "mass_factor is 0"),
        (X500, piece(), {"seed": 0.5}, "whole number"),
    ],
)
def test_bad_input_is_refused_by_name(vehicle, trajectory, disturbances, cause):
    with pytest.raises(OptionError, match=cause):
        simulate(vehicle, trajectory, disturbances=Disturbances(**disturbances))


@given(st.integers(0, 9999), st.integers(2, 30), st.integers(2, 200))
def test_the_distances_from_the_route_are_those_of_shapely(seed, waypoints, samples):
    rng = np.random.default_rng(seed)
    route_m, track = rng.normal(size=(waypoints, 3)) * [9, 9, 0], np.zeros((samples, 6))
    track[:, 1:3] = rng.normal(size=(samples, 2)).cumsum(axis=0)
    flight = FlightResult(*[0] * 8, None, None, None, track)
    for found_m, points_m, line_m in (
        (flight.off_route_max_m(route_m), track[:, 1:3], route_m[:, :2]),
        (flight.waypoint_miss_max_m(route_m), route_m[:, :2], track[:, 1:3]),
    ):
        distances_m = shapely.distance(shapely.points(points_m), shapely.LineString(line_m))
        assert found_m == pytest.approx(distances_m.max())
