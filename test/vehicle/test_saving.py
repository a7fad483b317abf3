"""A saved vehicle reads back equal, and never costs the user a file."""

from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle import Vehicle, load_vehicle, preset_names
from mfrl_planner.vehicle.saving import save_vehicle


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_reads_back_equal(name: str, tmp_path: Path) -> None:
    save_vehicle(load_vehicle(name), tmp_path / "a.yaml")
    assert load_vehicle(tmp_path / "a.yaml") == load_vehicle(name)


@given(text=st.text(), force_n=st.floats(1e-15, 1e9))
@example(text="null", force_n=1e-7)
@example(text="a\xa0b\tc: #d\n\x85 höhe ", force_n=0.1 + 0.2)
def test_any_text_and_number_read_back_equal(tmp_path_factory, text: str, force_n: float) -> None:
    residual = {
        "lowest_airspeed_m_per_s": (-1, -1, -1),
        "highest_airspeed_m_per_s": (1, 1, 1),
        "rotor_speed_range_rad_per_s": (0, 1),
        "force_n": {"1": (0, 0, force_n), "y": (0, 1, 0), "x|x|": (1, 0, 0)},
    }
    content = load_vehicle("reference").model_dump()
    vehicle = Vehicle.model_validate(content | {"name": text, "residual": residual})
    path = tmp_path_factory.mktemp("saved") / "a.yaml"
    save_vehicle(vehicle, path)
    assert load_vehicle(path) == vehicle


def test_a_file_is_replaced_only_on_request(tmp_path: Path) -> None:
    path = tmp_path / "a.yaml"
    path.write_text("mine")
    with pytest.raises(VehicleError, match="exists already"):
        save_vehicle(load_vehicle("x500"), path)
    assert path.read_text() == "mine"
    save_vehicle(load_vehicle("x500"), path, overwrite=True)
    assert load_vehicle(path).name == "x500"


def test_a_vehicle_that_cannot_be_read_back_leaves_the_old_file(tmp_path: Path) -> None:
    path = tmp_path / "a.yaml"
    path.write_text("mine")
    huge = load_vehicle("x500").model_copy(update={"summary": "x" * 300_000})
    with pytest.raises(VehicleError, match="larger than the limit"):
        save_vehicle(huge, path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
