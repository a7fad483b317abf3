"""The estimated state of a pack at one moment."""

from dataclasses import dataclass, field

from mfrl_planner.battery.circuit import Pack


@dataclass(frozen=True)
class Charge:
    """The state of charge, with what else is known of the pack.

    Attributes:
        soc: The fraction left of this pack's real capacity.
        soc_std: Its standard deviation.
        pack: The circuit with the estimated capacity and resistance, or None for the vehicle's.
        capacity_relative_std: The capacity's uncertainty, or None for the vehicle's.
        power_w: The measured power, if both voltage and current are measured.
        voltage_v: The measured voltage of the pack.
        temperature_c: The measured temperature of the pack.
    """

    soc: float
    soc_std: float = 0.0
    pack: Pack | None = field(default=None, compare=False, repr=False)  # as it behaves now
    capacity_relative_std: float | None = None
    power_w: float | None = None  # only where voltage and current are both measured
    voltage_v: float | None = None
    temperature_c: float | None = None
