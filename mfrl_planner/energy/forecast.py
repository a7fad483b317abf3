"""The charge that a trajectory takes, and whether the pack has it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack, draw_power
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import scratch
from mfrl_planner.trajectory.flatness import flight_power, follow_piece
from mfrl_planner.trajectory.polynomial import TERMS, is_quintic, load_piece
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

NORMAL_90 = 1.6448536269514722  # half the width of a 90 % interval, in standard deviations
GAUSS_NODES = (0.5 - math.sqrt(0.15), 0.5, 0.5 + math.sqrt(0.15))
GAUSS_WEIGHTS = (5 / 18, 8 / 18, 5 / 18)
MAX_PANELS = 48

# Columns of a discharge: the forecast, and the two ends of its interval.
EXPECTED, HEAVY, LIGHT = 0, 1, 2


class PowerProfile(NamedTuple):
    """Power as steps that lie end to end."""

    steps_s: Floats
    power_w: Floats

    @property
    def energy_wh(self) -> float:
        return float(self.steps_s @ self.power_w) / 3600


class Discharge(NamedTuple):
    """A row for the end of each step of a profile. Charge goes below 0 where the pack runs out."""

    soc: Floats
    voltage_v: Floats


class EnergyCorrection(NamedTuple):
    """What a flight takes over what the physics says, and the doubt in that ratio."""

    model: str
    ratio: float
    relative_std: float


# Exact tracking against closed-loop flight. `mfrl-train evaluate` measures what this covers.
PHYSICS_ALONE = EnergyCorrection("physics", 1.0, 0.012)
REAL_FLIGHTS = "flights"


@dataclass(frozen=True)
class Forecast:
    """At the battery's terminals. docs/planning.md defines each field."""

    energy_wh: float
    soc_start: float
    soc_end: float
    soc_end_interval: tuple[float, float]
    soc_needed: float
    lowest_voltage_v: float
    enough_charge: bool
    forecast_model: str  # "flights", "surrogate" or "physics"
    model_relative_std: float  # that model's share of the interval, without the vehicle file's
    shortfall: str | None = None  # "reserve" or "voltage", whichever comes first
    shortfall_time_s: float | None = None
    shortfall_waypoint: int | None = None  # index of the first waypoint not safely reached


def forecast(
    vehicle: Vehicle,
    pack: Pack,
    profile: PowerProfile,
    waypoint_times_s: Floats,
    soc: float,
    passed: int = 0,
    correction: EnergyCorrection = PHYSICS_ALONE,
    *,
    soc_std: float = 0.0,
    capacity_std: float | None = None,
) -> Forecast:
    """`passed` waypoints of the mission come before the first of `waypoint_times_s`."""
    battery = vehicle.battery
    model, ratio, model_std = correction
    socs, volts = corrected_discharge(vehicle, pack, profile, soc, correction, capacity_std)
    if soc_std:
        _widen(Discharge(socs, volts), pack, NORMAL_90 * soc_std)
    expected, low, high = socs[-1].tolist()
    lowest_v = float(volts[:, HEAVY].min())
    # A pack that cannot give the power at all sags to half its voltage, whatever the cut-off.
    cutoff_v = battery.cells * max(battery.cell_cutoff_v, battery.cell_open_circuit_v[-1] / 2)
    enough = low > battery.reserve_soc and lowest_v > cutoff_v
    shortfall: tuple[Any, ...] = ()
    if not enough:
        drained = ~(socs[:, HEAVY] > battery.reserve_soc)
        step = int((drained | ~(volts[:, HEAVY] > cutoff_v)).argmax())
        time_s = float(profile.steps_s[:step].sum())
        before = socs[step - 1, HEAVY] if step else soc - NORMAL_90 * soc_std
        # Steps are long on a long leg, so find the time within this one.
        if drained[step] and before > battery.reserve_soc:
            share = (before - battery.reserve_soc) / (before - socs[step, HEAVY])
            time_s += float(share * profile.steps_s[step])
        waypoint = min(int(np.searchsorted(waypoint_times_s, time_s)), len(waypoint_times_s) - 1)
        shortfall = "reserve" if drained[step] else "voltage", time_s, passed + waypoint
    return Forecast(
        ratio * profile.energy_wh,
        float(soc),
        max(expected, 0.0),
        (max(low, 0.0), min(max(high, 0.0), 1.0)),
        soc - expected,
        lowest_v,
        enough,
        model,
        model_std,
        *shortfall,
    )


def _widen(drawn: Discharge, pack: Pack, margin_soc: float) -> None:
    """Add an independent error of the starting charge to both ends of the interval."""
    expected, heavy = drawn.soc[:, EXPECTED], drawn.soc[:, HEAVY]
    _lower_heavy(drawn, pack, expected - np.hypot(expected - heavy, margin_soc))
    drawn.soc[:, LIGHT] = expected + np.hypot(drawn.soc[:, LIGHT] - expected, margin_soc)


