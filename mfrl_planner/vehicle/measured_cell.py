"""The LiPo cell that was fitted to a laboratory's pulse tests, scaled to any capacity."""

from pathlib import Path
from typing import Any

import yaml

from mfrl_planner.battery.description import Battery

CELL_FILE = Path(__file__).with_name("graphene_cell.yaml")
CREDIT = "a Turnigy Graphene cell, fitted to tests by Kollmeyer and Skells, McMaster University"
_SHARED = (
    "soc_points",
    "cell_open_circuit_v",
    "cell_warming_v_per_c",
    "temperature_points_c",
    "resistance_factor",
    "rc_time_constant_s",
    "slow_time_constant_s",
)


def graphene_cell() -> Battery:
    """Return the measured cell as a battery of one cell."""
    return Battery.model_validate(yaml.safe_load(CELL_FILE.read_bytes()))


def measured_cell(capacity_ah: float) -> dict[str, tuple[Any, str]]:
    """Return a value and its source for each battery key, scaled to `capacity_ah`."""
    cell = graphene_cell()

    def scaled(ohms: float) -> float:
        return float(f"{ohms * cell.capacity_ah / capacity_ah:.4g}")

    resistances = {
        "cell_resistance_ohm": tuple(map(scaled, cell.cell_resistance_ohm)),
        "cell_rc_resistance_ohm": scaled(cell.cell_rc_resistance_ohm),
        "cell_slow_resistance_ohm": scaled(cell.cell_slow_resistance_ohm),
    }
    return {key: (getattr(cell, key), CREDIT) for key in _SHARED} | {
        key: (value, f"{CREDIT}, scaled to this capacity") for key, value in resistances.items()
    }
