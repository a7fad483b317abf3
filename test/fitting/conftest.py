import pytest

from fitting.cases import PAYLOADS_KG, TRUE, WINDS
from mfrl_planner import load_vehicle
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of
from support.logged_flights import simulated_log


@pytest.fixture(scope="session")
def logs():
    conditions = enumerate(zip(PAYLOADS_KG, WINDS, strict=True))
    return [simulated_log(TRUE, seed, payload_kg, wind) for seed, (payload_kg, wind) in conditions]


@pytest.fixture(scope="session")
def fit(logs):
    return fit_vehicle(load_vehicle("x500"), [logged_flight_of(log) for log in logs])
