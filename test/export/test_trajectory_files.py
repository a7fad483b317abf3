"""The JSON, Crazyswarm and setpoint files give back the plan that was written."""

import json
import math
from dataclasses import asdict, fields

import numpy as np
import pytest

from mfrl_planner import CircleFence, Mission, Planner, PolygonFence, read_mission
from mfrl_planner.errors import ExportError, MissionError
from mfrl_planner.export import export_crazyswarm, export_json, export_setpoints, read_plan
from mfrl_planner.mission.stored import plain
from mission.mission_files import RETURN, command, read, takeoff, waypoint, wpl
from mission.test_published_missions import SHARED

FIGURE_8 = SHARED / "data/missions/USC-ACTLab_crazyswarm/figure8.csv"
ROOM = Mission([(0, 0, 0.5), (1.5, 0, 1), (1.5, 2, 1)], yaw_rad=[0, 1, 2], hold_s=[0, 0, 2])


@pytest.fixture(scope="module")
def indoor():
    return Planner("crazyflie").plan(ROOM, method="policy")


@pytest.fixture(scope="module")
def x500():
    return Planner("x500")


def firmware_at(rows, time_s):
    """Find the piece by subtraction, then Horner's rule, all in the rows' own precision."""
    time_s = rows.dtype.type(time_s)
    for row in rows[:-1]:
        if time_s <= row[0]:
            break
        time_s -= row[0]
    else:
        row = rows[-1]
    value = np.zeros(4, rows.dtype)
    for terms in row[1:].reshape(4, 8).T[::-1]:
        value = value * time_s + terms
    return value


@pytest.mark.parametrize(("precision", "error_m"), [(np.float64, 1e-11), (np.float32, 1e-5)])
def test_crazyswarm_file_evaluates_to_the_plan(tmp_path, indoor, precision, error_m):
    assert export_crazyswarm(indoor.trajectory, tmp_path / "a.csv") == []
    rows = np.loadtxt(tmp_path / "a.csv", precision, delimiter=",", skiprows=1, usecols=range(33))
    times_s = np.linspace(0, indoor.trajectory.duration_s, 200)
    flown = [firmware_at(rows, time_s) for time_s in times_s]
    np.testing.assert_allclose(flown, indoor.trajectory.sample(times_s), rtol=0, atol=error_m)


def test_crazyswarm_gets_two_rows_for_a_plan_of_one_piece(tmp_path):
    hop = Mission([(0, 0, 1), (0.5, 0, 1)], yaw_rad=[0, 1])
    trajectory = Planner("crazyflie").plan(hop, method="policy").trajectory
    assert len(trajectory.durations_s) == 1
    export_crazyswarm(trajectory, tmp_path / "a.csv")
    rows = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1, usecols=range(33))
    assert rows.shape == (2, 33)
    times_s = np.linspace(0, trajectory.duration_s, 50)
    flown = [firmware_at(rows, time_s) for time_s in times_s]
    np.testing.assert_allclose(flown, trajectory.sample(times_s), rtol=0, atol=1e-9)


@pytest.mark.skipif(not FIGURE_8.exists(), reason="../shared/data/missions is not present")
def test_crazyswarm_columns_are_those_of_its_own_example(tmp_path, indoor):
    export_crazyswarm(indoor.trajectory, tmp_path / "a.csv")
    ours, theirs = (path.read_text().splitlines()[0] for path in (tmp_path / "a.csv", FIGURE_8))
    assert ours == theirs.rstrip(",")


def test_crazyswarm_says_what_the_firmware_cannot_hold(tmp_path, x500):
    def notes(count, offset_m=0):
        zigzag = [(offset_m + 5 * n, 3 * (n % 2), 9) for n in range(count + 1)]
        trajectory = x500.plan(zigzag, method="minsnap", unconstrained=True).trajectory
        assert len(trajectory.durations_s) == count
        return " ".join(export_crazyswarm(trajectory, tmp_path / "a.csv"))

    assert notes(31) == ""
    assert "32 pieces exceed the firmware's memory" in notes(32)
    assert "32-bit" in notes(3, offset_m=500_000)


