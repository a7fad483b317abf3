"""A whole vehicle from its specification, by rules that hold roughly for any multirotor."""

import math
from typing import Any

from mfrl_planner.battery.circuit import pack_of, source_at
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.endurance import endurance_s, stored_wh
from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import FORMAT_VERSION, Vehicle
from mfrl_planner.vehicle.loading import load_vehicle
from mfrl_planner.vehicle.measured_cell import measured_cell
from mfrl_planner.vehicle.physics import GRAVITY_MPS2
from mfrl_planner.vehicle.specification import Specification

AIR_KG_PER_M3 = 1.225
THRUST_COEFFICIENT = 0.013  # thrust / (density x disc area x tip speed^2)
FIGURE_OF_MERIT = 0.6
INDUCED_SHARE = 0.7
POSSIBLE_EFFICIENCIES = (0.05, 0.8)
MAX_PACK_WH_PER_KG = 350.0
OWNER = "given by the owner"
LI_ION_V = (2.9, 3.15, 3.3, 3.45, 3.55, 3.64, 3.73, 3.82, 3.92, 4.02, 4.08, 4.2)

Sourced = dict[str, tuple[Any, str]]  # by key, a value and where it comes from


def estimate_vehicle(given: Specification) -> Vehicle:
    """Estimate a whole vehicle from the few numbers that its owner knows.

    Args:
        given: The aircraft's specification.

    Returns:
        A vehicle whose `sources` give the rule behind each estimate.

    Raises:
        VehicleError: The pack, the mass and the hover time or current contradict each other.
    """
    battery = Battery.model_validate(_section(_battery(given)))
    _check_pack_mass(given, battery)
    return Vehicle.model_validate(
        {
            "format_version": FORMAT_VERSION,
            "name": given.name,
            "summary": (
                f"{given.mass_kg:g} kg on {given.rotors} rotors. "
                "Estimated from its specification, not fitted to flights."
            ),
            "airframe": _section(_airframe(given)),
            "rotors": _section(_rotors(given)),
            "power": _section(_power(given, battery)),
            "battery": battery,
            "limits": _section(_limits(given)),
        }
    )


def _section(keys: Sourced) -> dict[str, Any]:
    values = {key: value for key, (value, _) in keys.items()}
    return values | {"sources": {key: source for key, (_, source) in keys.items()}}


def _estimate(value: Any, rule: str) -> tuple[Any, str]:
    return _rounded(value), f"estimate, {rule}"


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _arm_m(given: Specification) -> float:
    return 1.25 * given.propeller_m / 2 / math.sin(math.pi / given.rotors)


def _disc_m2(given: Specification) -> float:
    return math.pi * given.propeller_m**2 / 4


def _hover_thrust_n(given: Specification) -> float:
    """Return one rotor's thrust in hover."""
    return given.mass_kg * GRAVITY_MPS2 / given.rotors


def _tip_mps(given: Specification) -> float:
    """The blade tips' speed in hover."""
    disc_loading_pa = _hover_thrust_n(given) / _disc_m2(given)
    return math.sqrt(disc_loading_pa / (THRUST_COEFFICIENT * AIR_KG_PER_M3))


def _airframe(given: Specification) -> Sourced:
    ring_kg_m2 = given.mass_kg * _arm_m(given) ** 2
    return {
        "mass_kg": (given.mass_kg, OWNER),
        "inertia_kg_m2": _estimate(
            [share * ring_kg_m2 for share in (0.2, 0.2, 0.36)],
            "the usual shares of mass x arm squared",
        ),
        "body_drag_n_s2_per_m2": _estimate(
            0.01 * given.mass_kg ** (2 / 3), "a frontal area that grows as mass to the power 2/3"
        ),
    }


