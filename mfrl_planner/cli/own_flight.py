"""The user's file as its autopilot flies it alone, which is how most pilots will fly it."""

from dataclasses import asdict
from typing import Any

from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.summary import shortfall_text
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.autopilot import AutopilotFlight, fly_as_autopilot, without_caps
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle

CANNOT_FLY_ALONE = "Within the vehicle's limits, the autopilot alone cannot fly it in this wind."


def own_flight(plan: Plan, vehicle: Vehicle) -> AutopilotFlight | None:
    """Forecast the plan's mission as the autopilot flies it, or return None if it cannot."""
    try:
        return fly_as_autopilot(vehicle, plan.mission, without_caps(plan.options))
    except InfeasibleError:  # an unconstrained plan can beat a wind that the tilt limit cannot
        return None


def own_speed_text(original: AutopilotFlight) -> str:
    """Describe the flight's top speed, which may be lower than the file commands."""
    return f"up to {min(original.speeds_mps.max(), original.step_speeds_mps.max()):.3g} m/s"


def flight_record(flight: AutopilotFlight) -> dict[str, Any]:
    """Return the flight's JSON object."""
    return {
        "duration_s": flight.duration_s,
        **asdict(flight.forecast),
        "waypoint_times": flight.waypoint_times_s.tolist(),
    }


def with_own_flight(output: PlanOutput, plan: Plan, vehicle: Vehicle, onboard: bool) -> PlanOutput:
    """Add the autopilot's own flight to a plan's output.

    If the plan has enough charge and the original file does not, a warning goes first, unless
    `onboard` says that a companion computer will fly the plan.
    """
    original = own_flight(plan, vehicle)
    record = {"own_flight": original and flight_record(original)}
    output = output.followed_by(PlanOutput(record, ""))
    if onboard or not plan.forecast.enough_charge or (original and original.forecast.enough_charge):
        return output
    if original is None:
        return output._replace(text=f"{CANNOT_FLY_ALONE}\n\n{output.text}")
    warning = (
        f"NOT ENOUGH CHARGE for {original.firmware} to fly the original file at its own speed "
        f"({own_speed_text(original)}): {shortfall_text(original.forecast, plan.mission)}.\n"
        "The plan needs a computer on board; --export writes the file with its best speeds."
    )
    return output._replace(text=f"{warning}\n\n{output.text}")
