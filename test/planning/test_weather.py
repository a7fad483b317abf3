"""Plans, mission mode and the simulator in a wind and an air that change with height."""

import json
import math
from functools import cache

import numpy as np
import pytest

from cli.command import mfrl, written
from mfrl_planner import Environment, Mission, Options, Outcome, Planner, load_vehicle
from mfrl_planner.environment import Air, Terrain, index_cloud
from mfrl_planner.environment.wind_text import read_wind
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.export import export_json, read_plan
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.simulation import Disturbances, simulate

# Down the wind low, and back against it high up.
ROUTE = [[0, 0, 0], [0, 0, 3], [300, 0, 3], [300, 50, 150], [0, 50, 150], [0, 0, 20]]
LEVEL = [[0, 0, 20], [300, 0, 20], [300, 100, 20]]


@cache
def planner_of(name, autopilot):
    return Planner(load_vehicle(name).with_autopilot(autopilot))


def weather(wind=None, **air):
    return Environment(wind=wind and read_wind(wind), air=Air(**air) if air else None)


def point_mass(vehicle, z_m, velocity, acceleration, west_mps, home_m, gusts=0.0):
    """The tilt in degrees and the power, from the textbook laws, in a wind from the west."""
    power, rotors, mass = vehicle.power, vehicle.rotors, vehicle.airframe.mass_kg
    count, kelvin = len(rotors.layout), 288.15 - 0.0065 * (home_m + z_m[:, None])
    density = 101_325 * (kelvin / 288.15) ** 5.2559 / (287.053 * kelvin)
    share = density / 1.225
    flow = velocity - gusts - np.outer(west_mps * (z_m.clip(1) / 10) ** (1 / 7), [1, 0, 0])
    hover_rad_per_s = np.sqrt(mass * 9.81 / count / (share * rotors.thrust_n_s2_per_rad2))
    linear = share * rotors.drag_n_s2_per_rad_m * count * hover_rad_per_s
    airspeed = np.linalg.norm(flow, axis=1, keepdims=True)
    drag = (share * vehicle.airframe.body_drag_n_s2_per_m2 * airspeed + linear) * flow
    force = mass * (acceleration + np.array([0, 0, 9.81])) + drag
    up = force / np.linalg.norm(force, axis=1, keepdims=True)
    axial = (flow * up).sum(axis=1, keepdims=True)
    thrust = (force * up).sum(axis=1, keepdims=True) - linear * axial
    edgewise, hover = airspeed**2 - axial**2, thrust / (2 * density * count * np.pi)
    hover /= rotors.radius_m**2
    climb = power.climb_factor * axial / 2
    inflow = climb + np.sqrt(climb**2 + np.hypot(edgewise / 2, hover) - edgewise / 2)
    watts = power.eta_w_per_n1_5 * thrust**1.5 / np.sqrt(count * share)
    watts *= 1 + power.induced_share * (inflow / np.sqrt(hover) - 1)
    profile = power.profile_w_s2_per_m2_n0_5 * edgewise + power.axial_w_s2_per_m2_n0_5 * axial**2
    watts += np.sqrt(share * thrust) * profile + power.avionics_w
    return np.degrees(np.arccos(up[:, 2])), watts[:, 0]


def along(plan, vehicle, *conditions, count=20_000):
    times_s = plan.trajectory.duration_s * (np.arange(count) + 0.5) / count
    position, *motion = (plan.trajectory.sample(times_s, order)[:, :3] for order in range(3))
    tilt_deg, watts = point_mass(vehicle, position[:, 2], *motion, *conditions)
    return tilt_deg.max(), watts.mean() * plan.trajectory.duration_s / 3600


@pytest.mark.parametrize("home_m", [0, 2000])
def test_the_forecast_and_the_tilt_hold_in_the_weather_of_each_height(home_m):
    x500 = load_vehicle("x500").with_autopilot("ideal")
    limits = x500.limits.model_copy(update={"tilt_deg": 25.0, "speed_m_per_s": None})
    vehicle = x500.model_copy(update={"limits": limits})
    plan = Planner(vehicle).plan(
        ROUTE, fastest=True, environment=weather("W 4 m/s", altitude_m=home_m)
    )
    tilt_deg, energy_wh = along(plan, vehicle, 4, home_m)
    assert 22 < tilt_deg < 25.01
    assert plan.forecast.energy_wh == pytest.approx(energy_wh, rel=0.002)