def _rotors(given: Specification) -> Sourced:
    radius_m, arm_m, tip_mps = given.propeller_m / 2, _arm_m(given), _tip_mps(given)
    hover_n, hover_rad_per_s = _hover_thrust_n(given), tip_mps / radius_m
    thrust = hover_n / hover_rad_per_s**2
    angles = [math.tau * (rotor + 0.5) / given.rotors for rotor in range(given.rotors)]
    layout = [
        {
            "x_m": round(arm_m * math.cos(angle), 6),
            "y_m": round(arm_m * math.sin(angle), 6),
            "spin": "ccw" if rotor % 2 else "cw",
        }
        for rotor, angle in enumerate(angles)
    ]
    lag_s, lag_rule = 0.03 + 0.3 * radius_m, "larger propellers answer more slowly"
    return {
        "layout": _estimate(layout, "a ring with a quarter of a diameter between the discs"),
        "radius_m": (radius_m, OWNER),
        "thrust_n_s2_per_rad2": _estimate(thrust, f"a thrust coefficient of {THRUST_COEFFICIENT}"),
        "torque_n_m_s2_per_rad2": _estimate(
            thrust * radius_m * math.sqrt(THRUST_COEFFICIENT / 2) / FIGURE_OF_MERIT,
            f"a figure of merit of {FIGURE_OF_MERIT}",
        ),
        "drag_n_s2_per_rad_m": _estimate(
            1.1 * hover_n / tip_mps / hover_rad_per_s, "a drag of 1.1 x thrust x advance ratio"
        ),
        "max_speed_rad_per_s": _estimate(
            hover_rad_per_s * math.sqrt(given.thrust_to_weight),
            f"a thrust of {given.thrust_to_weight:g} times the weight, on a nearly empty pack",
        ),
        "spin_up_s": _estimate(lag_s, lag_rule),
        "spin_down_s": _estimate(1.5 * lag_s, lag_rule),
    }


def _power(given: Specification, battery: Battery) -> Sourced:
    ideal_eta = 1 / math.sqrt(2 * AIR_KG_PER_M3 * _disc_m2(given))
    ideal_w = ideal_eta * given.rotors * _hover_thrust_n(given) ** 1.5
    avionics_w = 8 * given.mass_kg ** (2 / 3)
    # Small blades work at low Reynolds numbers, and small motors lose more.
    efficiency, basis = 0.62 * given.propeller_m / (given.propeller_m + 0.1), "usual for this size"
    spread = _estimate(0.2, "for a model that no flight of this aircraft has checked")
    if measured := _measured_hover(given, battery):
        hover_w, what = measured
        avionics_w = min(avionics_w, 0.2 * hover_w)
        efficiency, basis = ideal_w / (hover_w - avionics_w), f"to match {what}"
        least, most = POSSIBLE_EFFICIENCIES
        if not least <= efficiency <= most:
            raise VehicleError(
                f"{what} means {hover_w:.4g} W, but this mass on these propellers takes from "
                f"{ideal_w / most + avionics_w:.4g} to {ideal_w / least:.4g} W; check the units"
            )
        spread = _estimate(0.15, "with the hover known, but not forward flight")
    profile_w = (1 - INDUCED_SHARE) * ideal_w / efficiency
    return {
        "eta_w_per_n1_5": _estimate(
            ideal_eta / efficiency,
            f"momentum theory at {100 * efficiency:.0f} % efficiency from pack to air, {basis}",
        ),
        "induced_share": _estimate(INDUCED_SHARE, "usual for small propellers"),
        "climb_factor": _estimate(1.0, "momentum theory"),
        "profile_w_s2_per_m2_n0_5": _estimate(
            4.65 * profile_w / _tip_mps(given) ** 2 / math.sqrt(given.mass_kg * GRAVITY_MPS2),
            "profile power growing as 1 + 4.65 x advance ratio squared",
        ),
        "axial_w_s2_per_m2_n0_5": _estimate(0.0, "momentum theory; only flights can show more"),
        "avionics_w": _estimate(avionics_w, "larger aircraft carry more electronics"),
        "air_density_kg_per_m3": _estimate(AIR_KG_PER_M3, "the standard atmosphere at sea level"),
        "relative_std": spread,
    }


