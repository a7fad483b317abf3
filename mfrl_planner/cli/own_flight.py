"""The user's file as its autopilot flies it alone, which is how most pilots will fly it."""

from dataclasses import asdict
from typing import Any

from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.summary import shortfall_text
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.mission_mode import AutopilotFlight, fly_as_autopilot, without_caps
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle

CANNOT_FLY_ALONE = "Within the vehicle's limits, the autopilot alone cannot fly it in this wind."


def own_flight(plan: Plan, vehicle: Vehicle) -> AutopilotFlight | None:
    try:
        return fly_as_autopilot(vehicle, plan.mission, without_caps(plan.options))
    except InfeasibleError:  # an unconstrained plan can beat a wind that the tilt limit cannot
        return None


def own_speed_text(as_filed: AutopilotFlight) -> str:
    """The aircraft may not reach what the file asks for."""
    return f"up to {min(as_filed.speeds_mps.max(), as_filed.step_speeds_mps.max()):.3g} m/s"


def flight_record(flight: AutopilotFlight) -> dict[str, Any]:
    return {
        "duration_s": flight.duration_s,
        **asdict(flight.forecast),
        "waypoint_times": flight.waypoint_times_s.tolist(),
    }


def with_own_flight(said: PlanOutput, plan: Plan, vehicle: Vehicle, onboard: bool) -> PlanOutput:
    """A good verdict must not head the summary of a file that will not finish as it stands."""
    as_filed = own_flight(plan, vehicle)
    said = said.followed_by(PlanOutput({"own_flight": as_filed and flight_record(as_filed)}, ""))
    if onboard or not plan.forecast.enough_charge or (as_filed and as_filed.forecast.enough_charge):
        return said
    if as_filed is None:
        return said._replace(text=f"{CANNOT_FLY_ALONE}\n\n{said.text}")
    warning = (
        f"NOT ENOUGH CHARGE for {as_filed.firmware} to fly the original file at its own speed "
        f"({own_speed_text(as_filed)}): {shortfall_text(as_filed.forecast, plan.mission)}.\n"
        "The plan needs a computer on board; --export writes the file with its best speeds."
    )
    return said._replace(text=f"{warning}\n\n{said.text}")
