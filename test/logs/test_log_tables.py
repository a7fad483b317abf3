"""Tables give the same log however they are saved, or a refusal with the cause."""

import gzip
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner.errors import LogError
from mfrl_planner.logs import airborne, read_log, write_log
from mfrl_planner.logs.table import layout
from support.logs import assert_same_flight, flight

TRUTH = flight()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "log.csv"

    def read_text(text):
        path.write_bytes(text.encode())
        return read_log(path)

    return read_text


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    path = tmp_path_factory.mktemp("written") / "log.csv"
    write_log(TRUTH, path)
    return path.read_text().splitlines()


def with_cells(lines, title, cell, rows=slice(None)):
    cells = np.array([line.split(",") for line in lines], object)
    cells[1:, lines[0].split(",").index(title)][rows] = cell
    return "".join(",".join(row) + "\n" for row in cells)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_written_log_reads_back(tmp_path, name):
    write_log(TRUTH, tmp_path / name)
    log = read_log(tmp_path / name)
    assert_same_flight(log, TRUTH)
    assert (log.landed == TRUTH.landed).all()
    assert [path.name for path in tmp_path.iterdir()] == [name]


@given(
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "Flight time and voltage log\nDate: 2024-01-02\n\n"]),
    habits=st.sets(st.sampled_from(["upper", "quotes", "blank", "shuffle", "twice", "note"])),
)
def test_however_it_is_saved(read, lines, marks, ending, above, habits):
    separator, mark = marks
    header, *rows = [line.replace(".", "_").split(",") for line in lines]
    if "shuffle" in habits:
        rows = [rows[row] for row in np.random.default_rng(0).permutation(len(rows))]
    if "twice" in habits:
        rows = rows + rows
    rows = [[cell.replace("_", mark) for cell in row] for row in rows]
    if "note" in habits:
        header, rows = ["mode", *header], [["AUTO", *row] for row in rows]
    quote = '"' if "quotes" in habits else ""
    texts = [separator.join(quote + cell + quote for cell in row) for row in [header, *rows]]
    if "blank" in habits:
        texts[5:5] = ["", separator * 3]
    text = above + "\n".join(texts)
    assert_same_flight(
        read((text.upper() if "upper" in habits else text).replace("\n", ending)), TRUTH
    )


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,Voltage [mV],current (mA),temp (°F)\n0,16000,2000,68\n500,15000,2500,68\n",
        "t,voltage,current,temp\nms,mV,mA,K\n0,16000,2000,293.15\n500,15000,2500,293.15\n",
        "time;voltage (mV);current;temp\n0;16.000;2;20\n0,5;15.000;2,5;20\n",
        "time,voltage,current,temp\n0:00:10,16,2,20\n0:00:10.5,15,2.5,\n",
        "# time voltage current temp\n0 16 2 20\n0.5 15 2.5 20\n",
    ],
)
def test_units_are_converted(read, text):
    log = read(text)
    values = [log.time_s, log.voltage_v, log.current_a, log.temperature_c]
    np.testing.assert_allclose(values, [[0, 0.5], [16, 15], [2, 2.5], [20, 20]])
    assert log.start_unix_s is None


