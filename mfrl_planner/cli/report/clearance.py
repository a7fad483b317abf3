"""The ground under a flight, and its distance from obstacles."""

import numpy as np
from scipy.spatial import KDTree

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.clearance import REACH_M, clearances_of, environment_facts, margins_along
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.report import geometry
from mfrl_planner.cli.report.history import History
from mfrl_planner.cli.report.page import Block, Facts, Plot, Section
from mfrl_planner.cli.report.style import BLUE, ORANGE, RED, Trace, axes, limit, line
from mfrl_planner.cli.report.surroundings import GROUND, dots, surroundings_of, thinned
from mfrl_planner.environment.environment import OBSTACLE, Environment
from mfrl_planner.planning.plan import Plan

SAMPLES, MAX_DOTS = 4000, 2000
SHOWN_CLEARANCES = 6  # the top of the plot of distances


def clearance_section(plan: Plan, flight: ForecastFlight, history: History) -> Section | None:
    """Return the section on the flight's height and clearance, if it has an environment."""
    if (environment := plan.options.environment_with_limits) is None:
        return None
    along_m, path_m = _evenly_spaced(geometry.flight_path(flight, history.times_s)[1])
    mission = environment.grounded(flight.mission)
    extremes = ("Extremes", clearances_of(environment, mission, path_m).text)
    unit_m, unit = (1000, "km") if along_m[-1] >= 2000 else (1, "m")
    along, x_title = along_m / unit_m, f"Along the ground track ({unit})"

    def plot(title: str, traces: list[Trace], y_title: str, caption: str) -> Plot:
        layout = axes(x_title, y_title) | {"hovermode": "x unified"}
        layout["xaxis"] |= {"range": [0, along[-1]], "hoverformat": ".2f"}
        layout["yaxis"] |= {"hoverformat": ".2f"}
        return Plot(title, traces, layout, caption, group="path")

    caption, profile = "Up counts from the ground at home.", _profile(environment, along, path_m)
    if environment.obstacles:
        caption += " The dots are obstacles under or over the path."
        profile.insert(0, _under_and_over(environment, along, path_m))
    blocks: list[Block] = [
        Facts([*environment_facts(plan), extremes]),
        plot("Height", profile, "Up (m)", caption),
    ]
    if environment.obstacles:
        clearance_m = environment.obstacle_clearance_m
        top_m = min(SHOWN_CLEARANCES * clearance_m, clearance_m + REACH_M)
        distances_m = margins_along(environment, mission, path_m)[:, OBSTACLE] + clearance_m
        traces = [
            line("Nearest obstacle", along[1:], distances_m.clip(max=top_m), BLUE),
            limit("Clearance", along[-1], clearance_m),
        ]
        caption = f"A distance of more than {top_m:g} m is drawn as that."
        blocks.append(plot("Distance from obstacles", traces, "Distance (m)", caption))
    return Section("Clearance", blocks)


def _evenly_spaced(path_m: Floats) -> tuple[Floats, Floats]:
    """The distance along a path, and points on it close enough to show the ground between."""
    steps_m = np.diff(path_m, axis=0) * (1, 1, 0.001)  # so that a vertical leg has some length
    known_m = np.append(0, np.linalg.norm(steps_m, axis=1).cumsum())
    along_m = np.union1d(known_m, np.linspace(0, max(known_m[-1], 0.01), SAMPLES))
    return along_m, np.column_stack([np.interp(along_m, known_m, axis) for axis in path_m.T])


def _under_and_over(environment: Environment, along: Floats, path_m: Floats) -> Trace:
    points_m = surroundings_of(environment, path_m).obstacles_m
    reach_m = environment.obstacle_clearance_m
    aside_m, rows = KDTree(path_m[:, :2]).query(points_m[:, :2], distance_upper_bound=reach_m)
    near = aside_m < reach_m
    scale = np.array([along[-1], max(np.ptp(path_m[:, 2]), 10.0)])
    places = np.column_stack([along[rows[near]], points_m[near, 2]])
    return dots(thinned(places / scale, MAX_DOTS) * scale)


def _profile(environment: Environment, along: Floats, path_m: Floats) -> list[Trace]:
    ground_m, traces = environment.ground_m(path_m), []
    if environment.terrain:
        base_m = np.nanmin(ground_m) - 0.05 * (path_m[:, 2].max() - np.nanmin(ground_m))
        base = line("", along[[0, -1]], np.full(2, base_m), GROUND)
        traces.append(base | {"showlegend": False, "hoverinfo": "skip"})
        filled = {"fill": "tonexty", "fillcolor": GROUND}
        traces.append(line("Ground", along, ground_m, "#9c8a66") | filled)
    if np.isfinite(clearance_m := environment.terrain_clearance_m):
        traces.append(line("Clearance", along, ground_m + clearance_m, RED, "dot"))
    if environment.ceiling_m:
        traces.append(line("Ceiling", along, ground_m + environment.ceiling_m, ORANGE, "dash"))
    return [*traces, line("Flight", along, path_m[:, 2], BLUE)]
