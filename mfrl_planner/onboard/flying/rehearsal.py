"""A short flight on paper, so that nothing is compiled or imported in a real one."""

from mfrl_planner.errors import MfrlError
from mfrl_planner.mission import Mission, PolygonFence
from mfrl_planner.onboard.flying.errand import INLINE
from mfrl_planner.onboard.flying.pilot import Pilot
from mfrl_planner.onboard.gauge import Charge
from mfrl_planner.onboard.keeper import Order
from mfrl_planner.onboard.odometry import Fix
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.planning.planner import Planner

STEP_S, STEPS = 0.25, 12


def rehearse(planner: Planner, settings: FlightSettings) -> None:
    """Raises if these settings let no flight begin."""
    planner.warm_up(settings.method)
    pilot = Pilot(planner, settings, INLINE)
    fence = PolygonFence([(-9.0, -9.0), (9.0, -9.0), (0.0, 9.0)], inclusion=True)
    mission = Mission([(0.0, 0.0, 1.0), (1.0, 0.0, 1.0)], fences=[fence])
    pilot.step(0.0, Fix(0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0), Charge(1.0))
    goal = pilot.fly(Order(mission, settings.plan_options()))
    x = y = z = 0.0
    for step in range(STEPS):
        fix = Fix(step * STEP_S, (x, y, z), (0.0, 0.0, 0.0), 0.0)
        setpoint = pilot.step(fix.time_s, fix, Charge(1.0, power_w=pilot.lookout.expected_power_w))
        if setpoint is None:
            raise MfrlError(f"a flight of 2 m fails: {goal.ending and goal.ending.reason}")
        x, y, z, _ = setpoint.derivatives()[0].tolist()
        pilot.set_wind((0.1 * step, 0.0))
