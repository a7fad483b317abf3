"""Getting a planner ready to fly, so that nothing is compiled or imported in flight."""

from mfrl_planner.autopilot.interface import AutopilotConfiguration
from mfrl_planner.autopilot.parameter_list import ParameterEntry, ParameterList, autopilot_section
from mfrl_planner.errors import MfrlError
from mfrl_planner.executor.goals.goal import FlightRequest
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.trajectories.async_plan import INLINE
from mfrl_planner.mission import Mission, PolygonFence
from mfrl_planner.onboard.mapping.warm_up import warm_up_map
from mfrl_planner.onboard.odometry import OdometrySample
from mfrl_planner.onboard.settings import FlightSettings, MapSettings
from mfrl_planner.onboard.soc_monitor import Charge
from mfrl_planner.planning.planner import Planner

STEP_S, STEPS = 0.25, 12
_STILL = (0.0, 0.0, 0.0)


def configured_planner(
    planner: Planner, settings: FlightSettings, configuration: AutopilotConfiguration
) -> Planner:
    """Return a warmed-up planner for the autopilot's actual parameters. Raises `MfrlError`."""
    entries = [ParameterEntry(*pair) for pair in configuration.parameters.items()]
    section = autopilot_section(ParameterList(entries), "the autopilot")
    declared = planner.vehicle.autopilot
    if declared:
        section = section.model_copy(update={"position_error_m": declared.position_error_m})
    if section == declared:
        return planner
    planner = Planner(planner.vehicle.with_autopilot(section), settings.models or None)
    warm_up(planner, settings)
    return planner


def warm_up(planner: Planner, settings: FlightSettings) -> None:
    """Run a 2 m flight with no vehicle. Raises `MfrlError` if the settings allow no flight."""
    planner.warm_up(settings.method)
    if settings.uses_map:
        warm_up_map(planner, settings)
    blind = {name: field.default for name, field in MapSettings.model_fields.items()}
    settings = settings.model_copy(update=blind | {"ceiling_m": 9.0})
    executor = MissionExecutor(planner, settings, INLINE)
    fence = PolygonFence([(-9.0, -9.0), (9.0, -9.0), (0.0, 9.0)], inclusion=True)
    mission = Mission([(0.0, 0.0, 1.0), (1.0, 0.0, 1.0)], fences=[fence])
    executor.step(0.0, OdometrySample(0.0, _STILL, _STILL, 0.0), Charge(1.0))
    goal = executor.fly(FlightRequest(mission, settings.plan_options()))
    x = y = z = 0.0
    for step in range(STEPS):
        sample = OdometrySample(step * STEP_S, (x, y, z), _STILL, 0.0)
        charge = Charge(1.0, power_w=executor.controller.battery.expected_power_w)
        if (setpoint := executor.step(sample.time_s, sample, charge)) is None:
            raise MfrlError(f"a flight of 2 m fails: {goal.result and goal.result.reason}")
        x, y, z, _ = setpoint.derivatives()[0].tolist()
        executor.set_wind((0.1 * step, 0.0))
