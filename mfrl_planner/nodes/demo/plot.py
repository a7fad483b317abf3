"""The demo's picture, drawn from the messages that the node published."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.nodes.from_messages import trajectory_from

SAMPLES = 2000


def save_plot(
    path: Path,
    waypoints_m: Floats,
    answer: msg.PolynomialTrajectory,
    predictions: Sequence[msg.SocPrediction],
) -> None:
    trajectory = trajectory_from(answer)
    times_s = np.linspace(0, trajectory.duration_s, SAMPLES)
    positions_m = trajectory.sample(times_s)[:, :3]
    speeds_mps = np.linalg.norm(trajectory.sample(times_s, 1)[:, :3], axis=1)

    figure = Figure(figsize=(12, 6.5), layout="constrained")
    figure.suptitle(
        f"{answer.method} plan: {trajectory.duration_s:.0f} s, {predictions[0].energy_wh:.2f} Wh"
    )
    grid = figure.add_gridspec(3, 2, width_ratios=(1.3, 1))
    _draw_from_above(figure.add_subplot(grid[:, 0]), waypoints_m, positions_m)
    height, speed = figure.add_subplot(grid[0, 1]), figure.add_subplot(grid[1, 1])
    height.plot(times_s, positions_m[:, 2])
    height.plot(answer.waypoint_times_s, waypoints_m[:, 2], "ko", markersize=4)
    height.set(ylabel="height (m)")
    speed.plot(times_s, speeds_mps)
    speed.set(xlabel="time (s)", ylabel="speed (m/s)")
    _draw_charge(figure.add_subplot(grid[2, 1]), predictions)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def _draw_from_above(axes: Axes, waypoints_m: Floats, positions_m: Floats) -> None:
    axes.plot(*positions_m.T[:2], linewidth=2, label="trajectory")
    axes.plot(*waypoints_m.T[:2], "ko:", linewidth=1, markersize=4, label="mission")
    numbers_at: dict[tuple[float, float], list[str]] = {}
    for number, (east_m, north_m, _) in enumerate(waypoints_m, 1):
        numbers_at.setdefault((east_m, north_m), []).append(str(number))
    for place, numbers in numbers_at.items():
        axes.annotate(", ".join(numbers), place, xytext=(6, -12), textcoords="offset points")
    axes.set(xlabel="east (m)", ylabel="north (m)", aspect="equal")
    axes.legend(loc="upper right")


def _draw_charge(axes: Axes, predictions: Sequence[msg.SocPrediction]) -> None:
    for prediction in predictions:
        end, low, high = prediction.soc_end, prediction.soc_end_low, prediction.soc_end_high
        axes.barh(
            f"from {prediction.soc_start:.0%}",
            100 * end,
            xerr=[[100 * (end - low)], [100 * (high - end)]],
            color="tab:green" if prediction.enough_charge else "tab:red",
            capsize=3,
        )
    axes.axvline(100 * predictions[0].reserve_soc, color="k", linestyle="--", label="reserve")
    axes.set(xlabel="charge left on landing (%), with its 90 % interval", xlim=(0, 100))
    axes.invert_yaxis()
    axes.legend(loc="lower right")
