"""A vehicle and its performance, in words and as JSON."""

import math
from dataclasses import asdict
from typing import Any

from mfrl_planner.autopilot.parameters import autopilot_text
from mfrl_planner.battery.endurance import stored_wh
from mfrl_planner.cli.formatting import fact_lines
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.performance import SteadyFlight, performance
from mfrl_planner.vehicle import Vehicle

_TITLES = {
    "hover": "Hover",
    "endurance": "Endurance",
    "range": "Range",
    "range_into_wind": "Range into the wind",
    "range_across_wind": "Range across the wind",
    "range_with_wind": "Range with the wind",
}
_ENDS = ("to_empty", "to_reserve", "assured")
_ROW = "  {:<22}{:>11}{:>9}{:>12}{:>12}{:>15}"


def vehicle_record(vehicle: Vehicle, options: Options) -> dict[str, Any]:
    """Return a vehicle's endurance and range in the given payload and wind, for `--json`."""
    record: dict[str, Any] = {"vehicle": vehicle.name, "reserve_soc": vehicle.battery.reserve_soc}
    for name, flight in performance(vehicle, options.payload_kg, options.wind_mps).items():
        record[name] = asdict(flight)
        if name.startswith("range"):
            record[name] |= {f"{end}_m": _distance_m(flight, end) for end in _ENDS}
    return record


def vehicle_summary(vehicle: Vehicle, options: Options) -> str:
    """Return a vehicle's facts, endurance and range in the given payload and wind, as text."""
    flights = performance(vehicle, options.payload_kg, options.wind_mps)
    wind_mps = math.hypot(*options.wind_mps)
    load = f"{options.payload_kg:g} kg of payload" if options.payload_kg else "no payload"
    air = f"a wind of {wind_mps:.3g} m/s" if wind_mps else "still air"
    reserve = f"{100 * vehicle.battery.reserve_soc:g} %"
    lines = [
        f"{vehicle.name}: {vehicle.summary}".removesuffix(": "),
        *fact_lines(_facts(vehicle)),
        "",
        f"Level flight from a full pack, with {load}, in {air}:",
        _ROW.format("", "Best speed", "Power", "To empty", "To reserve", "Usable (90 %)"),
        *(_row(name, flight) for name, flight in flights.items()),
        "",
        "To empty keeps no reserve, like a maker's figure. "
        f"To reserve lands with {reserve} of the charge.",
        "Usable is the low end of that figure's 90 % interval, which `mfrl plan` uses.",
        "Ranges are one way, with no take-off or landing.",
    ]
    if wind_mps:
        lines.append("The speed for endurance is through the air; the others are over the ground.")
    if any(flight.at_speed_limit for flight in flights.values()):
        lines.append("* The vehicle's speed limit.")
    return "\n".join(lines)


def _facts(vehicle: Vehicle) -> list[tuple[str, str]]:
    battery, limits, count = vehicle.battery, vehicle.limits, len(vehicle.rotors.layout)
    speeds = {
        "along": limits.speed_m_per_s,
        "up": limits.climb_m_per_s,
        "down": limits.descent_m_per_s,
    }
    kept = [f"{speed_mps:g} m/s {way}" for way, speed_mps in speeds.items() if speed_mps]
    kept += [f"{limits.tilt_deg:g} degrees of tilt", f"a corridor of {limits.corridor_m:g} m"]
    return [
        ("Mass", f"{vehicle.airframe.mass_kg:g} kg"),
        ("Rotors", f"{count}, each {2000 * vehicle.rotors.radius_m:.0f} mm across"),
        ("Pack", f"{battery.cells}S, {battery.capacity_ah:g} Ah, {stored_wh(battery):.4g} Wh"),
        ("Limits", ", ".join(kept)),
        ("Autopilot", autopilot_text(vehicle)),
        ("Power", f"known to {100 * vehicle.power.relative_std:.3g} % (one standard deviation)"),
    ]


def _distance_m(flight: SteadyFlight, end: str) -> float:
    return flight.speed_mps * float(getattr(flight, f"{end}_s"))


def _row(name: str, flight: SteadyFlight) -> str:
    if name.startswith("range"):
        reach = [f"{_distance_m(flight, end) / 1000:.1f} km" for end in _ENDS]
    else:
        reach = [f"{getattr(flight, f'{end}_s') / 60:.1f} min" for end in _ENDS]
    mark = "*" if flight.at_speed_limit else ""
    speed = "" if name == "hover" else f"{mark}{flight.speed_mps:.1f} m/s"
    power = f"{flight.power_w:,.{int(flight.power_w < 100)}f} W"
    return _ROW.format(_TITLES[name], speed, power, *reach)