@pytest.mark.parametrize("autopilot", ["ideal", "px4"])
def test_the_simulator_flies_in_the_same_weather(autopilot):
    planner = planner_of("x500", autopilot)
    plan = planner.plan(ROUTE, environment=weather("W 5 m/s", altitude_m=1500))
    flight = simulate(planner.vehicle, plan.trajectory, environment=plan.environment)
    assert plan.outcome == Outcome.OPTIMISED
    assert flight.completed
    assert flight.energy_wh == pytest.approx(along(plan, planner.vehicle, 5, 1500)[1], rel=0.007)
    assert flight.off_route_max_m(plan.waypoints_m) < planner.vehicle.limits.corridor_m
    assert planner.forecast(plan, 1.0) == plan.forecast


def test_mission_mode_is_forecast_in_the_weather_of_each_height():
    vehicle = load_vehicle("x500")
    options = Options(environment=weather("W 6 m/s", altitude_m=2000))
    flight = fly_as_autopilot(vehicle, Mission(ROUTE), options)
    track, times_s = flight.track, np.linspace(0, flight.duration_s, 20_000)
    velocity = np.column_stack(
        [np.interp(times_s, track.times_s, v) for v in track.velocities_mps.T]
    )
    z_m = np.interp(times_s, track.times_s, track.positions_m[:, 2])
    _, watts = point_mass(vehicle, z_m, velocity, np.gradient(velocity, times_s, axis=0), 6, 2000)
    assert flight.power.energy_wh == pytest.approx(watts.mean() * times_s[-1] / 3600, rel=0.002)


def test_gusts_change_the_mean_power_as_random_ones_do_and_widen_the_interval():
    planner = planner_of("x500", "ideal")
    steady, gusty = (planner.plan(LEVEL, environment=weather(w)) for w in ("W 3 m/s", "W 3G9 m/s"))
    gusts = np.random.default_rng(0).normal(0, (2, 2, 1), (200_000, 3))
    calm_wh, gusty_wh = (
        along(gusty, planner.vehicle, 3, -20, g, count=200_000)[1] for g in (0, gusts)
    )
    ratio = gusty.forecast.energy_wh / steady.forecast.energy_wh
    assert ratio - 1 == pytest.approx(gusty_wh / calm_wh - 1, rel=0.2)
    assert gusty.forecast.model_relative_std > 1.5 * steady.forecast.model_relative_std


def test_a_stated_gust_replaces_the_assumed_one():
    vehicle = load_vehicle("x500")
    assumed, none, same, strong = (
        envelope_of(vehicle, wind_mps=(5, 0), gust_excess_mps=excess) for excess in (None, 0, 3, 5)
    )
    assert same.tracking.errors_m == pytest.approx(assumed.tracking.errors_m)
    assert none.limits.tilt_rad > assumed.limits.tilt_rad > strong.limits.tilt_rad
    assert none.tracking.at(3.0) < assumed.tracking.at(3.0) < strong.tracking.at(3.0)
    planner = planner_of("x500", "px4")
    plan = planner.plan(LEVEL, environment=weather("W 4G9 m/s"))
    gusts = Disturbances(gust_mps=plan.environment.wind.gust_std_mps)
    flight = simulate(vehicle, plan.trajectory, environment=plan.environment, disturbances=gusts)
    assert flight.off_route_max_m(plan.waypoints_m) < vehicle.limits.corridor_m


@pytest.mark.parametrize(
    ("environment", "payload_kg", "cause"),
    [
        (weather(altitude_m=4000, temperature_c=35), 0.4, "cannot lift.*4,150 m above sea level"),
        (weather("W 20 m/s"), 0, "cannot beat a wind.*20.0 m/s at 10 m is 29.4 m/s.*150 m"),
        (weather("W 3G30 m/s"), 0, "cannot beat gusts of 31.4"),
    ],
)
def test_weather_that_is_too_much_is_refused_by_name(environment, payload_kg, cause):
    planner = planner_of("x500", "px4")
    options = Options(environment=environment, payload_kg=payload_kg)
    planner.plan(ROUTE, payload_kg=payload_kg)
    with pytest.raises(InfeasibleError, match=cause):
        planner.plan(ROUTE, **vars(options))
    with pytest.raises(InfeasibleError, match=cause):
        fly_as_autopilot(planner.vehicle, Mission(ROUTE), options)