def _measured_hover(given: Specification, battery: Battery) -> tuple[float, str] | None:
    """Return the hover power in W and words for its origin, or None if none was given."""
    pack = pack_of(battery)
    if given.hover_a is not None:
        open_v, resistance_ohm = source_at(pack, 0.5)
        settled_ohm = resistance_ohm + pack.rc_resistance_ohm + pack.slow_resistance_ohm
        loaded_v = open_v - settled_ohm * given.hover_a
        if loaded_v <= battery.cells * battery.cell_cutoff_v:
            raise VehicleError(
                f"a hover current of {given.hover_a:g} A is more than "
                f"a pack of {given.capacity_ah:g} Ah can keep up"
            )
        return loaded_v * given.hover_a, f"a hover current of {given.hover_a:g} A"
    if given.hover_s is None:
        return None
    low_w, high_w = 0.0, pack.open_circuit_v[-1] * pack.capacity_as / given.hover_s
    for _ in range(20):
        power_w = (low_w + high_w) / 2
        lasts = endurance_s(battery, power_w, given.hover_end_soc) > given.hover_s
        low_w, high_w = (power_w, high_w) if lasts else (low_w, power_w)
    left = f"{100 * given.hover_end_soc:g} % of the charge left"
    return power_w, f"a hover of {given.hover_s / 60:g} min with {left}"


def _battery(given: Specification) -> Sourced:
    typical = _typical_battery(given)
    return typical | measured_cell(given.capacity_ah) if given.chemistry == "graphene" else typical


def _typical_battery(given: Specification) -> Sourced:
    usual, is_lipo = load_vehicle("x500").battery, given.chemistry != "li-ion"
    typical = f"typical of {'LiPo' if is_lipo else 'Li-ion'} cells"
    scale = (1 if is_lipo else 3.5) * usual.capacity_ah / given.capacity_ah
    scaled = f"{typical} of this capacity"
    shared = ("soc_points", "temperature_points_c", "resistance_factor", "rc_time_constant_s")
    slow = ("cell_slow_resistance_ohm", "slow_time_constant_s")
    return {
        "cells": (given.cells, OWNER),
        "capacity_ah": (given.capacity_ah, OWNER),
        "capacity_relative_std": _estimate(0.05, "for a pack in good health"),
        **{key: _estimate(getattr(usual, key), typical) for key in shared},
        "cell_open_circuit_v": _estimate(
            usual.cell_open_circuit_v if is_lipo else LI_ION_V, typical
        ),
        "cell_resistance_ohm": _estimate([scale * r for r in usual.cell_resistance_ohm], scaled),
        "cell_rc_resistance_ohm": _estimate(scale * usual.cell_rc_resistance_ohm, scaled),
        **{key: _estimate(getattr(usual, key), "no slow branch") for key in slow},
        "temperature_c": _estimate(usual.temperature_c, "a mild day"),
        "cell_cutoff_v": _estimate(usual.cell_cutoff_v if is_lipo else 2.8, typical),
        "reserve_soc": _estimate(usual.reserve_soc, "common practice"),
    }


def _check_pack_mass(given: Specification, battery: Battery) -> None:
    """Catches a mass without the pack, and many a wrong unit."""
    pack_wh = stored_wh(battery)
    if pack_wh > MAX_PACK_WH_PER_KG * given.mass_kg:
        raise VehicleError(
            f"a pack of {pack_wh:.4g} Wh weighs over {pack_wh / MAX_PACK_WH_PER_KG:.3g} kg, "
            f"but the mass, which includes the pack, is {given.mass_kg:g} kg"
        )


def _limits(given: Specification) -> Sourced:
    # By Froude's law, a larger aircraft flies faster and turns more slowly.
    scale = math.sqrt(_arm_m(given) / 0.25)
    slower, calmer = min(scale, 1.0), max(scale, 1.0)
    from_px4 = {
        "speed_m_per_s": 12 * min(given.mass_kg / 0.25, 1.0) ** (1 / 3),
        "climb_m_per_s": 3 * slower,
        "descent_m_per_s": 1.5 * slower,
        "body_rate_deg_per_s": 220 / calmer**2,
        "yaw_rate_deg_per_s": 60 / calmer,
    }
    rule = "PX4's default or less, to suit the size; set it to your autopilot's"
    return {
        **{key: _estimate(round(limit, 1), rule) for key, limit in from_px4.items()},
        "tilt_deg": _estimate(35, "a little under PX4's default; set it to your autopilot's"),
        "corridor_m": _estimate(2.0, "room for an autopilot that flies on GNSS"),
        "return_height_m": _estimate(30, "set it to your autopilot's"),
    }
