"""The `plan` service's answers."""

from typing import Any

from std_msgs.msg import Header

from mfrl_planner.errors import InfeasibleError, MfrlError
from mfrl_planner.nodes.conversions.to_messages import prediction_message, trajectory_message
from mfrl_planner.nodes.from_messages import request_from_typed_waypoints
from mfrl_planner.onboard.odometry import LatestOdometry
from mfrl_planner.onboard.plan_manager import PlanManager, Wind
from mfrl_planner.onboard.settings import PlannerSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.srv import PlanMission


def respond(
    request: Any,
    manager: PlanManager,
    settings: PlannerSettings,
    header: Header,
    wind_mps: Wind,
    charge: Charge | Unknown,
    sample: LatestOdometry,
) -> Any:
    """Plan and forecast a `PlanMission` request, and return the response. Raises `MfrlError`."""
    if request.soc and not request.has_soc:
        raise MfrlError(f"soc is {request.soc:g}, but has_soc is false")
    charge = Charge(request.soc) if request.has_soc else charge
    parsed = request_from_typed_waypoints(request.mission, settings)
    start = None if request.from_first_waypoint else sample
    answer = manager.answer(parsed, wind_mps, charge, start)
    planner = manager.planner
    forecast = charge if isinstance(charge, Unknown) else planner.forecast(answer.plan, charge)
    reserve_soc = planner.vehicle.battery.reserve_soc
    prediction = prediction_message(answer.plan, answer.id, forecast, reserve_soc, header, charge)
    trajectory = trajectory_message(answer, header)
    return PlanMission.Response(trajectory=trajectory, prediction=prediction)


def refusal(error: Exception | None) -> Any:
    """Return the `PlanMission` response that reports the error."""
    response = PlanMission.Response(error_code=PlanMission.Response.INTERNAL, error_msg=str(error))
    if isinstance(error, MfrlError):
        infeasible = isinstance(error, InfeasibleError)
        response.error_code = response.INFEASIBLE if infeasible else response.MALFORMED
    return response
