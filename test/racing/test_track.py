"""Track files."""

import pytest
import yaml

from mfrl_planner import load_vehicle
from mfrl_planner.racing.geometry import geometry_of
from mfrl_planner.racing.track import MAX_GATES, TrackError, load_track

SPLIT_S = load_track("split_s").model_dump(mode="json")
GATES = SPLIT_S["gates"]


def written(folder, **changes):
    path = folder / "mine.yaml"
    path.write_text(yaml.safe_dump(SPLIT_S | changes, sort_keys=False), encoding="utf-8")
    return path


def test_a_name_is_no_part_of_the_layout(tmp_path):
    assert load_track(written(tmp_path, name="mine")).layout == load_track("split_s").layout
    assert load_track(written(tmp_path, opening_m=1.4)).layout != load_track("split_s").layout


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "needs a newer"),
        ({"gates": GATES[:1]}, r"line \d+: gates: .*at least 2"),
        ({"gates": GATES * 5}, f"at most {MAX_GATES}"),
        ({"gates": [*GATES, GATES[0]]}, "gate 8 is 0 m from gate 1"),
        ({"gates": [GATES[0], {"position_m": [0, 0, -1], "yaw_deg": 0}]}, "greater than 0"),
        ({"gates": [GATES[0], {"position_m": [90, 0, 1], "yaw_deg": 0}]}, "to 50 m away"),
        ({"gates": [GATES[0], {"position_m": [9, 0, 1]}]}, r"line \d+: .*yaw_deg: missing"),
        ({"start": {"position_m": [0, 0, 0.1], "yaw_deg": 0}}, "start is a hover"),
        ({"opening_m": "1,5"}, "plain number"),
        ({"opening": 2}, "opening: unknown key"),
    ],
)
def test_a_bad_track_is_refused_with_its_cause(tmp_path, changes, cause):
    with pytest.raises(TrackError, match=f"mine.yaml: .*{cause}"):
        load_track(written(tmp_path, **changes))


def test_an_unknown_name_lists_the_shipped_tracks():
    with pytest.raises(TrackError, match=r"track 'oval' is neither.*split_s"):
        load_track("oval")


def test_an_aircraft_must_fit_the_gates(tmp_path):
    with pytest.raises(TrackError, match=r"x500 is 0\.\d+ m across"):
        geometry_of(load_track(written(tmp_path, opening_m=0.8)), load_vehicle("x500"))
