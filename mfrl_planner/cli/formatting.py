"""Quantities as the terminal and the reports write them."""

import math

from mfrl_planner.energy.forecast import Forecast


def fact_lines(facts: list[tuple[str, str]]) -> list[str]:
    """Format pairs of name and text as indented, aligned lines."""
    return [f"  {name:<10}{text}" for name, text in facts]


def charge_text(forecast: Forecast) -> str:
    """Describe the charge at the start and at the end, with its 90 % interval."""
    return (
        f"{100 * forecast.soc_start:.1f} % at the start, {100 * forecast.soc_end:.1f} % at the end "
        f"(90 % interval {interval_text(forecast)})"
    )


def interval_text(forecast: Forecast) -> str:
    """Format the 90 % interval of the final charge, rounded outward."""
    low, high = forecast.soc_end_interval
    return f"{math.floor(1000 * low) / 10} to {math.ceil(1000 * high) / 10} %"


def energy_text(energy_wh: float) -> str:
    """Format an energy in Wh."""
    return f"{energy_wh:,.2f} Wh" if energy_wh >= 1 else f"{energy_wh:.3g} Wh"


def energy_interval_text(forecast: Forecast) -> str:
    """Format the 90 % interval of the energy."""
    low_wh, high_wh = forecast.energy_wh_interval
    return f"{energy_text(low_wh).removesuffix(' Wh')} to {energy_text(high_wh)}"


def distance_text(distance_m: float) -> str:
    """Format a distance in m or km."""
    if distance_m >= 1000:
        return f"{distance_m / 1000:,.2f} km"
    return f"{distance_m:.{int(distance_m < 100)}f} m"


def duration_text(time_s: float) -> str:
    """Format a duration in seconds, or in minutes and seconds."""
    if time_s < 120:
        return f"{time_s:.1f} s"
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes} min {seconds} s"


def percent(soc: float) -> str:
    """Format a fraction as a percentage."""
    return f"{100 * soc:.1f} %"


def clock(time_s: float) -> str:
    """Format seconds as minutes:seconds."""
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02}"
