"""Every saving that `mfrl plan` states. Each is between two flights that differ in one thing."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, IDEAL_TEXT, autopilots_of
from mfrl_planner.cli.flights import ForecastFlight, commanded_speeds_mps
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mission import MIN_SPEED_MPS
from mfrl_planner.planning.autopilot import AutopilotFlight, fly_as_autopilot
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle


def export_saving(export: ForecastFlight, own: ForecastFlight, options: Options) -> str:
    """Compare an export with its original, if only their speeds differ and both keep `--speed`."""
    new, old = export.source, own.source
    assert isinstance(new, AutopilotFlight) and isinstance(old, AutopilotFlight)
    new_m, old_m = export.mission.positions_m, own.mission.positions_m
    is_same_route = new_m.shape == old_m.shape and np.allclose(new_m, old_m, rtol=0, atol=0.1)
    if new.firmware != old.firmware or not is_same_route:
        return "none is stated, since the original has another autopilot or route"
    if options.speed_mps and old.speeds_mps.max() > options.speed_mps:
        return "none is stated, since the original is faster than --speed allows"
    change = _change_text(new.forecast.energy_wh, old.forecast.energy_wh)
    return f"{change} than {old.firmware}'s flight of the original; only the speeds differ"


def plan_saving(vehicle: Vehicle, plan: Plan) -> str | None:
    """Compare a plan with mission mode at the same speed, or return None if they are unlike.

    Both keep the same caps and use the uncorrected power. The two take off and land differently,
    so only the legs in the air count, without a return to launch, which keeps its own speed.
    """
    if plan.autopilot == IDEAL_TEXT:
        return None
    velocities_mps = plan.trajectory.sample(plan.power.steps_s.cumsum(), 1)
    top_mps = max(float(np.hypot(*velocities_mps[:, :2].T).max()), MIN_SPEED_MPS)
    speeds_mps = np.minimum(commanded_speeds_mps(plan.mission), top_mps)
    try:
        flight = fly_as_autopilot(vehicle, plan.mission, plan.options, speeds_mps)
    except InfeasibleError:
        return None
    if flight.firmware not in [FIRMWARE_NAMES[each.firmware] for each in autopilots_of(vehicle)]:
        return None  # the file's format chose another firmware than the plan was made for
    in_air = ~plan.mission.on_ground
    alike = in_air[:-1] & in_air[1:]
    if orders := plan.mission.orders:
        alike &= orders.commands[1:] != MavCommand.RETURN_TO_LAUNCH
    plan_j, own_j = (float(_leg_energies_j(each)[alike].sum()) for each in (plan, flight))
    if not own_j:
        return None
    return (
        f"the plan takes {_change_text(plan_j, own_j)} than {flight.firmware}'s mission mode at "
        f"the same top speed, {top_mps:.3g} m/s. That counts the {alike.sum():,} of {len(alike):,} "
        "legs that both fly in the air with the same speed limit."
    )


def minsnap_saving(plan: Plan, baseline: Plan) -> str | None:
    """Compare a plan with unconstrained MinSnap, or return None if it keeps more limits."""
    is_alike = plan.options.unconstrained and not plan.mission.fences
    if not is_alike or plan.forecast.forecast_model != baseline.forecast.forecast_model:
        return None
    change = _change_text(plan.forecast.energy_wh, baseline.forecast.energy_wh)
    return f"the plan takes {change} than MinSnap. Both are unconstrained."


def _leg_energies_j(flight: Plan | AutopilotFlight) -> Floats:
    steps_s, power_w = flight.power
    times_s, spent_j = np.append(0, steps_s.cumsum()), np.append(0, (steps_s * power_w).cumsum())
    return np.diff(np.interp(flight.waypoint_times_s, times_s, spent_j))


def _change_text(energy: float, baseline: float) -> str:
    saving = 100 * (1 - energy / baseline)
    return f"{abs(saving):.1f} % {'less' if saving >= 0 else 'more'} energy"
