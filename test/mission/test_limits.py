"""No input raises anything but MissionError, and large ones are answered quickly."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner.errors import MissionError
from mfrl_planner.mission import read_mission
from mfrl_planner.mission.mission import MAX_WAYPOINTS
from mission.mission_files import (
    ARDUPILOT,
    NAN,
    RETURN,
    at,
    command,
    land,
    plan,
    read,
    takeoff,
    waypoint,
    wpl,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
fuzz = settings(max_examples=300, derandomize=True, database=None, deadline=None)

LOOP = [takeoff(20), waypoint(9, 0, 20), waypoint(9, 9, 20)]
ROWS = [*LOOP, command(178, 1, 4), command(115, 9), command(177, 2, 1), land(), takeoff(5), RETURN]
GEOFENCE = {
    "polygons": [{"inclusion": True, "polygon": [at(-50, -50), at(90, -50), at(0, 90)]}],
    "circles": [{"inclusion": False, "circle": {"center": at(30, 0), "radius": 5}}],
}
SEEDS = [
    "Title\nx,y,z,yaw,hold (min),speed\n0,0,5,1,0,3\n9,0,5.5,,2,4\n",
    "lat;lon;alt;heading;actiontype1;actionparam1;altitudemode\n47;8;9;0;0;5;0\n47,1;8;9;0;1;0;0",
    "0 0 5\n9 0 5\n",
    wpl([*ROWS, command(5003, 99, 0, 0, 0, *at(0, 0))]),
    json.dumps(plan(ROWS) | {"geoFence": GEOFENCE}),
]
ODD_TOKENS = [
    *["", "0", "-1", "1e308", "-1e308", "1e-320", "1e999", "nan", "NaN", "null", "true", "16"],
    *["[]", "{}", '"', '"a"', "#", "\n", "\0", "\x0c", "\xa0", ",", ";", "\t", "(", "x", "9" * 400],
]


def assert_read_or_refused(folder, content):
    try:
        mission = read(folder, content)
    except MissionError as error:
        assert str(error).startswith(str(folder))
    else:
        assert len(mission) >= 2
        assert np.isfinite(mission.positions_m).all()


@pytest.mark.parametrize("seed", SEEDS, ids=["table", "litchi", "bare", "wpl", "plan"])
@fuzz
@given(edits=st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(ODD_TOKENS)), max_size=3))
def test_damaged_file_is_read_or_refused(tmp_path_factory, seed, edits):
    tokens = re.findall(r"[-\w.]+|.", seed, re.DOTALL)
    for place, token in edits:
        tokens[place % len(tokens)] = token
    assert_read_or_refused(tmp_path_factory.getbasetemp(), "".join(tokens))


@fuzz
@given(content=st.binary(max_size=60) | st.text('xyz01.,;#"\t\n -', max_size=60))
def test_noise_is_read_or_refused(tmp_path_factory, content):
    assert_read_or_refused(tmp_path_factory.getbasetemp(), content)


@fuzz
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from([0, 3, 3]),
            st.sampled_from([16, 19, 20, 21, 22, 31, 93, 115, 177, 178, 206, 600, 601]),
            st.tuples(*[st.sampled_from([0, 0, 1, 2, -1, NAN])] * 4),
            st.sampled_from([(0, 0), (NAN, NAN), at(0, 0), at(30, 40)]),
            st.sampled_from([0, NAN, -5, 20, 520]),
        ).map(lambda r: (r[0], r[1], *r[2], *r[3], r[4])),
        max_size=5,
    ),
    start=st.sampled_from([[], [takeoff(20)]]),
)
def test_any_sequence_of_commands_is_read_or_refused(tmp_path_factory, rows, start):
    for content in (plan(start + rows), plan(start + rows, ARDUPILOT), wpl(start + rows, None)):
        assert_read_or_refused(tmp_path_factory.getbasetemp(), content)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: "x,y,z\n" + "10,20,5\n" * 3_000_000, "limit of 16 MB"),
        (lambda: "x,y,z\n" + "1,2,5\n" * 1_000_000, "limit of 100,000 lines"),
        (lambda: "x,y,z\n" + "1,2,5\n" * 90_000, "limit of 20,000 waypoints"),
        (lambda: "x,y,z\n" + "," * 1_000_000, "limit of 10,000 characters"),
        (lambda: "words and more words\n" * 90_000, "no table starts"),
        (lambda: "x,y,z\n" * 90_000, "no table starts"),
        (lambda: '{"mission":' * 500_000, "nested too deeply"),
        (lambda: wpl([*LOOP, command(177, 2, 30_000)]), "limit of 20,000 waypoints"),
        (lambda: wpl([*LOOP, command(177, 2, 2e9)]), "item 4.*limit of 200,000 items"),
    ],
)
def test_input_past_a_limit_is_refused_quickly(tmp_path, write, cause):
    content = write()
    start_s = time.process_time()
    with pytest.raises(MissionError, match=cause):
        read(tmp_path, content)
    assert time.process_time() - start_s < 3


def test_table_at_the_waypoint_limit_is_read(tmp_path):
    rows = "".join(f"{x},0,5\n" for x in range(MAX_WAYPOINTS))
    assert len(read(tmp_path, "x,y,z\n" + rows)) == MAX_WAYPOINTS


@pytest.mark.parametrize("name", ["absent.csv", ".", "a\0b"])
def test_unreadable_path_is_refused(tmp_path, name):
    with pytest.raises(MissionError, match="cannot read it"):
        read_mission(tmp_path / name)


@pytest.mark.parametrize("height_m", [-1, NAN])
def test_impossible_return_height_is_refused(tmp_path, height_m):
    with pytest.raises(MissionError, match="return height"):
        read(tmp_path, wpl(ROWS), return_height_m=height_m)


def test_table_in_metres_imports_no_heavy_library(tmp_path):
    path = tmp_path / "mission.csv"
    path.write_text("0,0,5\n9,0,5\n")
    script = (
        "import sys; from mfrl_planner.mission import read_mission; read_mission(sys.argv[1]);"
        "print({'shapely', 'pymap3d', 'scipy', 'pandas'} & set(sys.modules))"
    )
    checkout = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", script, path], cwd=checkout, text=True)
    assert printed.strip() == "set()"
