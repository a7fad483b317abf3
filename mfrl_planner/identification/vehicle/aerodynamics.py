"""Fitting drag to logs with an attitude, and thrust and residual to logs with rotor speeds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.editing import changed, fitted_to, with_estimates
from mfrl_planner.identification.estimates import Estimates, values_of
from mfrl_planner.identification.folds import folds
from mfrl_planner.identification.vehicle.drag import BODY_DRAG, ROTOR_DRAG, DragProblem, level_of
from mfrl_planner.identification.vehicle.loads import LoggedLoads
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.messages import FitMessages
from mfrl_planner.identification.vehicle.residual import fit_residual
from mfrl_planner.identification.vehicle.rotors import fit_thrust, rotor_order, with_rotors_rescaled
from mfrl_planner.logs.replay import Missed
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

MIN_GAIN = 0.1  # of the held-out error, that a residual must remove to be kept
MIN_GAIN_OF_WEIGHT = 0.002
PARTS_PER_LOG = 3


class FittedAirframe(NamedTuple):
    """A vehicle with fitted drag and thrust, and the mounting tilt of its attitude sensor."""

    vehicle: Vehicle
    estimates: Estimates
    level_rad: tuple[float, float] | None  # None where the drag stays unknown


class HeldOutLoads(NamedTuple):
    """The force and torque errors on one log, of three models that were fitted without it."""

    name: str
    time_s: Floats
    quadratic: Missed  # the base vehicle's rotors alone
    with_drag: Missed
    with_residual: Missed


def fit_airframe(base: Vehicle, logs: Sequence[LoggedFlight]) -> FittedAirframe:
    """Fit the drag, and the thrust coefficient if any log has rotor speeds."""
    with_attitude, with_rotor_speeds = (
        [log for log in logs if log.motion.has_attitude],
        _with_rotor_speeds(logs),
    )
    if not with_attitude:
        return FittedAirframe(base, {}, None)
    # Rotor drag goes with rotor speed, which comes from the thrust where it was not logged.
    thrust = fit_thrust(base, LoggedLoads(with_rotor_speeds, base)) if with_rotor_speeds else {}
    drag = DragProblem(with_attitude).fit(changed(base, values_of(thrust)))
    vehicle, level_rad = with_estimates(base, drag, len(with_attitude)), level_of(values_of(drag))
    is_known = drag[BODY_DRAG].identified or drag[ROTOR_DRAG].identified
    if with_rotor_speeds:
        thrust = fit_thrust(
            vehicle, LoggedLoads(with_rotor_speeds, vehicle, level_rad if is_known else None)
        )
        vehicle = with_rotors_rescaled(
            with_estimates(vehicle, thrust, len(with_rotor_speeds)), base
        )
    return FittedAirframe(vehicle, drag | thrust, level_rad if is_known else None)


def fit_aerodynamics(
    base: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages, airframe: FittedAirframe
) -> tuple[FittedAirframe, list[HeldOutLoads]]:
    """Add the residual to the result of `fit_airframe`, and return it with its held-out errors.

    The residual's force and torque are each stored only if they reduce the held-out error. Notes
    for the user are added to `messages`.
    """
    with_rotor_speeds = _with_rotor_speeds(logs)
    if not with_rotor_speeds:
        return airframe, []
    vehicle, _, level_rad = airframe
    order = rotor_order(vehicle, LoggedLoads(with_rotor_speeds, vehicle, level_rad))
    if order:
        with_rotor_speeds = [
            log.with_samples(log.samples.with_rotors(order)) for log in with_rotor_speeds
        ]
        if order != sorted(order):
            messages.notes.append(f"The layout's rotors are numbers {order} in the logs.")
    held_out = list(
        _held_out(
            base, with_rotor_speeds if with_rotor_speeds[1:] else _parts(with_rotor_speeds[0])
        )
    )
    rejected = dict.fromkeys(
        _loads_not_improved(airframe, with_rotor_speeds), "it would not help on held-out flight"
    )
    if not order:
        rejected["torque_n_m"] = "no order of the logged rotors explains how the aircraft turns"
    messages.notes.extend(
        f"residual.{key} stays as it was: {why}." for key, why in rejected.items()
    )
    if len(rejected) == 2:
        return airframe, held_out
    residual, old = (
        fit_residual(vehicle, LoggedLoads(with_rotor_speeds, vehicle, level_rad)),
        base.residual,
    )
    sources = {
        key: fitted_to(len(with_rotor_speeds))
        for key in ("force_n", "torque_n_m")
        if key not in rejected
    }
    kept = {key: getattr(old, key, {}) for key in rejected}
    residual = residual.model_copy(
        update=kept | {"sources": (old.sources if old else {}) | sources}
    )
    return airframe._replace(vehicle=vehicle.model_copy(update={"residual": residual})), held_out


def pooled_rms(held_out: Sequence[HeldOutLoads], model: str, load: str) -> float:
    """Return the rms error of a `model` in one `load`, over all samples and axes (N or N m)."""
    return _rms([getattr(log, model) for log in held_out], load)


def _loads_not_improved(airframe: FittedAirframe, logs: Sequence[LoggedFlight]) -> Iterator[str]:
    """Yield the loads whose held-out error a residual does not reduce enough.

    Parts of logs are held out here, because a whole log might be the only fast one.
    """
    vehicle, _, level_rad = airframe
    parts, missed = [_parts(log) for log in logs], []
    for held in range(PARTS_PER_LOG):
        kept = [part for each in parts for part in each if part is not each[held]]
        loads = LoggedLoads([each[held] for each in parts], vehicle, level_rad)
        missed.append([loads.missed_by(it) for it in (vehicle, _hybrid(airframe, kept))])
    weight_n = GRAVITY_MPS2 * vehicle.airframe.mass_kg
    arm_m = max(math.hypot(mount.x_m, mount.y_m) for mount in vehicle.rotors.layout)
    for load, unit in ("force_n", weight_n), ("torque_n_m", weight_n * arm_m):
        before, after = (_rms(model, load) for model in zip(*missed, strict=True))
        if before - after < max(MIN_GAIN * before, MIN_GAIN_OF_WEIGHT * unit):
            yield load


def _hybrid(airframe: FittedAirframe, logs: Sequence[LoggedFlight]) -> Vehicle:
    vehicle, _, level_rad = airframe
    residual = fit_residual(vehicle, LoggedLoads(logs, vehicle, level_rad))
    return vehicle.model_copy(update={"residual": residual})


def _rms(missed: Sequence[Missed], load: str) -> float:
    return math.sqrt(np.mean(np.concatenate([getattr(part, load) for part in missed]) ** 2))


def _with_rotor_speeds(logs: Sequence[LoggedFlight]) -> list[LoggedFlight]:
    return [log for log in logs if log.rotor_count]


def _parts(log: LoggedFlight) -> list[LoggedFlight]:
    spans = np.array_split(np.flatnonzero(log.samples.trusted), PARTS_PER_LOG)
    return [
        replace(log.with_samples(log.samples.take(rows)), name=f"{log.name}, part {number}")
        for number, rows in enumerate(spans, 1)
    ]


def _held_out(base: Vehicle, logs: Sequence[LoggedFlight]) -> Iterator[HeldOutLoads]:
    bare = changed(base, {BODY_DRAG: 0.0, ROTOR_DRAG: 0.0}).model_copy(update={"residual": None})
    for kept, held in folds(logs):
        airframe = fit_airframe(base, kept)
        vehicle, hybrid, level_rad = airframe.vehicle, _hybrid(airframe, kept), airframe.level_rad
        for log in held:
            loads = LoggedLoads([log], vehicle, level_rad)
            yield HeldOutLoads(
                log.name, loads.samples.time_s, *map(loads.missed_by, (bare, vehicle, hybrid))
            )
