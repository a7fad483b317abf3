"""Vehicle files with a number in a wrong unit are refused, and real aircraft are not."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle import load_vehicle
from mfrl_planner.vehicle.estimation import estimate_vehicle
from mfrl_planner.vehicle.plausibility import implausibility
from mfrl_planner.vehicle.saving import save_vehicle, vehicle_text
from mfrl_planner.vehicle.specification import CHEMISTRIES, ROTOR_COUNTS, Specification

X500 = load_vehicle("x500")


def scaled(section, key, factor):
    part = getattr(X500, section)
    old = getattr(part, key)
    new = tuple(factor * one for one in old) if isinstance(old, tuple) else factor * old
    return X500.model_copy(update={section: part.model_copy(update={key: new})})


@pytest.mark.parametrize(
    ("section", "key", "factor"),
    [
        ("battery", "capacity_ah", 1000),
        ("battery", "cell_open_circuit_v", 4),
        ("battery", "cell_resistance_ohm", 1000),
        ("battery", "cell_rc_resistance_ohm", 1000),
        ("airframe", "mass_kg", 1000),
        ("airframe", "inertia_kg_m2", 1e4),
        ("rotors", "radius_m", 39.4),
        ("rotors", "spin_up_s", 1000),
        ("power", "eta_w_per_n1_5", 0.01),
    ],
)
def test_a_wrong_unit_is_refused_by_its_key(tmp_path, section, key, factor):
    path, vehicle = tmp_path / "mine.yaml", scaled(section, key, factor)
    with pytest.raises(VehicleError, match=f"mine.yaml: not written.*{key}"):
        save_vehicle(vehicle, path)
    path.write_text(vehicle_text(vehicle), encoding="utf-8")
    with pytest.raises(VehicleError, match=f"mine.yaml.*{key}"):
        load_vehicle(path)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    mass_exponent=st.floats(-2, 2.3),
    propeller_share=st.floats(0.3, 4),
    wh_per_kg=st.floats(3, 350),
    cells=st.integers(1, 32),
    rotors=st.sampled_from(ROTOR_COUNTS),
    chemistry=st.sampled_from(CHEMISTRIES),
    thrust_to_weight=st.floats(1.2, 15),
)
def test_every_estimated_vehicle_is_plausible(mass_exponent, propeller_share, wh_per_kg, **given):
    mass_kg, vehicle = 10**mass_exponent, X500
    with suppress(VehicleError):  # the estimate has refusals of its own
        specification = Specification(
            name="mine",
            mass_kg=mass_kg,
            propeller_m=0.2 * propeller_share * mass_kg**0.4,
            capacity_ah=wh_per_kg * mass_kg / (3.8 * given["cells"]),
            **given,
        )
        vehicle = estimate_vehicle(specification)
    assert implausibility(vehicle) is None
