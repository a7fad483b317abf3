"""Min-snap at fixed times"""

from functools import partial

import minsnap_trajectories
import numpy as np
from rotorpy.trajectories.minsnap import MinSnap

from benchmarks.measure import duration, fixed_time_problem, median_seconds, scipy_solve, table
from mfrl_planner.trajectory.min_snap import min_snap


def minsnap_trajectories_solve(points, durations_s):
    rest = dict.fromkeys(("velocity", "acceleration", "jerk"), np.zeros(3))
    waypoints = [
        minsnap_trajectories.Waypoint(time_s, point, **(rest if i in (0, len(durations_s)) else {}))
        for i, (time_s, point) in enumerate(
            zip(np.append(0, durations_s.cumsum()), points, strict=True)
        )
    ]
    return partial(
        minsnap_trajectories.generate_trajectory,
        waypoints,
        7,
        idx_minimized_orders=4,
        num_continuous_orders=4,
    )


PEERS = {  # each with the most waypoints that it solves in reasonable time
    "SciPy `make_interp_spline`": (scipy_solve, 1000),
    "minsnap-trajectories": (minsnap_trajectories_solve, 100),
    "RotorPy `MinSnap`": (
        lambda points, _: partial(MinSnap, points, v_avg=6, v_max=50, verbose=False),
        100,
    ),
}


def run():
    rows = {name: [name] for name in ("mfrl_planner", *PEERS)}
    for count in (14, 100, 1000):
        problem = fixed_time_problem(count)
        min_snap(*problem)
        ours_s = median_seconds(partial(min_snap, *problem))
        rows["mfrl_planner"].append(duration(ours_s))
        for name, (prepare, most) in PEERS.items():
            theirs_s = median_seconds(prepare(*problem)) if count <= most else None
            rows[name].append(
                f"{duration(theirs_s)} ({theirs_s / ours_s:,.1f}x)" if theirs_s else ""
            )
    table(["Waypoints", 14, 100, "1,000"], rows.values())
