"""What is known of a pack at one moment."""

from dataclasses import dataclass, field

from mfrl_planner.battery.circuit import Pack


@dataclass(frozen=True)
class Charge:
    """`soc` is a fraction of what this pack really holds. `None` leaves a field to the vehicle."""

    soc: float
    soc_std: float = 0.0
    pack: Pack | None = field(default=None, compare=False, repr=False)  # as it behaves now
    capacity_relative_std: float | None = None
    power_w: float | None = None  # only where voltage and current are both measured
    voltage_v: float | None = None
    temperature_c: float | None = None