def _lower_heavy(drawn: Discharge, pack: Pack, socs: Floats) -> None:
    before_v, after_v = np.interp([drawn.soc[:, HEAVY], socs], pack.soc_points, pack.open_circuit_v)
    drawn.voltage_v[:, HEAVY] += after_v - before_v
    drawn.soc[:, HEAVY] = socs


def corrected_discharge(
    vehicle: Vehicle,
    pack: Pack,
    profile: PowerProfile,
    soc: float,
    correction: EnergyCorrection,
    capacity_std: float | None = None,
) -> Discharge:
    """Its interval joins the doubts about the power, the capacity and the correction."""
    declared_std = vehicle.battery.capacity_relative_std
    capacity_std = declared_std if capacity_std is None else capacity_std
    # An estimator's wide doubt of the capacity empties the pack sooner, but adds no sag.
    spread, whole_spread = (
        math.exp(NORMAL_90 * math.hypot(power_std(vehicle, correction), std))
        for std in (min(capacity_std, declared_std), capacity_std)
    )
    if correction.model == REAL_FLIGHTS:  # they measure power, which the voltage then follows
        power_w = correction.ratio * profile.power_w
        drawn = discharge(pack, profile.steps_s, power_w, float(soc), spread)
    else:
        drawn = discharge(pack, *profile, float(soc), spread)
        _scale_drop(drawn.soc, float(soc), correction.ratio)
    if whole_spread > spread:
        further = whole_spread / spread
        drawn.soc[:, LIGHT] = soc - (soc - drawn.soc[:, LIGHT]) / further
        _lower_heavy(drawn, pack, soc - (soc - drawn.soc[:, HEAVY]) * further)
    return drawn


def power_std(vehicle: Vehicle, correction: EnergyCorrection) -> float:
    """The flights' own doubt replaces the file's, except for what a user has added to that."""
    variance = vehicle.power.relative_std**2
    if correction.model == REAL_FLIGHTS and vehicle.flights:
        variance = max(variance - vehicle.flights.fitted_relative_std**2, 0.0)
    return math.sqrt(variance + correction.relative_std**2)


@kernel
def _scale_drop(socs: Floats, start: float, ratio: float) -> None:
    for step in range(len(socs)):
        for case in range(3):
            socs[step, case] = start - ratio * (start - socs[step, case])


@inlined
def _panels(duration_s: float, quintic: bool) -> int:
    return min(int(math.sqrt(duration_s / 0.75)) + (1 if quintic else 3), MAX_PANELS)


@kernel
def power_profile(physics: Physics, durations_s: Floats, coefficients: Floats) -> PowerProfile:
    """Power under exact tracking, at Gauss points, so that few steps integrate it well."""
    most = 0
    for duration_s in durations_s:
        most += len(GAUSS_NODES) * _panels(duration_s, False)
    steps_s, power_w, count = np.empty(most), np.empty(most), 0
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    for piece, duration_s in enumerate(durations_s):
        load_piece(coefficients, piece, position, yaw)
        panels = _panels(duration_s, is_quintic(position))
        panel_s = duration_s / panels
        for panel in range(panels):
            for node in range(len(GAUSS_NODES)):
                flight = follow_piece(physics, position, yaw, (panel + GAUSS_NODES[node]) * panel_s)
                steps_s[count] = GAUSS_WEIGHTS[node] * panel_s
                power_w[count] = flight_power(physics, flight)
                count += 1
    return PowerProfile(steps_s[:count], power_w[:count])


@kernel
def discharge(pack: Pack, steps_s: Floats, power_w: Floats, soc: float, spread: float) -> Discharge:
    """Draw the power, and that power multiplied and divided by `spread`, from one pack each."""
    socs, volts = np.empty((len(steps_s), 3)), np.empty((len(steps_s), 3))
    charge, scale = scratch(3, 0.0), scratch(3, 0.0)
    rc_v, slow_v = scratch(3, 0.0), scratch(3, 0.0)
    scale[EXPECTED], scale[HEAVY], scale[LIGHT] = 1.0, spread, 1 / spread
    for case in range(3):
        charge[case], rc_v[case], slow_v[case] = soc, 0.0, pack.slow_start_v
    for step, step_s in enumerate(steps_s):
        for case in range(3):
            charge[case], rc_v[case], slow_v[case], volts[step, case] = draw_power(
                pack, charge[case], rc_v[case], slow_v[case], scale[case] * power_w[step], step_s
            )
            socs[step, case] = charge[case]
    return Discharge(socs, volts)
