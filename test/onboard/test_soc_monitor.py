import math

import pytest

from mfrl_planner.onboard.soc_monitor import BatteryReading, Charge, SocMonitor, Unknown
from support.packs import BATTERY, flight, resting_v


def charge_after(*readings, now_s=0.0, **settings):
    gauge = SocMonitor(BATTERY, 5.0, **settings)
    for fields in readings:
        gauge.update(BatteryReading(**{"time_s": 0.0, "present": True, **fields}))
    return gauge.charge(now_s)


def test_no_reading_is_not_a_full_pack():
    assert charge_after() == Unknown("no battery reading")


@pytest.mark.parametrize(
    "fields",
    [
        {"percentage": math.nan},
        {"percentage": math.inf},
        {"percentage": -0.01},
        {"percentage": -1.0},
        {"percentage": 255.0},
        {"percentage": 1.02},
        {"percentage": 0.0, "voltage_v": 0.0},
        {"percentage": 0.0, "voltage_v": 65.53500366},
        {"percentage": 0.9, "present": False},
        {"percentage": 0.9, "failed": True},
        {"percentage": 0.9, "charging": True, "current_a": 4.0},
    ],
)
def test_an_unusable_reading_replaces_a_good_one_until_the_next(fields):
    good = {"percentage": 0.8}
    assert isinstance(charge_after(good, fields), Unknown)
    assert charge_after(good, fields, good).soc == 0.8


def test_present_counts_once_a_source_has_set_it():
    unset = {"percentage": 0.6, "present": None}
    assert charge_after(unset).soc == 0.6
    assert isinstance(charge_after({"percentage": 0.0, "voltage_v": 0.0, "present": None}), Unknown)
    for present in (True, False):
        assert isinstance(charge_after({**unset, "present": present}, unset), Unknown)


def test_the_charge_is_never_more_than_is_reported():
    full = {"percentage": 0.9, "voltage_v": resting_v(0.9)}
    assert charge_after({**full, "percentage": 0.3}).soc == 0.3
    assert charge_after(full, {**full, "percentage": 0.0}).soc == 0.0
    assert charge_after({**full, "percentage": 0.0}).soc == pytest.approx(0.9, abs=0.01)
    # With no current, the filter alone takes this fall for the sag under a load.
    emptier = {"time_s": 1.0, "percentage": 0.4, "voltage_v": resting_v(0.4)}
    assert charge_after(full, emptier).soc == 0.4


def test_zero_with_a_voltage_is_an_empty_pack():
    assert charge_after({"percentage": 0.0, "voltage_v": 13.08}).soc == pytest.approx(0, abs=1e-9)


def test_the_last_percent_of_a_percent_scale_is_not_a_full_pack():
    assert charge_after({"percentage": 80.0}).soc == 0.8
    assert charge_after({"percentage": 80.0}, {"percentage": 1.0}).soc == 0.01
    assert charge_after({"percentage": 1.0}, scale="percent").soc == 0.01
    assert isinstance(charge_after({"percentage": 80.0}, scale="fraction"), Unknown)


@pytest.mark.parametrize(("now_s", "known"), [(4.9, True), (5.1, False), (-60.0, False)])
def test_a_reading_goes_stale(now_s, known):
    assert isinstance(charge_after({"percentage": 0.8}, now_s=now_s), Charge) == known


@pytest.mark.parametrize(
    ("sent_c", "used_c"), [(-5.0, -5.0), (0.0, None), (math.nan, None), (327.67, None)]
)
def test_only_a_measured_temperature_is_used(sent_c, used_c):
    assert charge_after({"percentage": 0.5, "temperature_c": sent_c}).temperature_c == used_c


def test_a_full_second_pack_does_not_hide_the_first():
    main, spare = {"percentage": 0.3, "location": "id0"}, {"percentage": 1.0, "location": "id1"}
    assert charge_after(main, spare).soc == 0.3
    assert "id0" in charge_after({**main, "present": False}, spare).reason
    assert "stale" in charge_after(main, {**spare, "time_s": 9.0}, now_s=9.0).reason
    assert charge_after(spare, main, pack="id1").soc == 1.0
    assert "id7" in charge_after(main, spare, pack="id7").reason