@pytest.mark.parametrize("name", ["x500", "m100"])
def test_a_high_home_thins_the_air_by_default_and_a_low_one_changes_nothing(name):
    planner = planner_of(name, "px4")

    def energies_wh(altitude_m, **options):
        mission = Mission(LEVEL, home=Home(47, 8, altitude_m))
        own = fly_as_autopilot(planner.vehicle, mission, Options(**options))
        return np.array(
            [planner.plan(mission, **options).forecast.energy_wh, own.forecast.energy_wh]
        )

    usual, high = energies_wh(math.nan), energies_wh(2000)
    assert energies_wh(600) == pytest.approx(usual, rel=1e-6)
    assert (high > 1.03 * usual).all()
    assert energies_wh(600, environment=weather(altitude_m=2000)) == pytest.approx(high, rel=1e-6)


def test_wind_and_air_alone_do_not_search_for_obstacles(monkeypatch):
    monkeypatch.delattr(Environment, "free_space")
    plan = planner_of("x500", "ideal").plan(LEVEL, environment=weather("W 3 m/s", altitude_m=90))
    assert plan.outcome == Outcome.OPTIMISED


def test_a_replan_and_a_stored_plan_keep_the_weather(tmp_path):
    planner, environment = planner_of("x500", "px4"), weather("27008G12KT", temperature_c=30)
    plan = planner.plan(LEVEL, environment=environment)
    rest = planner.replan(plan, 1.0, soc=1.0)
    assert rest.forecast.energy_wh == pytest.approx(plan.forecast.energy_wh, rel=0.04)
    assert rest.air_density_kg_per_m3 == pytest.approx(1.162, abs=0.001)
    export_json(plan, tmp_path / "plan.json")
    stored = read_plan(tmp_path / "plan.json").options.environment
    assert (stored.wind, stored.air) == (environment.wind, environment.air)


def test_the_flags_reach_the_plan_and_the_simulator(tmp_path):
    flags = written(tmp_path / "a.csv"), "--vehicle", "x500", "--wind", "27006G12KT"
    flags += "--wind-roughness", "0.1", "--altitude", "1500", "--temperature", "30"
    text = " ".join(mfrl("plan", *flags).out.split())
    assert "3.09 m/s from the west (270°) at 10 m, gusting to 6.17 m/s" in text
    assert "home is 1,500 m above sea level" in text
    default, stated, without = (
        json.loads(mfrl("simulate", *flags, "--json", *more).out)["tracking_rms_m"]
        for more in ((), ("--gusts", "1.028889"), ("--gusts", "0"))
    )
    assert default == pytest.approx(stated, rel=1e-4)
    assert default > without


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--wind 270,15", "write 270@15kt"),
        ("--wind 270@15", "--wind is '270@15', but its speed has no unit"),
        ("--wind 3,0 --wind-exponent 0.2", "are for a forecast"),
        ("--wind W5kt --wind-exponent 7", "--wind-exponent is 7.0"),
        ("--wind W5kt --wind-exponent 0.2 --wind-roughness 1", "different laws"),
        ("--temperature 95", "--temperature is 95.0, but must be from -70 to 60"),
        ("--altitude nan", "--altitude is nan"),
    ],
)
def test_bad_flags_are_named(tmp_path, flags, cause):
    run = mfrl("plan", written(tmp_path / "a.csv"), "--vehicle", "x500", "--json", *flags.split())
    assert cause in json.loads(run.out)["error"]


def test_the_limits_are_for_the_height_over_a_valley_and_for_that_of_a_detour():
    planner, wind = planner_of("x500", "px4"), read_wind("W 3 m/s")
    valley = Terrain(-100.0, -100.0, 100.0, np.tile([0.0, 0, 0, -80, 0, 0, 0], (3, 1)))
    across = [[0, 0, 20], [400, 0, 20]]
    plan = planner.plan(across, environment=Environment(terrain=valley, wind=wind))
    assert plan.physics.wind_mps[0] == pytest.approx(3 * 10 ** (1 / 7), rel=0.04)
    wall = index_cloud([(200, y, z) for y in range(-600, 600) for z in range(41)])
    plan = planner.plan(across, environment=Environment(obstacles=wall, wind=wind), reroute=True)
    assert plan.physics.wind_mps[0] > 3 * 4 ** (1 / 7)
