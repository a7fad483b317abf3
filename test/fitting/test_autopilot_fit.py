"""Learning the autopilot, from recorded flights of real firmware and from made-up ones."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.ndimage import gaussian_filter1d

from cli.command import mfrl
from mfrl_planner import Mission, load_vehicle, read_mission
from mfrl_planner.autopilot.parameters import PARAMETERS
from mfrl_planner.identification.autopilot.fit import fit_autopilot
from mfrl_planner.identification.autopilot.routes import route_of
from mfrl_planner.identification.autopilot.tracks import evenly_sampled, tracks_of
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of, read_flights
from mfrl_planner.logs import FlightLog, read_log, write_log
from mfrl_planner.logs.motion import motion_of
from mfrl_planner.logs.replay import modelled_power
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.vehicle.description import AutopilotSection
from mfrl_planner.vehicle.physics import physics_of
from support.real_flights import M100_LOGS
from support.recorded_missions import FOLDER, RECORDED

X500 = load_vehicle("x500")
UNNAMED = X500.model_copy(update={"autopilot": None})


def powered(log):
    """The autopilot's fit reads no battery data, but a log must have some."""
    samples = motion_of(log).samples
    power_w = modelled_power(physics_of(X500), samples, 0 * samples.velocity_mps)
    current_a = np.interp(log.time_s, samples.time_s, power_w / 15, left=0.5, right=0.5)
    return replace(log, voltage_v=np.full(len(log), 15.0), current_a=current_a)


@cache
def recorded(firmware):
    names = "survey_0", "survey_4", "tour_0", "tour_1"
    logs = (read_log(FOLDER / f"{firmware}_{name}.csv.gz") for name in names)
    return [powered(log) for log in logs]


def flight_of(time_s, position_m, name="made up"):
    velocity_mps = np.gradient(position_m, time_s, axis=0)
    landed = np.zeros(len(time_s), bool)
    log = FlightLog(name, time_s, position_m=position_m, velocity_mps=velocity_mps, landed=landed)
    return logged_flight_of(powered(log))


def laps(width_m, hold_s=0.0):
    corners = [(0, 0, 20), (width_m, 0, 20), (width_m, 30, 20), (0, 30, 20)] * 2
    return Mission([(0, 0, 0), *corners, corners[0]], hold_s=[0, 0, *[hold_s] * 7, 0])


def flown(section, mission, speed_mps):
    track = fly_as_autopilot(X500.with_autopilot(section), mission, None, speed_mps).track
    time_s, position_m, _ = evenly_sampled(*track[:3])
    return flight_of(time_s[:-1], position_m[:-1])


def duration_s(section, mission, speed_mps):
    return fly_as_autopilot(X500.with_autopilot(section), mission, None, speed_mps).duration_s


@pytest.mark.parametrize("firmware", ["px4", "ardupilot"])
def test_real_firmware_is_told_from_its_motion_and_goes_before_the_files_format(firmware):
    fit = fit_autopilot(X500, [logged_flight_of(log) for log in recorded(firmware)])
    assert (fit.section.firmware, fit.section.assumed) == (firmware, False)
    assert fit.section.parameters == {}  # they flew with stock parameters
    vehicle = X500.with_autopilot(fit.section)
    (unseen,) = (one for one in RECORDED if one.name == f"{firmware}_survey_1")
    flight = fly_as_autopilot(vehicle, read_mission(FOLDER / f"{unseen.name}.plan"))
    assert flight.duration_s == pytest.approx(unseen.airborne_s, rel=0.02)
    other = "px4" if firmware == "ardupilot" else "ardupilot"
    flight = fly_as_autopilot(vehicle, read_mission(FOLDER / f"{other}_tour_2.plan"))
    assert flight.firmware.lower() == firmware


def test_laps_along_one_line_are_all_found_with_their_speed():
    mission = Mission([(0, 0, 20), (80, 0, 20)] * 4)
    (track,) = tracks_of(flown("px4", mission, 6.0).samples)
    route = route_of(track)
    np.testing.assert_allclose(route.corners_m, mission.positions_m, atol=2.0)
    assert route.speeds_mps.tolist() == [6.0] * 7


def test_changed_speeds_are_recovered_and_changed_turns_are_imitated():
    true = {"WPNAV_ACCEL": 400, "WPNAV_JERK": 2, "WPNAV_SPEED": 700, "WPNAV_SPEED_UP": 150}
    section = AutopilotSection(firmware="ardupilot", parameters=true)
    fit = fit_autopilot(UNNAMED, [flown(section, laps(width), None) for width in (60, 90, 130)])
    assert fit.section.firmware == "ardupilot"
    for name in "WPNAV_SPEED", "WPNAV_SPEED_UP":
        assert fit.section.parameters[name] == pytest.approx(true[name], rel=0.02)
    zigzag = Mission([(25 * step, 35 * (step % 2), 20) for step in range(8)])
    true_s, uncorrected = (
        duration_s(section, zigzag, 9),
        fit.section.model_copy(update={"missions": None}),
    )
    assert duration_s("ardupilot", zigzag, 9) > 1.15 * true_s
    assert duration_s(uncorrected, zigzag, 9) == pytest.approx(true_s, rel=0.04)


def test_a_descent_speed_is_learned_from_the_slopes_that_it_holds_back():
    true = AutopilotSection(firmware="px4", parameters={"MPC_Z_V_AUTO_DN": 1.0})
    mission = Mission([(0, 0, 20), (50, 0, 35), (50, 40, 20), (0, 40, 35)] * 2)
    logs = [flown(true, mission, speed) for speed in (4.0, 5.0, 6.0)]
    section = fit_autopilot(X500.with_autopilot("px4"), logs).section
    assert section.parameters["MPC_Z_V_AUTO_DN"] == pytest.approx(1.0, rel=0.05)
    true_s = duration_s(true, mission, 7.0)
    assert duration_s(section, mission, 7.0) == pytest.approx(true_s, rel=0.02)


