"""A flight or a cell test on one time base."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.errors import LogError

# The optional fields, as messages name them.
QUANTITIES = {
    "position_m": "position",
    "velocity_mps": "velocity",
    "attitude_xyzw": "attitude",
    "airspeed_mps": "airspeed",
    "payload_kg": "payload",
    "voltage_v": "voltage",
    "current_a": "current",
    "temperature_c": "pack temperature",
    "discharged_ah": "count of charge",
    "rotor_speeds_rad_per_s": "rotor speeds",
    "landed": "landed flag",
}
MIN_GAP_S = 1.0
GAP_IN_USUAL_STEPS = 5.0


@dataclass(frozen=True, eq=False)
class FlightLog:
    """A flight or a cell test, with every quantity sampled at the times `time_s`, from 0.

    Each quantity is finite and has a row for each time, or is `None` with a reason in `absent`.
    Vectors are east-north-up. The attitude rotates the body frame (forward, left, up) into the
    world frame. Current is positive in discharge.
    """

    name: str
    time_s: Floats
    start_unix_s: float | None = None
    position_m: Floats | None = None
    velocity_mps: Floats | None = None
    attitude_xyzw: Floats | None = None
    airspeed_mps: Floats | None = None
    payload_kg: Floats | None = None
    voltage_v: Floats | None = None
    current_a: Floats | None = None
    temperature_c: Floats | None = None
    discharged_ah: Floats | None = None
    rotor_speeds_rad_per_s: Floats | None = None
    landed: Bools | None = None
    """The autopilot's landed flag."""
    logged_time_s: Floats | None = None
    """The log's own clock: for a table, the time of each row as written, repeats included."""
    ends_mid_record: bool = False
    absent: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.time_s)

    def require(self, *fields: str, purpose: str = "this") -> tuple[Floats, ...]:
        """Return the values of the named fields.

        Raises:
            LogError: A field is absent. The message says why, and that `purpose` needs it.
        """
        missing: dict[str, list[str]] = {}
        for name in fields:
            if getattr(self, name) is None:
                reason = self.absent.get(name, "this kind of log holds none")
                missing.setdefault(reason, []).append(QUANTITIES[name])
        if missing:
            causes = [f"{' and '.join(names)}, but {why}" for why, names in missing.items()]
            raise LogError(f"{self.name}: {purpose} needs {'; and '.join(causes)}{self.cut_note}")
        return tuple(getattr(self, name) for name in fields)

    @property
    def cut_note(self) -> str:
        """A remark to append to an error if the file may be truncated, or else ""."""
        return (
            " (the file ends in the middle of a record, so it may be truncated)"
            * self.ends_mid_record
        )

    @property
    def energy_wh(self) -> float:
        """The energy drawn at the terminals: the trapezoidal integral of voltage x current.

        Raises:
            LogError: The log has no voltage or no current.
        """
        voltage_v, current_a = self.require("voltage_v", "current_a", purpose="measuring energy")
        power_w = voltage_v * current_a
        return float(np.diff(self.time_s) @ (power_w[1:] + power_w[:-1]) / 2 / 3600)

    @property
    def gaps(self) -> Floats:
        """A row of start and end, in seconds, for each step that is far longer than usual."""
        before = np.flatnonzero(is_gap(self.time_s))
        return np.column_stack([self.time_s[before], self.time_s[before + 1]])

    def part(self, start_s: float, end_s: float) -> "FlightLog":
        """Return the samples from `start_s` to `end_s` inclusive, with time counted from 0.

        Raises:
            LogError: Fewer than two samples lie in that span.
        """
        kept = (self.time_s >= start_s) & (self.time_s <= end_s)
        if kept.sum() < 2:
            raise LogError(f"{self.name}: it has under two samples from {start_s:g} to {end_s:g} s")
        first_s = float(self.time_s[kept][0])
        return replace(
            self,
            time_s=self.time_s[kept] - first_s,
            logged_time_s=None,
            start_unix_s=None if self.start_unix_s is None else self.start_unix_s + first_s,
            **{n: values[kept] for n in QUANTITIES if (values := getattr(self, n)) is not None},
        )


def is_gap(time_s: Floats) -> Bools:
    """Return, for each step between these ascending times, whether it is far longer than usual."""
    steps_s = np.diff(time_s)
    if len(steps_s) == 0:
        return np.zeros(0, bool)
    return steps_s > max(MIN_GAP_S, GAP_IN_USUAL_STEPS * float(np.median(steps_s)))
