"""Presets and ground stations' files."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.other_names import FIRMWARE_OF
from mfrl_planner.autopilot.parameter_file import MAX_FILE_CHARACTERS, write_parameters
from mfrl_planner.autopilot.parameters import PARAMETERS, parameter_values
from mfrl_planner.autopilot.reader import read_autopilot
from mfrl_planner.errors import VehicleError


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("parameters") / "mine.param"


def read(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_autopilot(path)


@pytest.mark.parametrize("name", ["px4", "PX4", "ArduPilot", "Ideal"])
def test_presets(name):
    section = read_autopilot(name)
    assert (section.firmware, section.parameters) == (name.lower(), {})


@pytest.mark.parametrize("source", ["ardupliot", "", ".", "missing.params", "a\0b"])
def test_what_is_neither_lists_the_presets(source):
    with pytest.raises(VehicleError, match=r"nor a preset \(px4, ardupilot, ideal\)"):
        read_autopilot(source)


@pytest.mark.parametrize(
    "text",
    [
        "WPNAV_SPEED,1200\nPSC_JERK_XY,7.5\nBATT_CAPACITY,5000",
        "WPNAV_SPEED      1200.000000\nPSC_JERK_XY      7.500000\n",
        "\ufeffwpnav_speed,1200\r\n\r\npsc_jerk_xy,7.5\r\n",
        "My quad\nName;Value\n;\nWPNAV_SPEED;1200;\nPSC_JERK_XY;7,5;\n",
        "WPNAV_SPEED\t1200,000\rPSC_JERK_XY\t7,500\r",
        '"WPNAV_SPEED","1.2E+03",""\n"PSC_JERK_XY","7,5",""\n',
        "# WPNAV_SPEED,500\nWPNAV_SPEED, 1200 # was 500\nPSC_JERK_XY = 7.5 @READONLY\n",
        "WPNAV_SPEED,1200\nPSC_JERK_XY,7.5\nWPNAV_SPEED,1200.0\nUNUSED,nan\nOTHER,1\nOTHER,2",
        "# Stack: ArduPilot\n1\t1\tWPNAV_SPEED\t1200\t9\n1\t1\tPSC_JERK_XY\t7.500000000\t9\n",
        "7,1,WPNAV_SPEED,1200,9\n7,1,PSC_JERK_XY,7.5,9\n7,154,WPNAV_SPEED,1,9\n",
    ],
)
def test_layouts(path, text):
    section = read(path, text)
    assert section.firmware == "ardupilot"
    assert section.parameters == {"WPNAV_SPEED": 1200, "PSC_JERK_XY": 7.5}
    assert section.sources == {"parameters": "read from mine.param"}


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("1\t1\tMPC_XY_P\t0.949999988079071045\t9", {"MPC_XY_P": 0.95}),
        ("1\t50\tMPC_XY_P\t1\t9", {"MPC_XY_P": 1}),
        ("MAV_TYPE 13\nVT_TYPE 0\nMPC_XY_P 1", {"MPC_XY_P": 1}),
        ("MPC_XY_VEL_P 0.1\nMPC_Z_VEL_I 0.15", {"MPC_XY_VEL_P_ACC": 2, "MPC_Z_VEL_I_ACC": 3}),
        ("STB_RLL_P,6\nRC_FEEL_RP,30", {"ATC_ANG_RLL_P": 6, "ATC_INPUT_TC": 0.2}),
        ("WP_SPD,10\nPSC_JERK_NE,5", {"WP_SPD": 10, "PSC_JERK_NE": 5}),
        ("WPNAV_SPEED,800\nWP_SPD,8", {"WP_SPD": 8}),
        ("MPC_XY_VEL_ALL -10\nMPC_XY_VEL_MAX 15", {"MPC_XY_VEL_MAX": 15}),
        ("MPC_XY_VEL_ALL 8\nMPC_XY_VEL_MAX 15", {"MPC_XY_VEL_MAX": 8, "MPC_XY_CRUISE": 8}),
        (
            "MPC_Z_VEL_ALL 4",
            {"MPC_Z_VEL_MAX_UP": 4, "MPC_Z_VEL_MAX_DN": 3, "MPC_LAND_SPEED": 2}
            | {"MPC_Z_V_AUTO_UP": 4, "MPC_Z_V_AUTO_DN": 3, "MPC_TKO_SPEED": 2.4},
        ),
        (
            "SYS_VEHICLE_RESP 0.8",
            {"MPC_ACC_HOR": 9.96, "MPC_ACC_UP_MAX": 9.96, "MPC_ACC_DOWN_MAX": 9.888}
            | {"MPC_JERK_AUTO": 16.36, "MPC_TILTMAX_AIR": 52},
        ),
    ],
)
def test_meanings(path, text, parameters):
    assert read(path, text).parameters == parameters


@pytest.mark.parametrize("jerks", ["PSC_JERK_NE,5 PSC_JERK_D,5", "PSC_NE_JERK,5 PSC_D_JERK,5"])
def test_stock_values_in_the_units_of_4_7_are_the_stock_values(path, jerks):
    rows = f"""{jerks} ATC_ANGLE_MAX,30 ATC_ACC_R_MAX,1100 ATC_ACC_P_MAX,1100 ATC_RATE_WPY_MAX,60
        PSC_NE_POS_P,1 PSC_NE_VEL_P,2 PSC_NE_VEL_I,1 PSC_NE_VEL_D,0.25 PSC_D_POS_P,1 PSC_D_VEL_P,5
        WP_SPD,10 WP_SPD_UP,2.5 WP_SPD_DN,1.5 WP_ACC,2.5 WP_ACC_Z,1 WP_JERK,1 WP_RADIUS_M,2
        LAND_SPD_MS,0.5 LAND_ALT_LOW_M,10 LAND_SPD_HIGH_MS,0 WP_ACC_CNR,0 RTL_ALT_M,15
        RTL_CLIMB_MIN_M,0 RTL_SPEED_MS,0"""
    section = read(path, "\n".join(rows.split()))
    assert len(section.parameters) == len({old for old, _ in RENAMED.values()})
    assert parameter_values(section) == parameter_values(read_autopilot("ardupilot"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no PX4 or ArduCopter parameter"),
        ("BATT_CAPACITY,5000", "no PX4 or ArduCopter parameter"),
        ("\nWP_SPD,1200", "line 2: WP_SPD is 1200, but must be from 0.1 to 50"),
        ("MPC_XY_VEL_ALL 0", "line 1: MPC_XY_VEL_ALL is 0, so MPC_XY_VEL_MAX is 0, but must"),
        ("WP_SPD,5\nWP_SPD,6", "line 2: WP_SPD is 6, which contradicts line 1: WP_SPD is 5"),
        ("WP_SPD,5\nWPNAV_SPEED,600", "line 2: WPNAV_SPEED is 600, which contradicts line 1"),
        ("WP_SPD,5\nMPC_XY_P,1", r"mixes .* PX4 \(line 2: MPC_XY_P .* ArduPilot \(line 1"),
        ("WP_SPD,NaN", "line 1: WP_SPD must be followed by one number"),
        ("WP_SPD,", "line 1: WP_SPD must be followed by one number"),
        ("WP_SPD,7,5", "line 1: WP_SPD must be followed by one number"),
        ("WPNAV_SPEED 12 m/s", "line 1: WPNAV_SPEED must be followed by one number"),
        ("1\t1\tMPC_XY_VEL_MAX\t1", "line 1: MPC_XY_VEL_MAX must be followed by one number"),
        ("WP_SPD,1e999", "line 1: WP_SPD is inf, but must be a finite number"),
        ("ATC_ACCEL_R_MAX;110,000", "line 1: .* decimals or thousands"),
        ("WP_JERK;1,5\nATC_ACCEL_R_MAX;110.000", "line 2: .* decimals or thousands"),
        ("Q_ENABLE,1\nQ_WP_SPEED,500", r"ArduPilot Plane \(it has Q_ENABLE\)"),
        ("CRUISE_SPEED,2\nWP_JERK,1", "ArduPilot Rover"),
        ("FRAME_CLASS,6\nWP_SPD,5", "helicopter"),
        ("1\t1\tMAV_TYPE\t1\t6", "fixed-wing"),
        ("MAV_TYPE 22\nMPC_XY_P 1", r"VTOL aircraft \(MAV_TYPE is 22\)"),
        ("VT_TYPE 2\nMPC_XY_P 1", "VTOL"),
        ("WP_SPD,5".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#\n" * MAX_FILE_CHARACTERS, "past the limit of 2 MB", id="large"),
    ],
)
def test_refusals(path, text, cause):
    with pytest.raises(VehicleError, match=f"mine.param: .*{cause}"):
        read(path, text)


NUMBERS = st.floats().map(repr) | st.sampled_from(["0", "-20", "1", "1e-30", "1e308", "1,5"])
NAMES = st.sampled_from([*FIRMWARE_OF, "MAV_TYPE", "FRAME_CLASS"])
ROWS = st.tuples(NAMES, st.sampled_from(',; \t="'), NUMBERS).map("".join)


@given(st.lists(ROWS | st.text(max_size=20), max_size=3).map("\n".join) | st.binary())
def test_any_file_is_read_or_refused(path, text):
    with suppress(VehicleError):
        parameter_values(read(path, text))


@pytest.mark.parametrize("value", ["0", "-20", "1e-30", "1e308", "-1e308"])
def test_any_parameter_at_an_extreme_is_read_or_refused(path, value):
    for name in FIRMWARE_OF:
        with suppress(VehicleError):
            parameter_values(read(path, f"{name},{value}"))


@pytest.mark.parametrize(
    ("firmware", "values", "rows"),
    [
        ("px4", {"MPC_XY_VEL_MAX": 15}, "1\t1\tMPC_XY_VEL_MAX\t15\t9\n"),
        ("ardupilot", {"WP_ACC": 0.1 + 0.2, "ANGLE_MAX": 4500.0}, "WP_ACC,0.3\nANGLE_MAX,4500\n"),
    ],
)
def test_what_is_written(path, firmware, values, rows):
    write_parameters(path, firmware, values, ["Saves 5 %", "two\nlines"])
    assert path.read_text() == "# Saves 5 %\n# two\n# lines\n" + rows


@given(st.sampled_from(list(PARAMETERS)), st.floats(0, 1), st.lists(st.text() | ROWS, max_size=3))
def test_what_is_written_is_read_back(path, firmware, share, comments):
    values = {n: low + share * (high - low) for n, (_, low, high) in PARAMETERS[firmware].items()}
    write_parameters(path, firmware, values, comments)
    section = read_autopilot(path)
    assert section.firmware == firmware
    assert section.parameters == pytest.approx(values, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize(
    ("firmware", "values"),
    [("ideal", {}), ("px4", {"WP_SPD": 5}), ("px4", {"MPC_XY_P": float("nan")})],
)
def test_a_refused_write_keeps_the_old_file(path, firmware, values):
    path.write_text("old")
    with pytest.raises(VehicleError):
        write_parameters(path, firmware, values)
    assert path.read_text() == "old"


def test_a_folder_cannot_be_written(tmp_path):
    with pytest.raises(VehicleError, match="cannot write it: it is a folder"):
        write_parameters(tmp_path, "px4", {"MPC_XY_P": 1})
