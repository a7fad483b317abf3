"""How a flight is going, in words for an operator."""

from mfrl_planner.executor.goals.goal import SUCCESS
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.states import Phase
from mfrl_planner.onboard.health import Health, HealthLevel, map_health


def flight_health(executor: MissionExecutor) -> Health:
    """The phase, and anything that is wrong with the flight."""
    phase, outlook, controller = executor.phase.name.lower(), executor.outlook, executor.controller
    values = {"fences": str(len(executor.area.geofence.fences))}
    values["ceiling_m"] = f"{executor.area.geofence.ceiling_m:g}"
    if home_m := executor.area.home_m:
        values["home_m"] = "{:.2f} {:.2f} {:.2f}".format(*home_m)
    if controller.follows_reference:
        values["tracking_error_m"] = f"{executor.inputs.tracking_error_m:.3g}"
    if expected_w := controller.battery.expected_power_w:
        values["expected_power_w"] = f"{expected_w:.4g}"
    if outlook and outlook.home:
        values["soc_needed_home"] = f"{outlook.home.soc_needed:.3g}"
    if controller.result is not SUCCESS:
        return Health(HealthLevel.WARN, f"{phase}: {controller.result.reason}", values)
    if executor.phase is Phase.DISCONNECTED:
        return Health(HealthLevel.ERROR, "disconnected in flight", values)
    if outlook and not outlook.home:
        return Health(HealthLevel.ERROR, f"{phase}, and no way home is known", values)
    if outlook and executor.phase is Phase.FLYING and not outlook.finish.enough_charge:
        return Health(HealthLevel.WARN, "flying, but the mission may not last", values)
    if controller.trajectories.wind_refused and executor.phase is Phase.FLYING:
        return Health(HealthLevel.WARN, "flying a plan that was made for another wind", values)
    return Health(HealthLevel.OK, phase, values)


def avoidance_health(executor: MissionExecutor) -> Health:
    """Whether the map can be flown on, and whether the aircraft is waiting for a way through."""
    mapping, avoidance = executor.controller.mapping, executor.avoidance
    assert mapping and avoidance
    waiting = f"waiting: {avoidance.reason}" if avoidance.is_waiting and avoidance.reason else ""
    return map_health(mapping.fault, waiting or mapping.warning, len(mapping.world.sensed_m))


def autopilot_health(executor: MissionExecutor) -> Health:
    """The autopilot's own state, if a bridge reports it."""
    if (status := executor.inputs.status) is None:
        return Health(HealthLevel.OK, "plain topics; no autopilot_status")
    if not status.connected:
        return Health(HealthLevel.ERROR, "the autopilot is silent")
    values = {"firmware": status.firmware, "mode": status.mode.value, "message": status.message}
    if executor.queue.configuration_error:
        return Health(HealthLevel.ERROR, executor.queue.configuration_error, values)
    if not status.ready or status.configuration_id != executor.queue.configuration_id:
        return Health(HealthLevel.WARN, "reading the parameters and fences", values)
    armed = "armed" if status.armed else "disarmed"
    landed = "landed" if status.landed else "airborne"
    level = HealthLevel.WARN if status.failsafe else HealthLevel.OK
    return Health(level, f"ready, {armed}, {landed}", values)
