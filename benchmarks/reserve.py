"""Turning home in time: flights near the limit of their range, on days worse than declared."""

from benchmarks.measure import SEED, table
from support.hardships import ALL_AT_ONCE, HARDSHIPS, land

FLIGHTS, HARDER_FLIGHTS = 200, 40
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


def run():
    landings = [land(SEED, index) for index in range(FLIGHTS)]
    harder = [land(SEED, FLIGHTS + index, ALL_AT_ONCE) for index in range(HARDER_FLIGHTS)]
    for one in landings + harder:
        if one.code not in ("NONE", "RETURNED_ON_RESERVE") or one.from_home_m > 1.5:
            print(f"Did not land at home: {one}\n")
    header = ["Hardship", "Flights", "Turned home", "Would have landed 2 points under the reserve"]
    header += ["Did", "Lowest landing over the reserve, points", "Turned with 10 points to spare"]
    rows = [_row(name, [one for one in landings if one.hardship == name]) for name in HARDSHIPS]
    table(header, [*rows, _row("all of the above", landings), _row(ALL_AT_ONCE, harder)])
