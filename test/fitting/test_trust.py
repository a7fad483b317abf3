"""Bad logs, an unknown mass, few days, and a fit that is worse than its base."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cli.command import mfrl
from fitting.cases import TRUE, fitted
from mfrl_planner import load_vehicle
from mfrl_planner.energy.flights_gp import ConditionedGp, KnownFlights
from mfrl_planner.identification.editing import NOT_IDENTIFIED, source_at
from mfrl_planner.identification.vehicle.held_out import compare_with_base
from mfrl_planner.identification.vehicle.hyperparameters import USUAL, posterior_hyperparameters
from mfrl_planner.logs import write_log
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_planner.vehicle.saving import save_vehicle
from support.aircraft import altered
from support.faulty_logs import FAULTS

X500 = load_vehicle("x500")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_log_is_named_and_leaves_no_trace(logs, fit, fault):
    again = fitted(X500, [*logs, replace(FAULTS[fault](logs[2]), name="bad")])
    assert [cause.split(":")[0] for cause in again.messages.left_out] == ["bad"]
    assert again.vehicle == fit.vehicle


def test_an_aircraft_that_is_carried_after_landing_is_not_flying(logs, fit):
    log = logs[0]
    rows = np.arange(len(log) + 100).clip(max=len(log) - 1)
    carried = np.arange(len(rows)) >= len(log)
    names = "attitude_xyzw", "payload_kg", "landed", "voltage_v"
    log = replace(
        log,
        time_s=np.arange(len(rows)) / 10,
        velocity_mps=np.where(carried[:, None], [1.0, 0.0, 0.0], log.velocity_mps[rows]),
        current_a=log.current_a[rows] * ~carried,
        **{name: getattr(log, name)[rows] for name in names},
    )
    again = fitted(X500, [log, *logs[1:]])
    assert not again.messages.left_out
    assert again.vehicle.flights.energy_ratio == pytest.approx(np.ones(6), abs=0.03)


def test_without_payloads_the_mass_is_unknown_and_a_laden_forecast_is_wide(logs):
    light = altered("x500", airframe={"mass_kg": 1.2})
    vehicle = fitted(light, logs[::3]).vehicle
    assert source_at(vehicle, "airframe.mass_kg").endswith(NOT_IDENTIFIED)
    for each in vehicle, fitted(vehicle, logs[::3]).vehicle:
        low_wh, high_wh = EnergyPredictor(each).predict(logs[2]).energy_wh_interval
        assert low_wh < logs[2].energy_wh < high_wh


def test_a_hungry_day_with_a_payload_is_not_taken_for_a_light_aircraft(logs):
    day = [
        replace(log, current_a=1.05 * log.current_a, start_unix_s=2e9 + 900 * index)
        for index, log in enumerate(logs[1::3] * 2)
    ]
    assert fitted(X500, [*logs[::3], *day]).vehicle.airframe.mass_kg == TRUE.airframe.mass_kg


def test_two_days_give_an_interval_that_holds_on_later_days():
    rng, covered = np.random.default_rng(0), []
    days, features = np.repeat([0.0, 1.0, 30.0], 4) + np.arange(12) / 100, np.ones((12, 4))
    for _ in range(40):
        true = USUAL._make(np.array(USUAL) * np.exp(0.7 * rng.normal(size=len(USUAL))))
        ratios = rng.multivariate_normal(
            np.zeros(12), KnownFlights(days, features).covariance(true)
        )
        known = KnownFlights(days[:8], features[:8])
        gp = ConditionedGp(posterior_hyperparameters(known, ratios[:8], 0.1), known, ratios[:8])
        mean, std = gp.posterior(30.0, features[0])
        covered.append(np.abs(ratios[8:] - mean) < 1.645 * std)
    assert 0.85 < np.mean(covered) < 0.98


def test_a_refit_to_the_same_logs_is_not_worse_than_its_base(fit):
    assert not compare_with_base(fit.vehicle, fit.energies).fit_is_worse


def test_a_fit_that_is_worse_than_its_base_is_not_written(tmp_path, logs):
    base, paths = tmp_path / "mine.yaml", [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    save_vehicle(TRUE, base)
    for log, scale, path in zip(logs, (0.95, 1.05), paths, strict=False):
        write_log(replace(log, current_a=scale * log.current_a), path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = mfrl("fit", *paths, "--base", str(base), "--out", str(base))
    assert run.status == 2 and "worse than its base, so nothing was written" in run.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_crash_is_named_in_the_terminal_the_json_and_the_page(tmp_path, logs):
    paths = [str(tmp_path / name) for name in ("a.csv", "b.csv", "last.csv")]
    for log, path in zip([*logs[:2], FAULTS["crash"](logs[2])], paths, strict=True):
        write_log(log, path)
    run = mfrl("fit", *paths, "--base", "x500", "--out", str(tmp_path / "mine.yaml"), "--json")
    for text in run.err, json.dumps(run.records), (tmp_path / "mine.fit.html").read_text():
        assert "last.csv: it ends in a crash" in text
    assert run.records[0]["held_out"]["mape_pct"] < run.records[0]["held_out"]["base_mape_pct"]
