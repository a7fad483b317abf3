"""Whether a log's voltage and current can be those of a given pack."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.errors import LogError
from mfrl_planner.logs.log import FlightLog

MAX_OVER_FULL = 1.07  # a high-voltage LiPo cell has 1.04 times the usual
MAX_CELLS = 200
FEWEST_STEPS = 10


def voltage_and_current(log: FlightLog, purpose: str) -> tuple[Floats, Floats]:
    """A current of the wrong sign is refused: the voltage would rise with it, or fall in charge."""
    voltage_v, current_a = log.require("voltage_v", "current_a", purpose=purpose)
    rise_v, rise_a = np.diff(voltage_v), np.diff(current_a)
    together = rise_v @ rise_a > 0.5 * np.linalg.norm(rise_v) * np.linalg.norm(rise_a)
    first_v, *_, last_v = (np.median(part) for part in np.array_split(voltage_v, min(len(log), 5)))
    drains_in_charge = np.mean(current_a < 0) > 0.8 and last_v < 0.98 * first_v
    if len(rise_v) >= FEWEST_STEPS and (together or drains_in_charge):
        raise LogError(
            f"{log.name}: its voltage falls where its current is more negative; "
            "the current must be positive in discharge"
        )
    return voltage_v, current_a


def top_voltage_v(voltage_v: Floats) -> float:
    """The highest but for a few spikes."""
    return float(np.percentile(voltage_v, 99.5))


def possible_cells(battery: Battery, top_v: float, lowest_cell_v: float | None = None) -> list[int]:
    """The counts at which a cell is neither over full nor always under the cut-off, or this."""
    low_v = lowest_cell_v or battery.cell_cutoff_v
    high_v = MAX_OVER_FULL * battery.cell_open_circuit_v[-1]
    return [count for count in range(1, MAX_CELLS + 1) if low_v <= top_v / count < high_v]


def wrong_cells(top_v: float, cells: int, possible: list[int]) -> str:
    counts = " or ".join(map(str, possible)) or "no number of such cells"
    return (
        f"the voltage reaches {top_v:.2f} V, which is {top_v / cells:.2f} V a cell "
        f"with {cells} in series; it fits {counts}"
    )
