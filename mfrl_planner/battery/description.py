"""The `battery` section of the vehicle file."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from mfrl_planner.schema import CellCount, Fraction, NonNegative, Number, Positive, VehicleSection


class Battery(VehicleSection):
    """A pack of `cells` in series: its equivalent circuit, capacity, cut-off and reserve.

    Keys that begin with `cell_` are for one cell. docs/vehicles.md describes each key.
    """

    cells: CellCount
    capacity_ah: Positive
    capacity_relative_std: Annotated[Number, Field(ge=0, le=0.5)] = 0.05
    soc_points: Annotated[tuple[Fraction, ...], Field(min_length=2, max_length=1001)]
    cell_open_circuit_v: tuple[Positive, ...]
    cell_resistance_ohm: tuple[Positive, ...]
    temperature_points_c: Annotated[tuple[Number, ...], Field(min_length=1, max_length=100)]
    resistance_factor: tuple[Positive, ...]
    cell_warming_v_per_c: tuple[Annotated[Number, Field(ge=-0.01, le=0.01)], ...] | None = None
    cell_rc_resistance_ohm: NonNegative = 0.0
    rc_time_constant_s: Positive = 3.3
    cell_slow_resistance_ohm: NonNegative = 0.0
    slow_time_constant_s: Positive = 100.0
    temperature_c: Annotated[Number, Field(ge=-60, le=100)] = 23.0
    cell_cutoff_v: Positive
    reserve_soc: Annotated[Number, Field(ge=0, lt=1)] = 0.2
    tested_cells: CellCount | None = None  # in the logs that it was fitted to, if not `cells`

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        for axis, column in (
            ("soc_points", "cell_open_circuit_v"),
            ("soc_points", "cell_resistance_ohm"),
            ("soc_points", "cell_warming_v_per_c"),
            ("temperature_points_c", "resistance_factor"),
        ):
            values = getattr(self, column)
            if values is not None and len(getattr(self, axis)) != len(values):
                raise ValueError(f"{column} needs one value for each of {axis}")
        for rising in ("soc_points", "cell_open_circuit_v", "temperature_points_c"):
            if any(a >= b for a, b in pairwise(getattr(self, rising))):
                raise ValueError(f"{rising} must rise from each value to the next")
        if (self.soc_points[0], self.soc_points[-1]) != (0, 1):
            raise ValueError("soc_points must run from 0 to 1")
        if self.cell_cutoff_v >= self.cell_open_circuit_v[-1]:
            raise ValueError(
                "cell_cutoff_v is for one cell, and must be below a full cell's voltage"
            )
        return self
