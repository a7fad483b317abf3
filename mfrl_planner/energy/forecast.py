"""The power along a trajectory, and the discharge of the battery. `EnergyModel` combines them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import Pack, draw_power
from mfrl_planner.battery.polarisation import bounding_packs
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import scratch
from mfrl_planner.trajectory.flatness import flight_power, follow_piece
from mfrl_planner.trajectory.polynomial import TERMS, is_quintic, load_piece
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics
from mfrl_planner.vehicle.power import steady_power

NORMAL_90 = 1.6448536269514722  # half the width of a 90 % interval, in standard deviations
GAUSS_NODES = (0.5 - math.sqrt(0.15), 0.5, 0.5 + math.sqrt(0.15))
GAUSS_WEIGHTS = (5 / 18, 8 / 18, 5 / 18)
MAX_PANELS = 48

# Columns of a discharge: the expected load, and the heaviest and lightest in the 90 % interval.
EXPECTED, HEAVY, LIGHT = 0, 1, 2


class PowerProfile(NamedTuple):
    """Piecewise constant power: the duration of each step, and the power during it."""

    steps_s: Floats
    power_w: Floats

    @property
    def energy_wh(self) -> float:
        """The integral of the power."""
        return float(self.steps_s @ self.power_w) / 3600


class Discharge(NamedTuple):
    """The charge and terminal voltage after each step, in the columns EXPECTED, HEAVY and LIGHT.

    The charge goes below 0 where the pack runs out.
    """

    soc: Floats
    voltage_v: Floats


class EnergyCorrection(NamedTuple):
    """A flight's energy over the physics' energy, its relative std, and the model that gave it."""

    model: str
    ratio: float
    relative_std: float


# The std is the error of assuming exact tracking. `mfrl-train evaluate` measures its coverage.
PHYSICS_ALONE = EnergyCorrection("physics", 1.0, 0.012)
REAL_FLIGHTS = "flights"


@dataclass(frozen=True)
class Forecast:
    """The energy at the battery's terminals, and the verdict. docs/planning.md has each field."""

    energy_wh: float
    energy_wh_interval: tuple[float, float]  # 90 %, without the capacity's uncertainty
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

    def correction_of(self, power: PowerProfile) -> EnergyCorrection:
        """Return the correction that turned `power` into this forecast."""
        ratio = self.energy_wh / power.energy_wh
        return EnergyCorrection(self.forecast_model, ratio, self.model_relative_std)


def forecast(
    vehicle: Vehicle,
    pack: Pack,
    profile: PowerProfile,
    waypoint_times_s: Floats,
    charge: Charge,
    passed: int = 0,
    correction: EnergyCorrection = PHYSICS_ALONE,
) -> Forecast:
    """Discharge `pack` by the corrected profile, and check the reserve and the cut-off voltage.

    This is the last step of `EnergyModel.predict`, which describes the arguments.
    """
    battery, soc, soc_std = vehicle.battery, charge.soc, charge.soc_std
    capacity_std = charge.capacity_relative_std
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
    energy_wh = ratio * profile.energy_wh
    spread = math.exp(NORMAL_90 * power_std(vehicle, correction))
    return Forecast(
        energy_wh,
        (energy_wh / spread, energy_wh * spread),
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
    """Return the discharge from `soc` under the corrected power.

    Its interval combines the uncertainties of the power, the capacity and the correction.
    `capacity_std` is relative, and replaces the vehicle file's.
    """
    declared_std = vehicle.battery.capacity_relative_std
    capacity_std = declared_std if capacity_std is None else capacity_std
    # Capacity uncertainty beyond the file's widens the charge interval, but adds no voltage sag.
    spread, total_spread = (
        math.exp(NORMAL_90 * math.hypot(power_std(vehicle, correction), std))
        for std in (min(capacity_std, declared_std), capacity_std)
    )
    if correction.model == REAL_FLIGHTS:  # logs measure power, so scale it before the discharge
        power_w = correction.ratio * profile.power_w
        drawn = _bounded_discharge(pack, profile.steps_s, power_w, float(soc), spread)
    else:
        drawn = _bounded_discharge(pack, *profile, float(soc), spread)
        drawn.soc[:] = soc - correction.ratio * (soc - drawn.soc)
    if total_spread > spread:
        extra_spread = total_spread / spread
        drawn.soc[:, LIGHT] = soc - (soc - drawn.soc[:, LIGHT]) / extra_spread
        _lower_heavy(drawn, pack, soc - (soc - drawn.soc[:, HEAVY]) * extra_spread)
    return drawn


def _bounded_discharge(
    pack: Pack, steps_s: Floats, power_w: Floats, soc: float, spread: float
) -> Discharge:
    """Run `discharge`, with the uncertain sag of a cold pack in both ends of the interval."""
    drawn = discharge(pack, steps_s, power_w, soc, spread)
    for column, bound in zip((HEAVY, LIGHT), bounding_packs(pack, NORMAL_90) or (), strict=False):
        socs, volts = discharge(bound, steps_s, power_w, soc, spread)
        drawn.soc[:, column], drawn.voltage_v[:, column] = socs[:, column], volts[:, column]
    return drawn


def power_std(vehicle: Vehicle, correction: EnergyCorrection) -> float:
    """Return the relative std of the corrected power: sqrt(file's std^2 + correction's std^2).

    A correction by logged flights already includes the fitted part of the file's std, so only what
    a user has added to that part is counted.
    """
    variance = vehicle.power.relative_std**2
    if correction.model == REAL_FLIGHTS and vehicle.flights:
        variance = max(variance - vehicle.flights.fitted_relative_std**2, 0.0)
    return math.sqrt(variance + correction.relative_std**2)


@kernel
def hover_power(physics: Physics) -> float:
    """Return the power, in watts, that holds the aircraft still over the ground."""
    return steady_power(physics, zero())


@inlined
def _panels(duration_s: float, quintic: bool) -> int:
    return min(int(math.sqrt(duration_s / 0.75)) + (1 if quintic else 3), MAX_PANELS)


@kernel
def power_profile(physics: Physics, durations_s: Floats, coefficients: Floats) -> PowerProfile:
    """Return the power under exact tracking, at Gauss points so that few steps are needed."""
    max_steps = 0
    for duration_s in durations_s:
        max_steps += len(GAUSS_NODES) * _panels(duration_s, False)
    steps_s, power_w, count = np.empty(max_steps), np.empty(max_steps), 0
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