def test_a_blank_first_message_is_not_another_pack():
    blank = {"percentage": 0.0, "present": False}
    assert charge_after(blank, {"percentage": 0.7, "frame_id": "0"}).soc == 0.7


def flown(fields):
    """The gauge's charges through a flight from 80 %, and the true ones."""
    gauge, pairs = SocMonitor(BATTERY, 5.0), []
    for sample in flight(soc=0.8):
        measured = {"voltage_v": sample.voltage_v, "current_a": sample.current_a}
        gauge.update(
            BatteryReading(time_s=sample.time_s, present=True, **measured | fields(sample))
        )
        pairs.append((gauge.charge(sample.time_s), sample.soc))
    return pairs


def test_the_sign_of_the_current_makes_no_difference():
    positive = flown(lambda _: {})
    assert positive == flown(lambda sample: {"current_a": -sample.current_a})
    assert all(charge.power_w > 0 and abs(charge.soc - soc) < 0.02 for charge, soc in positive)


@pytest.mark.parametrize("current_a", [math.nan, -math.inf, 0.0, 0.009999999776, -1.0, 1.0, 1e6])
def test_a_sentinel_is_no_current(current_a):
    pairs = flown(lambda _: {"current_a": current_a})
    assert all(charge.power_w is None and abs(charge.soc - soc) < 0.03 for charge, soc in pairs)


def test_the_estimate_outlasts_readings_with_holes():
    holes = {3: {"voltage_v": math.nan}, 5: {"current_a": math.nan}, 6: {"voltage_v": 65.535}}
    pairs = flown(lambda sample: holes.get(int(sample.time_s) % 7, {}))
    for index, (charge, soc) in enumerate(pairs):
        assert isinstance(charge, Unknown) if index % 7 in (3, 6) else abs(charge.soc - soc) < 0.03


def test_a_percentage_counts_only_where_the_voltage_agrees():
    alone = charge_after({"voltage_v": resting_v(0.5)})
    near = charge_after({"voltage_v": resting_v(0.5), "percentage": 0.53})
    assert alone.soc < near.soc < 0.53
    assert charge_after({"voltage_v": resting_v(0.5), "percentage": 1.0}) == alone
    # The percentage may come from the same voltage, so only a calibrated sensor gains by it.
    assert near.soc_std > 0.1
    alone, near = (
        charge_after({"voltage_v": resting_v(0.5), "percentage": sent}, voltage_tolerance=0.0)
        for sent in (math.nan, 0.53)
    )
    assert near.soc_std < alone.soc_std < 0.04


def test_an_overstated_percentage_stays_corrected_when_the_voltage_is_lost():
    def counted_from_full(sample):
        lost = {"voltage_v": math.nan} if sample.soc < 0.6 else {}
        return {"percentage": min(sample.soc + 0.2, 1.0), **lost}

    assert all(abs(charge.soc - soc) < 0.03 for charge, soc in flown(counted_from_full))


@pytest.mark.parametrize("voltage_v", [4.1, 25.0])
def test_another_number_of_cells_is_not_this_vehicles_pack(voltage_v):
    assert "4 cells" in charge_after({"voltage_v": voltage_v, "percentage": 0.9}).reason


def test_a_clock_that_jumps_back_does_not_revive_an_old_reading():
    gauge = SocMonitor(BATTERY, 5.0)
    gauge.update(BatteryReading(time_s=100.0, present=True, percentage=0.8))
    known = [isinstance(gauge.charge(now_s), Charge) for now_s in (100.0, 1.0, 100.0)]
    assert known == [True, False, False]


def test_a_sensors_offset_is_no_charger():
    assert charge_after({"percentage": 0.9, "charging": True, "current_a": 0.1}).soc == 0.9


def test_the_unnamed_readings_that_mavros_begins_with_do_not_go_stale():
    named = {"percentage": 0.8, "location": "id0", "time_s": 4.0}
    assert charge_after({"percentage": 0.8}, named, now_s=6.0).soc == 0.8
    assert "stale" in charge_after({"percentage": 0.8}, named, now_s=10.0).reason
