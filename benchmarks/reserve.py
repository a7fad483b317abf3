"""Turning home in time: flights near the limit of their range, on days worse than declared."""

from itertools import count

from benchmarks.measure import SEED, table
from mfrl_planner.onboard.settings import FlightSettings
from support.hardships import AIRCRAFT, ALL_AT_ONCE, HARDSHIPS, land, range_m

FLIGHTS, HARDER_FLIGHTS, WRONG_SENSOR_FLIGHTS = 200, 40, 500
TOLERANCE_SOC, AMPLE_SOC = 0.02, 0.1


def _row(name, landings):
    ample = [one for one in landings if one.unguarded_spare_soc >= AMPLE_SOC]
    return [
        name,
        len(landings),
        sum(one.code != "NONE" for one in landings),
        sum(one.unguarded_spare_soc < -TOLERANCE_SOC for one in landings),
        sum(one.spare_soc < -TOLERANCE_SOC for one in landings),
        f"{100 * min(one.spare_soc for one in landings):+.1f}",
        f"{sum(one.code != 'NONE' for one in ample)} of {len(ample)}",
    ]


def _name_strays(landings):
    for one in landings:
        if one.code not in ("NONE", "RETURNED_ON_RESERVE") or one.from_home_m > 1.5:
            print(f"Did not land at home: {one}\n")


def wrong_sensors(flights=WRONG_SENSOR_FLIGHTS):
    """Draw cases until that many have flown. A case that is refused is not a flight."""
    landings, refused = [], 0
    for index in count():
        if one := land(SEED, index, wrong_sensors=True):
            landings.append(one)
        else:
            refused += 1
        if len(landings) == flights:
            break
    _name_strays(landings)
    spares = sorted(one.spare_soc for one in landings)
    figures = {
        "Flights": flights,
        "Further cases, refused": refused,
        "Turned home": sum(one.code != "NONE" for one in landings),
        "Under half the reserve": sum(one.spare_soc < -one.reserve_soc / 2 for one in landings),
        "2 points under the reserve": sum(spare < -TOLERANCE_SOC for spare in spares),
        "Lowest landing over the reserve, points": f"{100 * spares[0]:+.1f}",
        "Median": f"{100 * spares[flights // 2]:+.1f}",
    }
    table(list(figures), [list(figures.values())])


def ranges():
    """Print what the default tolerance of the voltage costs a healthy full pack."""
    exact, rows = FlightSettings(battery_voltage_tolerance=0.0), []
    for preset, autopilot in AIRCRAFT:
        default_m, exact_m = (range_m(preset, autopilot, True, one) for one in (None, exact))
        name = f"`{preset}` {autopilot or ''}".strip()
        rows.append(
            [name, f"{default_m:.0f}", f"{exact_m:.0f}", f"{100 * default_m / exact_m:.0f}"]
        )
    table(["Vehicle", "Out and back, m", "With a tolerance of 0", "Kept, %"], rows)


def run():
    landings = [land(SEED, index) for index in range(FLIGHTS)]
    harder = [land(SEED, FLIGHTS + index, ALL_AT_ONCE) for index in range(HARDER_FLIGHTS)]
    _name_strays(landings + harder)
    header = ["Hardship", "Flights", "Turned home", "Would have landed 2 points under the reserve"]
    header += ["Did", "Lowest landing over the reserve, points", "Turned with 10 points to spare"]
    rows = [_row(name, [one for one in landings if one.hardship == name]) for name in HARDSHIPS]
    table(header, [*rows, _row("all of the above", landings), _row(ALL_AT_ONCE, harder)])
    wrong_sensors()
    ranges()
