"""How each part of a node is doing, in words for an operator."""

from dataclasses import dataclass, field
from enum import IntEnum

from mfrl_planner.battery.description import Battery
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.onboard.odometry import LatestOdometry
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.plan import Plan

WEAK_CAPACITY = 0.85  # of the declared one


class HealthLevel(IntEnum):
    """Numbered as in diagnostic_msgs."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Health:
    """The state of one part of a node: a level, a sentence, and named values as text."""

    level: HealthLevel
    summary: str
    values: dict[str, str] = field(default_factory=dict)


def battery_health(charge: Charge | Unknown, battery: Battery) -> Health:
    """Return an error for an unknown charge, and a warning for a low, weak or unchecked pack."""
    if isinstance(charge, Unknown):
        return Health(HealthLevel.ERROR, f"the charge is unknown: {charge.reason}")
    capacity_ah = charge.pack.capacity_as / 3600 if charge.pack else battery.capacity_ah
    numbers = {
        "soc": charge.soc,
        "soc_std": charge.soc_std,
        "capacity_ah": capacity_ah,
        "resistance_ohm": charge.pack.resistance_ohm[-1] if charge.pack else None,
        "power_w": charge.power_w,
    }
    values = {name: f"{value:.4g}" for name, value in numbers.items() if value is not None}
    if charge.soc <= battery.reserve_soc:
        return Health(HealthLevel.WARN, "the charge is within the reserve", values)
    if capacity_ah < WEAK_CAPACITY * battery.capacity_ah:
        return Health(HealthLevel.WARN, "the pack is weaker than the vehicle file says", values)
    if charge.voltage_v is None:
        return Health(HealthLevel.WARN, "no voltage confirms the reported percentage", values)
    return Health(HealthLevel.OK, f"{100 * charge.soc:.0f} % charged", values)


def odometry_health(sample: LatestOdometry) -> Health:
    """Return an error for faulty odometry, and a warning if there is no fresh sample."""
    if sample is None:
        return Health(HealthLevel.WARN, "no fresh odometry")
    if isinstance(sample, Unknown):
        return Health(HealthLevel.ERROR, sample.reason)
    return Health(
        HealthLevel.OK, "fresh", {"position_m": "{:.2f} {:.2f} {:.2f}".format(*sample.position_m)}
    )


def map_health(fault: str | None, warning: str, sensed_voxels: int) -> Health:
    """Return an error for a map that cannot be used, and otherwise any warning."""
    level = HealthLevel.ERROR if fault else HealthLevel.WARN if warning else HealthLevel.OK
    return Health(level, fault or warning or "ready", {"sensed_voxels": str(sensed_voxels)})


def forecast_health(plan: Plan, forecast: Forecast | Unknown) -> Health:
    """Return an error if the charge does not last for the plan, and a warning if it is unknown."""
    if isinstance(forecast, Unknown):
        return Health(HealthLevel.WARN, f"the charge is unknown: {forecast.reason}")
    if forecast.enough_charge:
        return Health(HealthLevel.OK, f"{100 * forecast.soc_end:.0f} % left at the end")
    waypoint = plan.mission.describe(forecast.shortfall_waypoint or 0)
    return Health(
        HealthLevel.ERROR,
        f"not enough charge: the {forecast.shortfall} limit is reached by {waypoint}",
    )
