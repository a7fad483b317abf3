"""The user's file as its autopilot flies it alone, which is how most pilots will fly it."""

from mfrl_planner.cli.answer import Answer
from mfrl_planner.cli.summary import shortfall_text
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.autopilot import AutopilotFlight, fly_as_autopilot, without_caps
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle


def own_flight(plan: Plan, vehicle: Vehicle) -> AutopilotFlight | None:
    try:
        return fly_as_autopilot(vehicle, plan.mission, without_caps(plan.options))
    except InfeasibleError:  # an unconstrained plan can beat a wind that the tilt limit cannot
        return None


def own_speed_text(as_filed: AutopilotFlight) -> str:
    """The aircraft may not reach what the file asks for."""
    return f"up to {min(as_filed.speeds_mps.max(), as_filed.step_speeds_mps.max()):.3g} m/s"


def with_own_shortfall(said: Answer, plan: Plan, vehicle: Vehicle) -> Answer:
    """A good verdict must not head the summary of a file that will not finish as it stands."""
    as_filed = own_flight(plan, vehicle) if plan.forecast.enough_charge else None
    if as_filed is None or as_filed.forecast.enough_charge:
        return said
    warning = (
        f"NOT ENOUGH CHARGE for {as_filed.firmware} to fly the original file at its own speed "
        f"({own_speed_text(as_filed)}): {shortfall_text(as_filed.forecast, plan.mission)}.\n"
        "The plan needs a computer on board; --export writes the file with its best speeds."
    )
    return said._replace(text=f"{warning}\n\n{said.text}")
