"""A whole plan of 14 waypoints"""

import numpy as np

from benchmarks.measure import SEED, duration, seconds, table, yardstick_s
from mfrl_planner import Mission, Planner, load_vehicle
from mfrl_planner.planning.methods.policy import Policy
from support.missions import box

MISSIONS = 300
CASES = {
    "`shaped`": ("reference", {}),
    "`shaped`, 5 m/s wind": ("reference", {"wind_mps": (4, 3)}),
    "`shaped`, 2 m/s cap": ("reference", {"speed_mps": 2}),
    "`shaped`, 5 m/s cap": ("reference", {"speed_mps": 5}),
    "`shaped`, yaw along the path": ("reference", {"yaw": "path"}),
    "`shaped`, `x500`": ("x500", {}),
    "`shaped`, `x500` under ArduPilot": (load_vehicle("x500").with_autopilot("ardupilot"), {}),
    "`shaped`, `racer`": ("racer", {}),
    "`shaped`, `m100`": ("m100", {}),
    "`shaped`, `crazyflie`": ("crazyflie", {}),
    "`policy`, unconstrained": ("reference", {"method": "policy", "unconstrained": True}),
    "`minsnap`, unconstrained": ("reference", {"method": "minsnap", "unconstrained": True}),
    "`policy`, in the corridor": ("reference", {"method": "policy"}),
}


class GuessOnly(Policy):
    """Starts the optimiser from the analytic guess, to show what the network buys."""

    def __init__(self):
        pass

    def shaped_start_s(self, segment):
        return segment.guess.durations_s


def timed(planner, options):
    """Each mission is planned once, so nothing of it is in any cache."""
    rng = np.random.default_rng(SEED)
    missions = [Mission(box(rng, 14)) for _ in range(MISSIONS + 20)]
    plans = []
    times_s = [seconds(lambda m=m: plans.append(planner.plan(m, **options))) for m in missions]
    return *np.percentile(times_s[20:], [50, 99]), plans


def run():
    rows = []
    for name, (vehicle, options) in CASES.items():
        median_s, p99_s, _ = timed(Planner(vehicle), options)
        rows.append(
            [
                name,
                duration(median_s),
                f"{median_s / yardstick_s():.1f}x",
                f"{p99_s / median_s:.1f}x",
            ]
        )
    table(["Plan", "Median", "Over SciPy's one solve", "p99 over median"], rows)

    rows = []
    for vehicle in ("reference", "x500"):
        for start in ("policy", "analytic guess"):
            planner = Planner(vehicle)
            if start != "policy":
                planner._policy = GuessOnly()
            median_s, _, plans = timed(planner, {})
            steps = np.mean([plan.iterations for plan in plans])
            energy_wh = np.mean([plan.forecast.energy_wh for plan in plans])
            rows.append(
                [f"`{vehicle}`", start, f"{steps:.1f}", duration(median_s), f"{energy_wh:.3f} Wh"]
            )
    table(["Vehicle", "`shaped` starts from", "Newton steps", "Median", "Energy"], rows)
