"""Whole flights: they match the forecast, and a failure is named."""

from functools import cache

import numpy as np
import pytest

from mfrl_planner import Planner, Trajectory, load_vehicle
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.options import METHODS
from mfrl_planner.simulation import STEP_S, controller_of, ideal_flight, simulate, simulate_many
from simulation.cases import AIRCRAFT, zigzag_for
from support.aircraft import altered, ideal
from support.curves import piece
from support.missions import PRESETS, ZIGZAG, random_case
from support.power import dense_power, drained

REFERENCE, X500 = AIRCRAFT["reference"], AIRCRAFT["x500"]


@cache
def planned(name, method="shaped"):
    return Planner(AIRCRAFT[name]).plan(zigzag_for(AIRCRAFT[name]), method=method, yaw="path")


def flown(vehicle, plan, **changes):
    conditions = {key: getattr(plan.options, key) for key in ("soc", "wind_mps", "payload_kg")}
    return simulate(vehicle, plan.trajectory, **conditions | changes)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", AIRCRAFT)
def test_a_plan_is_tracked_and_takes_its_forecast(name, method):
    vehicle, plan = AIRCRAFT[name], planned(name, method)
    flight = flown(vehicle, plan)
    assert flight.completed
    assert flight.tracking_rms_m < flight.tracking_max_m < 0.1 * vehicle.limits.corridor_m
    assert flight.energy_wh == pytest.approx(plan.forecast.energy_wh, rel=0.005)
    assert flight.soc_needed == pytest.approx(plan.forecast.soc_needed, rel=0.005)
    finer = flown(vehicle, plan, step_s=STEP_S / 2)
    assert finer.energy_wh == pytest.approx(flight.energy_wh, rel=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_a_hostile_plan_with_enough_charge_is_flown(seed):
    planners = {name: Planner(ideal(load_vehicle(name))) for name in PRESETS}
    planner, mission, options, _ = random_case(seed, planners)
    plan = planner.plan(mission, method=METHODS[seed % 3], **options)
    flight = flown(planner.vehicle, plan)
    if plan.forecast.enough_charge or flight.completed:
        assert flight.completed
        said = plan.power if planner.vehicle.flights else plan.forecast
        assert flight.energy_wh == pytest.approx(said.energy_wh, rel=0.02)
    else:
        assert flight.cause == "empty_pack"


@pytest.mark.parametrize("name", AIRCRAFT)
def test_an_undeclared_payload_and_wind_cost_charge_but_not_the_corridor(name):
    vehicle, plan = AIRCRAFT[name], planned(name)
    truth = {"payload_kg": 0.15 * vehicle.airframe.mass_kg, "wind_mps": (2.0, -2.0)}
    told = flown(vehicle, plan, **truth)
    untold = flown(vehicle, plan, **truth, controller=controller_of(vehicle))
    assert untold.completed
    assert untold.tracking_max_m != told.tracking_max_m
    assert untold.tracking_max_m < 0.2 * vehicle.limits.corridor_m
    assert untold.energy_wh == pytest.approx(told.energy_wh, rel=0.01)
    assert untold.energy_wh > 1.1 * plan.forecast.energy_wh


def test_the_emptiest_pack_with_enough_charge_still_gives_the_plan_its_thrust():
    vehicle = altered(
        "x500",
        autopilot={"firmware": "ideal"},
        rotors={"max_speed_cell_v": 3.7},
        battery={"reserve_soc": 0, "capacity_relative_std": 0},
        power={"relative_std": 0},
    )
    planner = Planner(vehicle)
    plan = planner.plan(ZIGZAG, fastest=True)
    soc = next(s for s in np.arange(0, 1, 0.002) if planner.forecast(plan, s).enough_charge)
    flight = flown(vehicle, plan, soc=soc)
    assert flight.lowest_voltage_v == pytest.approx(4 * 3.3, rel=0.01)
    assert flight.completed
    assert flight.tracking_max_m < 0.03
    # A plan that counts on the top speed at any voltage does not fare as well.
    hopeful = Planner(X500).plan(ZIGZAG, fastest=True)
    assert flown(vehicle, hopeful, soc=soc).tracking_max_m > 0.3


def test_the_history_holds_the_flight_and_its_battery_obeys_an_ode_solver():
    path = planned("x500").trajectory
    flight = simulate(X500, path, soc=0.6, battery_temperature_c=0, record=True)
    history, times_s = flight.history, flight.history["time_s"]
    assert times_s[[0, -1]] == pytest.approx([0, path.duration_s])
    errors_m = np.linalg.norm(history["position_m"] - path.sample(times_s)[:, :3], axis=1)
    assert flight.tracking_max_m == pytest.approx(errors_m.max())
    assert flight.tracking_rms_m == pytest.approx(np.sqrt(np.mean(errors_m**2)))
    power_w = history["voltage_v"] * history["current_a"]
    charge, volts = drained(X500.battery, times_s, power_w, 0.6, temperature_c=0)
    assert history["voltage_v"] == pytest.approx(volts, abs=2e-3)
    assert flight.soc_needed == pytest.approx(0.6 - charge[-1], rel=1e-3)
    assert flight.lowest_voltage_v == pytest.approx(volts.min(), abs=0.01)
    unrecorded = simulate(X500, path, soc=0.6, battery_temperature_c=0)
    assert (unrecorded.history, unrecorded.energy_wh) == (None, flight.energy_wh)


def test_an_empty_pack_fails_the_flight_but_the_charge_needed_is_counted():
    plan = planned("x500")
    flight = flown(X500, plan, soc=0.01)
    assert (flight.completed, flight.cause, flight.soc_end) == (False, "empty_pack", 0)
    assert 0 < flight.failure_time_s < flight.duration_s
    assert flight.soc_needed > plan.forecast.soc_needed > 0.01


@pytest.mark.parametrize(("height_m", "cause"), [(1.0, "crash"), (50.0, "lost_tracking")])
def test_an_overloaded_aircraft_falls(height_m, cause):
    flight = simulate(X500, piece(20, z=(height_m,)), payload_kg=2.0)
    assert (flight.completed, flight.cause) == (False, cause)
    assert flight.failure_time_s == flight.duration_s < 5


def test_flying_on_or_below_the_level_of_the_start_is_no_crash():
    assert simulate(X500, piece(5, x=(0, 3), z=(0, -1))).completed


def test_a_free_fall_with_no_attitude_is_not_completed():
    assert not simulate(X500, piece(2, z=(100, 0, -9.81 / 2))).completed


@pytest.mark.parametrize("autopilot", ["ideal", "px4"])
def test_a_batch_is_the_single_flights_on_any_number_of_threads(autopilot):
    vehicle = X500.with_autopilot(autopilot)
    paths = [planned("x500", method).trajectory for method in METHODS]
    conditions = {"soc": 0.8, "wind_mps": (1, 2), "payload_kg": 0.1, "battery_temperature_c": 5}

    def figures(flight):
        return vars(flight) | {"track": flight.track[[0, -1]].tolist()}

    alone = [figures(simulate(vehicle, path, **conditions)) for path in paths]
    for threads in (1, 3):
        together = simulate_many(vehicle, paths, threads=threads, **conditions)
        assert list(map(figures, together)) == alone


def test_the_low_fidelity_model_is_ideal_power_at_the_nominal_voltage():
    path = planned("reference").trajectory
    times_s, power_w = dense_power(path, REFERENCE, 0.1, (2, 0))
    energy_wh = np.diff(times_s) @ (power_w[1:] + power_w[:-1]) / 2 / 3600
    ideal = ideal_flight(REFERENCE, path, wind_mps=(2, 0), payload_kg=0.1)
    assert ideal == pytest.approx((energy_wh, energy_wh / (4 * 3.7 * 2.0)), rel=2e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"soc": 80}, "soc is 80"),
        ({"payload_kg": -1}, "payload_kg is -1"),
        ({"wind_mps": (np.nan, 0)}, "wind_mps"),
        ({"step_s": 0.1}, "step_s is 0.1"),
        ({"controller": controller_of(AIRCRAFT["hexarotor"])}, "is for 6 rotors"),
        ({"trajectory": piece(0)}, "duration is 0"),
        ({"trajectory": piece(x=(np.nan,))}, "finite coefficients"),
        ({"trajectory": Trajectory(np.ones(2), np.zeros((1, 4, 8)))}, "for each duration"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, cause):
    with pytest.raises(OptionError, match=cause):
        simulate(X500, **{"trajectory": piece()} | arguments)