@pytest.mark.parametrize(
    "times",
    [
        ("2023-11-14T22:13:20Z", "2023-11-14T22:13:20.5Z"),
        ("2023-11-14 23:13:20+01:00", "2023-11-14 22:13:20.500"),
        ("1700000000000", "1700000000500"),
    ],
)
def test_wall_clock_time(read, times):
    log = read("time,voltage\n{},16\n{},15\n".format(*times))
    assert (log.start_unix_s, log.time_s.tolist()) == (1.7e9, [0, 0.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("x,y,z\n1,2,3\n", "line 1: .* is no header"),
        ("time,volt", "truncated"),
        ("time,voltage,current\n0,16,2\n1,16,2\n2,1", "line 4: it is truncated"),
        ("time,voltage\n" + "".join(f"{t},16.20\n" for t in range(9)) + "9,1", "line 11: .*trunc"),
        ("time,voltage,current\n0,16,2\n1,16,2,5\n2,16,2\n", "line 3: this row has 4 cells"),
        ("time,voltage,current\n0,16,2\n\nsoon,16,2\n", "line 4: time is 'soon'"),
        ("time,voltage,current\n01/02/2024 10:00,16,2\n", "line 2: .*ISO date"),
        ("time (ticks),voltage\n0,16\n1,16\n", "unit 'ticks' is unknown"),
        ("time,voltage,current (C)\n0,16,2\n1,16,2\n", "unit 'c' is unknown"),
        ("time,voltage,current,Current (A)\n0,16,2,3\n1,16,2,3\n", "both give current"),
        ("time;voltage;current_ma\n0;16;2,000\n1;16;900\n", "line 2: .*may mean 2.000 or 2000"),
        ("time\tvoltage\tcurrent\n0\t16\t2,000\n1\t16\t900\n", "line 2: .*may mean"),
        ("time,voltage,current (A)\ns,V,mA\n0,16,2\n1,16,2\n", "unit 'ama' is unknown"),
        ("time,voltage,current\n0,16000,2\n1,16000,2\n", "16000, which is impossible"),
        ("time,voltage,current\n0,16,2\n0,16,2\n", "fewer than two samples"),
        ("time,vx,vy,vz\n" + "".join(f"{t}00,1,0,0\n" for t in range(999)), "time_ms"),
        ("time,voltage\n" + "".join(f"{t % 30},{t + 1}\n" for t in range(60)), "time goes back"),
    ],
    ids=range(18),
)
def test_refusals(read, text, cause):
    with pytest.raises(LogError, match=rf"^\S+log\.csv: .*{cause}"):
        read(text).require("voltage_v", "current_a")


@pytest.mark.parametrize(
    ("cell", "rows", "cause"),
    [
        ("oops", slice(7, 8), "line 9: current is 'oops'"),
        ("", slice(None), "holds no values"),
        ("-1", slice(None), "reads -1"),
        ("0", slice(None), "reads 0"),
        ("-20", slice(None), "negative in flight"),
        ("nan", slice(60, 160), "missing for 39% of the log, as from 6 to 16 s"),
        ("-1", slice(60, 160), "missing for 39%"),
    ],
)
def test_a_bad_current_leaves_the_motion_as_it_is(read, lines, cell, rows, cause):
    log, whole = read(with_cells(lines, "current", cell, rows)), read("\n".join(lines))
    assert (log.time_s == whole.time_s).all() and (log.velocity_mps == whole.velocity_mps).all()
    assert (airborne(log) == airborne(whole)).all()
    with pytest.raises(LogError, match=re.escape(cause)):
        log.require("current_a")


def test_bad_motion_leaves_the_battery(read, lines):
    log = read(with_cells(with_cells(lines, "vx", "?").splitlines(), "x", "?"))
    assert log.velocity_mps is None and log.energy_wh == pytest.approx(TRUTH.energy_wh)


def test_short_holes_are_filled(read, lines):
    holed = with_cells(lines, "current", "", slice(100, 104)).splitlines()
    assert_same_flight(read(with_cells(holed, "qw", "NaN", slice(110, 112))), TRUTH)


def test_velocity_comes_from_position(tmp_path):
    write_log(replace(TRUTH, velocity_mps=None), tmp_path / "a.csv")
    steady = (np.gradient(TRUTH.velocity_mps, axis=0) == 0).all(axis=1)
    derived_mps = read_log(tmp_path / "a.csv").velocity_mps
    np.testing.assert_allclose(derived_mps[steady], TRUTH.velocity_mps[steady], atol=1e-4)


def test_gaps_stay_long_steps_and_parts_add_up(read, lines):
    log = read("\n".join(lines[:101] + lines[131:]))
    np.testing.assert_allclose(log.gaps, [[9.9, 13.0]], atol=1e-5)
    middle_s = log.time_s[150]
    first, second = log.part(0, middle_s), log.part(middle_s, np.inf)
    assert first.energy_wh + second.energy_wh == pytest.approx(log.energy_wh)
    assert (second.time_s[0], second.start_unix_s) == (0, log.start_unix_s + middle_s)


@pytest.mark.parametrize("limit", ["MAX_TABLE_BYTES", "MAX_SAMPLES"])
def test_limits_hold_inside_gzip(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(layout, limit, 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"time,voltage\n" + b"1,16\n" * 2000))
    with pytest.raises(LogError, match="past the limit"):
        read_log(tmp_path / "a.csv.gz")


def test_a_row_of_units_may_repeat_the_headings(read):
    log = read("time,voltage,current (mA),temp (K)\ns,V,mA,K\n0,16,2000,300\n1,16,2000,300\n")
    assert log.current_a.tolist() == [2, 2]
    assert log.temperature_c == pytest.approx([26.85, 26.85])
