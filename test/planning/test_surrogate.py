"""The surrogate onboard: where it is used, where it is not, and what the interval holds."""

import json
import math
import shutil

import numpy as np
import pytest

from mfrl_planner import Mission, Planner, load_vehicle
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.energy.forecast import EXPECTED, EnergyCorrection, discharge, forecast
from mfrl_planner.energy.profile_features import summarise
from mfrl_planner.energy.surrogate import DOMAIN_KEY, SURROGATE_FILE
from mfrl_planner.errors import ModelError
from mfrl_planner.models.onnx_model import SHIPPED_MODELS
from mfrl_planner.planning.methods.policy import POLICY_FILE
from mfrl_planner.planning.options import METHODS
from mfrl_planner.simulation import simulate
from support.aircraft import altered
from support.missions import ZIGZAG

REFERENCE = load_vehicle("reference")


@pytest.mark.parametrize("soc", [1.0, 0.6])
@pytest.mark.parametrize("method", METHODS)
def test_it_serves_every_method_and_charge(planners, method, soc):
    plan = planners["reference"].plan(ZIGZAG, method=method, soc=soc)
    assert plan.to_dict()["forecast_model"] == "surrogate"
    flown = simulate(REFERENCE, plan.trajectory, soc=soc)
    assert plan.forecast.soc_needed == pytest.approx(flown.soc_needed, rel=0.002)


@pytest.mark.parametrize(
    ("mission", "options"),
    [
        (ZIGZAG, {"wind_mps": (0, 0.5)}),
        (ZIGZAG, {"payload_kg": 0.01}),
        (ZIGZAG, {"battery_temperature_c": -5}),
        (ZIGZAG, {"soc": 0.02}),
        ([[0, 0, 9], [9000, 0, 9]], {}),
        ([[4 * i, i % 2, 9] for i in range(60)], {}),
    ],
    ids=["wind", "payload", "cold", "flat pack", "far", "many waypoints"],
)
def test_outside_its_training_the_physics_is_used_and_doubted_more(planners, mission, options):
    inside = planners["reference"].plan(ZIGZAG).forecast
    plan = planners["reference"].plan(mission, **options)
    assert plan.forecast.forecast_model == "physics"
    assert plan.forecast.energy_wh == plan.power.energy_wh
    assert plan.forecast.model_relative_std > 2 * inside.model_relative_std


def test_a_start_in_flight_is_outside_it(planners):
    planner = planners["reference"]
    assert planner.replan(planner.plan(ZIGZAG), 3.0, soc=0.9).forecast.forecast_model == "physics"


@pytest.mark.parametrize(
    ("changes", "model"),
    [
        ({"airframe": {"mass_kg": 0.772}}, "physics"),
        ({"battery": {"capacity_ah": 2.1}}, "physics"),
        ({"battery": {"reserve_soc": 0.3}, "limits": {"corridor_m": 3}}, "surrogate"),
    ],
)
def test_it_knows_its_vehicle_by_the_numbers_not_the_name(changes, model):
    assert Planner(altered("reference", **changes)).plan(ZIGZAG).forecast.forecast_model == model


@pytest.mark.parametrize(("capacity_ah", "model"), [(1.84, "surrogate"), (1.7, "physics")])
def test_it_serves_an_estimated_pack_that_is_near_the_files(planners, capacity_ah, model):
    worn, plan = (
        altered("reference", battery={"capacity_ah": capacity_ah}),
        planners["reference"].plan(ZIGZAG),
    )
    result = planners["reference"].forecast(plan, Charge(0.8, pack=pack_of(worn.battery)))
    assert result.forecast_model == model
    flown = simulate(worn, plan.trajectory, soc=0.8)
    assert result.soc_needed == pytest.approx(flown.soc_needed, rel=0.001)


def test_the_interval_joins_the_models_doubt_and_the_vehicle_files(planners):
    certain = altered("reference", power={"relative_std": 0}, battery={"capacity_relative_std": 0})
    for planner, stated in ((Planner(certain), 0), (planners["reference"], math.hypot(0.15, 0.05))):
        for options in ({}, {"wind_mps": (1, 0)}):
            result = planner.plan(ZIGZAG, **options).forecast
            low, high = result.soc_end_interval
            log_width = math.log((1 - low) / (1 - high))
            expected = 2 * 1.645 * math.hypot(stated, result.model_relative_std)
            assert expected <= log_width < 1.2 * expected


def test_a_correction_moves_the_whole_forecast(planners):
    plan, pack = planners["reference"].plan(ZIGZAG), pack_of(REFERENCE.battery)
    plain, heavy = (
        forecast(
            REFERENCE,
            pack,
            plan.power,
            plan.waypoint_times_s,
            Charge(1),
            0,
            EnergyCorrection("", ratio, 0),
        )
        for ratio in (1.0, 1.1)
    )
    assert heavy.soc_needed == pytest.approx(1.1 * plain.soc_needed)
    assert heavy.energy_wh == pytest.approx(1.1 * plain.energy_wh)
    assert 1 - heavy.soc_end_interval[0] == pytest.approx(1.1 * (1 - plain.soc_end_interval[0]))


@pytest.mark.parametrize("steps", [1, 3, 4, 5, 200])
def test_the_summary_draws_each_step_once(steps):
    rng, pack = np.random.default_rng(steps), pack_of(load_vehicle("x500").battery)
    profile = rng.uniform(0.1, 1, steps), rng.uniform(100, 300, steps)
    windows, soc_needed = summarise(pack, *profile, 0.8)
    assert np.isfinite(windows).all()
    assert 0.8 - soc_needed == pytest.approx(discharge(pack, *profile, 0.8, 1.0).soc[-1, EXPECTED])


@pytest.mark.parametrize("name", [POLICY_FILE, SURROGATE_FILE])
def test_a_folder_may_hold_either_model(planners, tmp_path, name):
    shutil.copy(SHIPPED_MODELS / name, tmp_path)
    mission = Mission(ZIGZAG)
    expected = planners["reference"].plan(mission).forecast
    assert Planner("reference", tmp_path).plan(mission).forecast == expected


def test_a_bad_surrogate_is_refused_and_not_replaced(tmp_path):
    shutil.copy(SHIPPED_MODELS / POLICY_FILE, tmp_path)
    shutil.copy(SHIPPED_MODELS / POLICY_FILE, tmp_path / SURROGATE_FILE)
    with pytest.raises(ModelError, match="not a surrogate"):
        Planner("reference", tmp_path)


@pytest.mark.parametrize("changes", [{"features": {}}, {"waypoints": [2]}, {"wind": 1}])
def test_a_surrogate_that_does_not_give_its_ranges_is_refused(tmp_path, changes):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(SHIPPED_MODELS / SURROGATE_FILE)
    model.metadata_props.pop()  # the checksum
    (entry,) = (entry for entry in model.metadata_props if entry.key == DOMAIN_KEY)
    entry.value = json.dumps(json.loads(entry.value) | changes)
    onnx.save(model, tmp_path / SURROGATE_FILE)
    with pytest.raises(ModelError, match="does not say what it was trained on"):
        Planner("reference", tmp_path)
