"""`mfrl vehicle`."""

from pathlib import Path

import pytest

from cli.command import mfrl, written
from mfrl_planner.vehicle import load_vehicle, preset_names

MAVIC_3 = ("--mass", "0.9", "--propeller", "238mm", "--cells", "4", "--capacity", "5Ah")


def test_list_names_every_preset() -> None:
    assert [line.split()[0] for line in mfrl("vehicle", "list").out.splitlines()] == preset_names()


def test_show_prints_the_figures_of_its_json_and_says_what_they_count() -> None:
    flags = ("vehicle", "show", "x500", "--payload", "0.3", "--wind", "-3,4")
    text, (record,) = mfrl(*flags).out, mfrl(*flags, "--json").records
    for name, title in (("range_into_wind", "into"), ("range_with_wind", "with")):
        (row,) = (line for line in text.splitlines() if f"Range {title}" in line)
        kilometres = [record[name][f"{end}_m"] / 1000 for end in ("to_empty", "to_reserve")]
        assert row.split()[-6:-2:2] == [f"{distance:.1f}" for distance in kilometres]
    assert "0.3 kg of payload, in a wind of 5 m/s" in text
    assert "To reserve lands with 20 % of the charge" in text
    (unladen,) = mfrl("vehicle", "show", "x500", "--json").records
    assert unladen["endurance"]["to_empty_s"] > record["endurance"]["to_empty_s"]


def test_the_printed_file_is_the_vehicle(tmp_path: Path) -> None:
    copy = written(tmp_path / "copy.yaml", mfrl("vehicle", "show", "racer", "--yaml").out)
    assert load_vehicle(copy) == load_vehicle("racer")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["nope"], "neither a file"), (["x500", "--payload", "9"], "cannot lift")],
)
def test_show_refuses_by_cause(flags: list[str], cause: str) -> None:
    run = mfrl("vehicle", "show", *flags, "--json")
    assert run.status == 2
    assert cause in run.records[0]["error"]


def test_a_new_file_plans_and_is_replaced_only_by_force(tmp_path: Path, corner: str) -> None:
    path = str(tmp_path / "mine.yaml")
    assert mfrl("vehicle", "new", path, *MAVIC_3).status == 0
    assert mfrl("plan", corner, "--vehicle", path).status == 0
    again = mfrl("vehicle", "new", path, *MAVIC_3, "--mass", "1.1")
    assert (again.status, load_vehicle(path).airframe.mass_kg) == (2, 0.9)
    assert "--force" in again.err
    assert mfrl("vehicle", "new", path, *MAVIC_3, "--mass", "1.1", "--force").status == 0
    assert load_vehicle(path).airframe.mass_kg == 1.1


def test_units_do_not_change_the_file(tmp_path: Path) -> None:
    spellings = {
        "a": "--mass .9 --propeller 10in --capacity 5ah --hover-time 30min --hover-left 0.2",
        "b": "--mass 900g --propeller 254MM --capacity 5000mAh --hover-time 1800s --hover-left 20%",
    }
    for folder, flags in spellings.items():
        mfrl("vehicle", "new", str(tmp_path / folder / "v.yaml"), "--cells", "4", *flags.split())
    assert load_vehicle(tmp_path / "a/v.yaml") == load_vehicle(tmp_path / "b/v.yaml")


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("v.yaml", ["--propeller", "9.4"], "with its unit (in, mm, cm, m)"),
        ("v.yaml", ["--capacity", "5000"], "with its unit (mAh, Ah)"),
        ("v.yaml", ["--mass", "0,9"], "--mass is '0,9'"),
        ("v.yaml", ["--hover-time", "25"], "with its unit (min, s)"),
        ("x500", [], "must end in .yaml"),
    ],
)
def test_a_refused_specification_writes_nothing(
    tmp_path: Path, name: str, flags: list[str], cause: str
) -> None:
    run = mfrl("vehicle", "new", str(tmp_path / name), *MAVIC_3, *flags)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert cause in run.err
