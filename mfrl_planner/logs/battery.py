"""Whether a log's voltage and current can be those of a given pack."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.errors import LogError
from mfrl_planner.logs.log import FlightLog

MAX_OVER_FULL = 1.07  # a high-voltage LiPo cell has 1.04 times the usual
MAX_CELLS = 200
MIN_STEPS = 10


def voltage_and_current(log: FlightLog, purpose: str) -> tuple[Floats, Floats]:
    """Return the log's voltage (V) and current (A), which `purpose` needs.

    Raises:
        LogError: One is absent, or the voltage shows that the current has the wrong sign.
    """
    voltage_v, current_a = log.require("voltage_v", "current_a", purpose=purpose)
    rise_v, rise_a = np.diff(voltage_v), np.diff(current_a)
    together = rise_v @ rise_a > 0.5 * np.linalg.norm(rise_v) * np.linalg.norm(rise_a)
    first_v, *_, last_v = (np.median(part) for part in np.array_split(voltage_v, min(len(log), 5)))
    drains_in_charge = np.mean(current_a < 0) > 0.8 and last_v < 0.98 * first_v
    if len(rise_v) >= MIN_STEPS and (together or drains_in_charge):
        raise LogError(
            f"{log.name}: its voltage falls where its current is more negative; "
            "the current must be positive in discharge"
        )
    return voltage_v, current_a


def top_voltage_v(voltage_v: Floats) -> float:
    """Return the 99.5th percentile of the voltage: its maximum without spikes."""
    return float(np.percentile(voltage_v, 99.5))


def possible_cells(battery: Battery, top_v: float, lowest_cell_v: float | None = None) -> list[int]:
    """Return the series cell counts at which `top_v` is a plausible pack voltage.

    A cell must be at least `lowest_cell_v` (by default the cut-off), and not far above full.
    """
    low_v = lowest_cell_v or battery.cell_cutoff_v
    high_v = MAX_OVER_FULL * battery.cell_open_circuit_v[-1]
    return [count for count in range(1, MAX_CELLS + 1) if low_v <= top_v / count < high_v]


def wrong_cells(top_v: float, cells: int, possible: list[int]) -> str:
    """Return a message that says that `top_v` does not fit `cells`, and which counts do fit."""
    counts = " or ".join(map(str, possible)) or "no number of such cells"
    return (
        f"the voltage reaches {top_v:.2f} V, which is {top_v / cells:.2f} V a cell "
        f"with {cells} in series; it fits {counts}"
    )
