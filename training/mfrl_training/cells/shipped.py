"""Making the shipped LiPo cell: `python -m mfrl_training.cells.shipped FILE PULSE_TEST...`."""

import argparse
from pathlib import Path

from mfrl_planner.files import write_atomically
from mfrl_planner.identification.battery.fit import identify_battery
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle import load_vehicle
from mfrl_planner.vehicle.saving import section_text

CREDIT = """\
# One Turnigy Graphene 5000 mAh 65C cell, fitted to the pulse tests of P. Kollmeyer and M. Skells,
# McMaster University (doi:10.17632/4fx8cjprxm.1), by `python -m mfrl_training.cells.shipped`.
"""


def main() -> None:
    """Fit one cell to the pulse tests on the command line, and write its battery section."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("logs", nargs="+")
    given = parser.parse_args()
    logs = [read_log(path) for path in given.logs]
    cell = identify_battery(load_vehicle("x500"), logs, cells=1).vehicle.battery
    write_atomically(given.file, CREDIT + section_text(cell))


if __name__ == "__main__":
    main()
