"""The demo's picture, drawn from the messages that the nodes published."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mfrl_planner.arrays import Floats
from mfrl_planner.files import replacing
from mfrl_planner.nodes.demo.run import DemoFlight


def save_plot(path: Path, waypoints_m: Floats, flight: DemoFlight, where: str) -> None:
    """Plot the flight's path, tracking error and charge. `where` names the simulator."""
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    figure.suptitle(
        f"Flown {where}: landed with {flight.soc_end:.1%} of the charge; "
        f"{flight.prediction.soc_end:.1%} was predicted"
    )
    grid = figure.add_gridspec(3, 2, width_ratios=(1.15, 1), height_ratios=(1, 1, 2))
    _draw_from_above(figure.add_subplot(grid[:, 0]), waypoints_m, flight)
    charge = figure.add_subplot(grid[2, 1])
    height, tracking = (figure.add_subplot(grid[row, 1], sharex=charge) for row in range(2))
    height.plot(flight.positions[:, 0], flight.positions[:, 3])
    height.plot(flight.trajectory.waypoint_times_s, waypoints_m[:, 2], "ko", markersize=3)
    height.set(ylabel="height (m)")
    tracking.plot(flight.setpoints[:, 0], 100 * flight.tracking_m)
    tracking.set(ylabel="off plan (cm)")
    for axes in (height, tracking):
        axes.tick_params(labelbottom=False)
    _draw_charge(charge, flight)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)


def _draw_from_above(axes: Axes, waypoints_m: Floats, flight: DemoFlight) -> None:
    axes.plot(*flight.positions.T[1:3], linewidth=2, label="flown")
    axes.plot(*waypoints_m.T[:2], "ko:", linewidth=1, markersize=4, label="mission")
    numbers_at: dict[tuple[float, float], list[str]] = {}
    for number, (east_m, north_m, _) in enumerate(waypoints_m, 1):
        numbers_at.setdefault((east_m, north_m), []).append(str(number))
    for place, numbers in numbers_at.items():
        axes.annotate(", ".join(numbers), place, xytext=(6, -12), textcoords="offset points")
    axes.set(xlabel="east (m)", ylabel="north (m)", aspect="equal")
    axes.legend(loc="upper right")


def _draw_charge(axes: Axes, flight: DemoFlight) -> None:
    predicted, (times_s, estimated, forecast) = flight.prediction, flight.feedback.T
    axes.plot(flight.readings[:, 0], 100 * flight.readings[:, 1], linewidth=2, label="flown")
    axes.plot(times_s, 100 * estimated, "--", label="estimated on board")
    axes.plot(times_s, 100 * forecast, label="forecast for landing, in flight")
    ends = np.array([[predicted.soc_end_low], [predicted.soc_end_high]])
    axes.errorbar(
        flight.trajectory.waypoint_times_s[-1],
        100 * predicted.soc_end,
        100 * np.abs(ends - predicted.soc_end),
        fmt="ko",
        markersize=4,
        capsize=4,
        label="before take-off, 90 % interval",
    )
    axes.set(xlabel="time (s)", ylabel="charge (%)")
    axes.legend(loc="upper right", fontsize="small")