def test_setpoints_are_even_and_end_at_rest(tmp_path, indoor):
    export_setpoints(indoor.trajectory, tmp_path / "a.csv", 200)
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    np.testing.assert_allclose(np.diff(table["time"]), 0.005, atol=1e-6)
    assert table["time"][-2] < indoor.trajectory.duration_s <= table["time"][-1]
    for axis, name in enumerate(("x", "y", "z", "yaw")):
        expected = indoor.trajectory.sample(table["time"])[:, axis]
        np.testing.assert_allclose(table[name], expected, atol=1e-6)
    rates = {"yaw": "yaw_rate"} | {a: f"v{a}" for a in "xyz"} | {f"v{a}": f"a{a}" for a in "xyz"}
    for name, rate in rates.items():
        np.testing.assert_allclose(np.gradient(table[name], 0.005), table[rate], atol=0.02)
        assert table[rate][-1] == 0


def contents(mission):
    fences = [{k: v for k, v in vars(fence).items() if k[0] != "_"} for fence in mission.fences]
    # A stored plan holds no payload commands, as docs/goals.md says.
    return plain(vars(mission) | {"fences": fences, "commands": ()})


def stored_cases(folder, planner):
    field = PolygonFence([(-50, -50), (90, -50), (90, 90), (-50, 90)], True)
    fenced = Mission(
        [(0, 0, 9), (40, 0, 9), (40, 30, 9)],
        yaw_rad=[math.nan, 1, math.nan],
        speed_mps=[math.nan, 4, math.inf],
        fences=[field, CircleFence((20, 20), 3, False)],
    )
    first = planner.plan(fenced, soc=0.21, corridor_m=math.inf, wind_mps=(2, 1))
    yield first
    yield planner.replan(first, first.waypoint_times_s[1] + 0.5, soc=0.9)
    yield planner.plan([(60, 0, 12)], start=first.trajectory.state_at(3.0))
    rows = [takeoff(20), command(178, 1, 4), command(206), waypoint(50, 0, 20, hold=2), RETURN]
    yield planner.plan(read(folder, wpl(rows, (47.4, 8.5, 0))))


def test_a_stored_plan_opens_whole(tmp_path, x500):
    for plan in stored_cases(tmp_path, x500):
        export_json(plan, tmp_path / "a.json")
        stored = read_plan(tmp_path / "a.json")
        assert json.loads((tmp_path / "a.json").read_text())["pieces"] == plan.to_dict()["pieces"]
        for name in (field.name for field in fields(stored)):
            shown = {"mission": contents, "trajectory": asdict, "options": asdict}.get(name, plain)
            assert plain(shown(getattr(stored, name))) == plain(shown(getattr(plan, name))), name
        assert stored.forecast == plan.forecast


def test_a_stored_plans_route_plans_again(tmp_path, x500):
    *_, plan = stored_cases(tmp_path, x500)
    export_json(plan, tmp_path / "a.json")
    again = x500.plan(tmp_path / "a.json")
    assert again.forecast == plan.forecast
    assert "Only the route" in again.mission.notes[0]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda plan: plan.update(format_version=2), "format_version is 2"),
        (lambda plan: plan.pop("route"), "without its route"),
        (lambda plan: plan.pop("soc_end"), "soc_end: Field required"),
        (lambda plan: plan["pieces"].pop(0), "miss waypoints.0"),
        (lambda plan: plan["pieces"].reverse(), "from where the next begins"),
        (lambda plan: plan["pieces"][1].update(duration=-1), "pieces.1.duration"),
        (lambda plan: plan["pieces"][0]["x"].append(1), "pieces.0.x"),
        (lambda plan: plan["options"].update(soc=7), "soc is 7"),
        (lambda plan: plan["route"]["hold_s"].pop(), "hold has 2 values"),
    ],
)
def test_a_damaged_plan_is_refused_by_its_cause(tmp_path, indoor, damage, cause):
    export_json(indoor, path := tmp_path / "a.json")
    document = json.loads(path.read_text())
    damage(document)
    path.write_text(json.dumps(document))
    with pytest.raises(ExportError, match=f"a.json: .*{cause}"):
        read_plan(path)


def test_a_later_version_is_refused_as_a_mission_too(tmp_path):
    (tmp_path / "a.json").write_text('{"format_version": 2}')
    with pytest.raises(MissionError, match="format_version is 2"):
        read_mission(tmp_path / "a.json")


def test_a_plan_stored_without_the_energys_interval_opens(tmp_path, indoor):
    export_json(indoor, tmp_path / "a.json")
    document = json.loads((tmp_path / "a.json").read_text())
    del document["energy_wh_interval"]
    (tmp_path / "a.json").write_text(json.dumps(document))
    forecast = read_plan(tmp_path / "a.json").forecast
    assert forecast.energy_wh == indoor.forecast.energy_wh
    assert np.isnan(forecast.energy_wh_interval).all()
