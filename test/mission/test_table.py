import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner.errors import MissionError
from mission.mission_files import assert_route, read, tangent_plane_m

ROUTE = [[0, 0, 10.5], [1250.25, -20, 12]]
LITCHI = (
    "latitude,longitude,altitude(ft),heading(deg),curvesize(ft),rotationdir,gimbalmode,"
    "actiontype1,actionparam1,actiontype2,actionparam2,altitudemode,speed(m/s),poi_latitude\n"
    "47.4,8.5,100,0,0.2,0,0,-1,0,-1,0,0,4,0\n"
    "47.401,8.5,100,90,0.2,0,0,0,2500,1,0,0,0,0\n"
    "47.401,8.501,50,180,0.2,0,0,0,1000,0,500,{mode},9,0\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "0,0,10.5\n1250.25,-20,12",
        "0 0 10,5\n1250,25 -20 12\n",
        "My route\n\n,0,0,10.5,\n,1250.25,-20,12,\n",
        "\ufeffX;Y;Z\r\n0;0;10,5\r\n;;\r\n1.250,25;\u221220;12\r\n",
        'x,y,z\r0,0,"10,5"\r"1250,25",-20,12\r',
        'x,y,z\n0,0,10.5\n"1,250.25",-20,12\n',
        "sep=;\nx;y;z\n0;0;10.5\n1250.25;-20;12\n",
        "Waypoints: x, y, z\n\nx,y,z\n0,0,10.5\n# a remark, with commas\n1250.25,-20,12\n",
        "North field, east side\nDate,2 May\nx,y,z\n0,0,10.5\n1250.25,-20,12\n",
        "# x y z\n0.0e0 0 1.05e1\n1250.25 -20 12\n",
        "x (m)  y (m)  z (m)\n0  0  10.5\n1250.25  -20  12\n",
        "#,Up [cm],north_mm,East (km)\n1,1050,0,0\n2,1200,-20000,1.25025\n",
        "x,y,z\nm,m,cm\n0,0,1050\n1250.25,-20,1200\n",
        'id,x,y,alt,remark\n#1,0,0,10.5,"two\nlines"\n#2,1250.25,-20,12,"a, b"\n',
        "x,x_error,y,z,hold\n0,9,0,10.5\n1250.25,9,-20,12,\n",
    ],
)
def test_ordinary_ways_to_save_a_table_give_the_same_route(tmp_path, text):
    assert_route(read(tmp_path, text), ROUTE)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**6), 10**6)] * 3), min_size=2, max_size=5),
    order=st.permutations(range(4)),
    separator=st.sampled_from([",", ", ", ";", "\t", "|", "  "]),
    mark=st.sampled_from(".,"),
    heading=st.sampled_from(["{} (m)", "{}_m", "{}[M]", "{}/m"]),
    title=st.sampled_from(["", "Field 7, north side\n", "\n\n", "# 3 laps\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_mix_of_styles_reads_back(
    tmp_path_factory, rows, order, separator, mark, heading, title, newline
):
    quote = '"' if mark in separator else ""
    table = [[*map(heading.format, "xYz"), "name"]]
    for row in rows:
        table.append([*(f"{quote}{v / 100}{quote}".replace(".", mark) for v in row), "mast"])
    text = title + newline.join(separator.join(cells[i] for i in order) for cells in table)
    assert_route(read(tmp_path_factory.getbasetemp(), text), np.array(rows) / 100)


def test_optional_columns_reach_si_units_and_empty_cells_stay_unset(tmp_path):
    text = "x,y,z,Yaw (°),hold_min,Speed (km/h),corridor,photo\n0,0,5,,,0,n/a\n\n9,0,5,90,2,36,3,1"
    mission = read(tmp_path, text)
    np.testing.assert_allclose(mission.yaw_rad, [np.nan, math.pi / 2])
    np.testing.assert_allclose(mission.hold_s, [0, 120])
    np.testing.assert_allclose(mission.speed_mps, [np.nan, 10])
    np.testing.assert_allclose(mission.corridor_m, [np.nan, 3])
    assert mission.labels == ("line 2", "line 4")
    assert mission.notes == ("Columns not read: 'photo'.",)


def test_a_foot_mark_is_feet(tmp_path):
    mission = read(tmp_path, "lat,lon,alt (')\n47,8,100\n47.001,8,100\n")
    assert mission.positions_m[:, 2] == pytest.approx(30.48)


def test_yaw_in_radians_may_wind_past_a_full_turn(tmp_path):
    mission = read(tmp_path, "x,y,z,yaw\n0,0,5,3\n1,0,5,6\n2,0,5,9.1")
    assert mission.yaw_rad.tolist() == [3, 6, 9.1]


@pytest.mark.parametrize("home", [(47.4, 8.5), (-33.9, 179.95), (78.2, -15.6)])
def test_latitude_and_longitude_hold_over_20_km_and_altitudes_stay(tmp_path, home):
    far = (home[0] + 0.17, (home[1] + 0.15 + 180) % 360 - 180)
    mission = read(tmp_path, f"Longitude,Lat,alt\n{home[1]},{home[0]},30\n{far[1]},{far[0]},30")
    assert_route(mission, [[0, 0, 30], [*tangent_plane_m((*home, 0), *far), 30]])
    assert mission.home[:2] == home


def test_litchi_speeds_start_at_their_row_and_stays_are_holds(tmp_path):
    mission = read(tmp_path, LITCHI.format(mode=0))
    np.testing.assert_allclose(mission.positions_m[:, 2], [30.48, 30.48, 15.24])
    np.testing.assert_allclose(mission.yaw_rad, [math.pi / 2, 0, -math.pi / 2], atol=1e-12)
    np.testing.assert_allclose(mission.speed_mps, [np.nan, 4, np.nan])
    np.testing.assert_allclose(mission.hold_s, [0, 2.5, 1.5])
    assert any("Not triggered" in note and "line 3" in note for note in mission.notes)


def test_a_row_of_units_may_repeat_those_in_the_header(tmp_path):
    header, rows = LITCHI.format(mode=0).split("\n", 1)
    mission = read(tmp_path, f"{header}\ndeg,deg,feet,-,ft,-,-,-,ms,-,ms,-,m/s,deg\n{rows}")
    np.testing.assert_allclose(mission.positions_m[:, 2], [30.48, 30.48, 15.24])
    np.testing.assert_allclose(mission.hold_s, [0, 2.5, 1.5])
    in_metres = read(tmp_path, "x (m),y (m),z (m)\nm,m,m\n0,0,5\n9,0,5\n")
    assert in_metres.positions_m.tolist() == [[0, 0, 5], [9, 0, 5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("x,y,z (m)\nm,m,ft\n0,0,5\n9,0,5\n", "line 1: 'z .m.' has the unit 'ft' under it"),
        ("x,y,z\n", "no waypoints"),
        ("x,y,z\n1,2,3\n", "only one waypoint"),
        ("x,y\n1,2\n3,4\n", "line 1: it has no z column"),
        ("north,east,down\n0,0,-5\n9,0,-5\n", "no z column"),
        ("a,b,c\n0,0,5\n9,0,5\n", "line 1: 'a,b,c' is neither a known header"),
        ("0,0,1O\n0,0,5\n9,0,5\n", "line 1: '0,0,1O'"),
        ("0,0,5,1\n9,0,5,1\n", "line 1 has 4 values"),
        ("A,0,0,5\nid,x,y,z\nB,1,0,5\nC,2,0,5\n", "line 1: a waypoint above the header"),
        ("x,y,z\n0,0,5\n9,nan,5\n", "line 3: y is 'nan'"),
        ("x,y,z\n0,0,5\n9,1e999,5\n", "line 3: y is '1e999'"),
        ("x,y,z\n0,0,5\n9,,5\n", "line 3: y is empty"),
        ("x,y,z\n0,0,5\n#N/A,0,5\n9,0,5\n", "line 3: x is '#N/A'"),
        ("id,x,y,z\nA,0,0,5\n#B,4,0,5\nC,9,0,5\n", "line 3: '#B' may be a value"),
        ("x,y,z\n0,0,5\n9,5,0,5\n", "line 3 has 4 values.*decimal commas"),
        ("x,y,z,hold\n0,0,5,\n9,5,0,5,\n", "line 3 has 5 values"),
        ("x y hold z\n0 0 1 5\n9 0 5\n", "line 3 has 3 values"),
        ('x,y,z,name\n0,0,5,a\n4,0,5,"b\n9,0,5,c\n', "line 3: a quote"),
        ("x;y;z\n0;0;5\n1.200;0;5\n", "line 3: x is '1.200', which may mean 1.200 or 1200"),
        ("x\ty\tz\n0\t0\t5\n1,200\t0\t5\n", "line 3: x is '1,200', which may mean"),
        ("x;y;z\n0;0;5,5\n1.200;0;5\n", "one decimal mark"),
        ("x,y,z,z\n0,0,5,6\n9,0,5,6\n", "both give z"),
        ("x,y,z,lat,lon\n0,0,5,1,1\n9,0,5,1,1\n", "both x, y and lat, lon"),
        ("x,y,z,speed (furlongs)\n0,0,5,1\n9,0,5,1\n", "unit 'furlongs' is unknown"),
        ("x,y,z,yaw\n0,0,5,0\n9,0,5,90\n", "line 3: yaw is 90, which looks like degrees"),
        ("x,y,z,heading\n0,0,5,0\n9,0,5,1\n", "from north or from east"),
        ("x,y,z,hold\n0,0,5,0\n9,0,5,-1\n", r"line 3\): hold is -1"),
        ("47.397,8.545,20\n47.398,8.546,20\n", "look like degrees"),
        ("47.3971,8.5452,20\n47.3989,8.5452,20\n", "look like degrees"),
        ("X,Y,Z\n8.5452,47.3971,20\n8.6247,47.4102,20\n", "look like degrees"),
        ("lat,lon,alt,Frame\n47,8,20,3\n47.001,8,520,0\n", "line 3: 'Frame' is '0'.*a frame"),
        ("lat,lon,alt,Altitude mode\n47,8,20,AGL\n47.001,8,20,AGL\n", "'AGL'.*a frame"),
        ("x,y,z,frame_id\n0,0,-5,ned\n9,0,-5,ned\n", "'ned'.*a frame"),
        ("x,y,z,Command\n0,0,5,16\n9,0,0,ROI\n", "line 3: .*a command"),
        ("x,y,z,Max climb (m/s)\n0,0,5,\n9,0,9,1\n", "line 3: .*a limit"),
        ("id,x,y,z\nA,4,0,5\nB,9,0,5\nTotal,13,0,10\n", "line 4: 'Total' is no waypoint"),
        ("x,y,z (ft)\n0,0,5\n9,0,5\n", "has a unit but 'x' has none"),
        ("lat,lon,alt,Unit\n47,8,99,ft\n47.001,8,99,ft\n", "'Unit' is not read"),
        ("lat,lon,alt (AMSL)\n47,8,520\n47.001,8,520\n", "sea level or terrain"),
        ("lat,lon,alt\n47,8,20\n147,8,20\n", "line 3: latitude is 147"),
        ("lat,lon,alt\n47,8,20\n-47,-172,20\n", "line 3 is 12,7.. km from home"),
        ("duration,x^0,x^1,y^0,y^1,z^0,z^1\n1,0,0,0,0,0,0\n", "Crazyswarm"),
        (LITCHI.format(mode=1), "line 4: .*terrain"),
        ("<?xml version='1.0'?><kml/>", "XML"),
        ("x,y,z\n0,0,5\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_file_and_cause(tmp_path, text, cause):
    with pytest.raises(MissionError, match=rf"mission\.txt: .*{cause}"):
        read(tmp_path, text)


def test_other_names_for_a_cap_and_a_hold_are_read_and_harmless_columns_listed(tmp_path):
    header = "x,y,z,Ground speed (km/h),Pause,Frame,velocity_x,Wind speed,ETA (min)"
    mission = read(tmp_path, f"{header}\n0,0,5,,,ENU,0,3,0\n9,0,5,18,4,ENU,1,3,1\n")
    assert (mission.speed_mps[1], mission.hold_s[1]) == pytest.approx((5, 4))
    assert mission.notes == ("Columns not read: 'Frame', 'velocity_x', 'Wind speed', 'ETA (min)'.",)