def test_waits_at_every_corner_are_learned_and_do_not_add_to_a_files_holds():
    logs = [flown("px4", laps(width, hold_s=5), 5.0) for width in (50, 70, 90)]
    section = fit_autopilot(X500.with_autopilot("px4"), logs).section
    true_s = duration_s("px4", laps(60, hold_s=5), 5.0)
    for mission in laps(60), laps(60, hold_s=5):
        assert duration_s(section, mission, 5.0) == pytest.approx(true_s, rel=0.03)


@cache
def hasty():
    """The base's parameters stay, but the aircraft turns much faster than they say."""
    true = AutopilotSection(firmware="px4", parameters={"MPC_JERK_AUTO": 20, "MPC_ACC_HOR": 6})
    base = AutopilotSection(firmware="px4", parameters={"MPC_XY_CRUISE": 6}, position_error_m=0.1)
    logs = [flown(true, laps(width), speed) for width in (50, 70) for speed in (4.0, 6.0, 8.0)]
    return true, base, fit_autopilot(X500.with_autopilot(base), logs).section


def test_what_the_model_misses_corrects_similar_missions_and_widens_the_interval_of_others():
    true, base, section = hasty()
    assert section.model_copy(update={"missions": None}) == base
    true_s = duration_s(true, laps(60), 7.0)
    assert duration_s(base, laps(60), 7.0) > 1.07 * true_s
    assert duration_s(section, laps(60), 7.0) == pytest.approx(true_s, rel=0.025)
    similar, unlike = (
        fly_as_autopilot(X500.with_autopilot(section), mission, None, 7.0).forecast
        for mission in (laps(60), Mission([(0, 0, 20), (2000, 0, 20), (0, 0, 20)]))
    )
    assert unlike.model_relative_std > 2 * similar.model_relative_std


def test_a_hold_is_never_shortened():
    section = hasty()[2]
    short_s, long_s = (duration_s(section, laps(60, hold_s), 7.0) for hold_s in (20, 120))
    assert long_s - short_s == pytest.approx(700, abs=1)


def test_a_cruise_speed_that_no_log_shows_widens_the_interval_of_a_mission_without_speeds():
    logs = [flown("px4", laps(60), speed) for speed in (3.0, 4.0, 6.0, 7.0)]
    vehicle = X500.with_autopilot(fit_autopilot(X500, logs).section)
    own, commanded = (fly_as_autopilot(vehicle, laps(60), None, speed) for speed in (None, 5.0))
    assert own.duration_s == commanded.duration_s
    assert own.forecast.model_relative_std > 0.07 > 2 * commanded.forecast.model_relative_std


@pytest.mark.parametrize("base", [X500, UNNAMED], ids=["assumed", "unnamed"])
def test_flights_by_hand_leave_the_section_as_it_was(base):
    rng, time_s = np.random.default_rng(1), np.arange(0, 200, 0.2)
    sticks = [gaussian_filter1d(rng.normal(size=(1000, 3)), 15, axis=0) for _ in range(5)]
    paths_m = [
        (0.2 * stick * (30, 30, 4)).cumsum(axis=0) + np.array([0, 0, 60]) for stick in sticks
    ]
    fit = fit_autopilot(base, [flight_of(time_s, path_m) for path_m in paths_m])
    assert fit.section == base.autopilot
    assert "stays as it was" in fit.finding


@pytest.mark.skipif(not M100_LOGS, reason="../shared/data/flights is not present")
def test_another_makers_autopilot_is_not_taken_for_px4_or_ardupilot():
    m100, logs = load_vehicle("m100"), read_flights([str(path) for path in M100_LOGS[::12]])[0]
    assert fit_autopilot(m100, logs).section is None
    assert fit_autopilot(m100.with_autopilot(X500.autopilot), logs).section.assumed


def test_the_latest_logs_parameters_go_before_the_motion_and_the_base(tmp_path):
    logs = []
    for name, speed in ("old", 400), ("new", 800):
        values = {key: spec.stock for key, spec in PARAMETERS["ardupilot"].items()}
        lines = (f"PARM, 1, {key}, {x}\n" for key, x in (values | {"WPNAV_SPEED": speed}).items())
        (tmp_path / f"{name}.log").write_text("".join(lines))
        logs.append(replace(flown("px4", laps(60), 5.0), name=str(tmp_path / f"{name}.log")))
    fit = fit_autopilot(X500, logs)
    assert (fit.section.firmware, fit.section.parameters["WPNAV_SPEED"]) == ("ardupilot", 800)
    assert not fit.section.assumed
    assert "those of the latest log" in fit.notes[0]


def test_the_command_writes_the_section_and_says_what_it_learned(tmp_path):
    paths = [str(tmp_path / f"{index}.csv") for index in range(4)]
    for log, path in zip(recorded("ardupilot"), paths, strict=True):
        write_log(log, path)
    run = mfrl("fit", *paths, "--base", "x500", "--out", str(tmp_path / "mine.yaml"))
    assert "Autopilot: ArduPilot, by the motion" in run.out
    assert "Error in the time of each mission" in (tmp_path / "mine.fit.html").read_text()
    assert len(load_vehicle(tmp_path / "mine.yaml").autopilot.missions.time_ratio) == 4


def test_columns_of_unequal_length_are_refused():
    content = hasty()[2].model_dump()
    content["missions"]["leg_m"] = (50.0,)
    with pytest.raises(ValidationError, match="leg_m needs one value for each of time_ratio"):
        AutopilotSection.model_validate(content)
