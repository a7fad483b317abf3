"""Mission files that a ridge or a building blocks, with the worlds that they are in."""

import json

import numpy as np

from mfrl_planner import Mission
from mfrl_planner.environment import Terrain
from mission.mission_files import ARDUPILOT, PX4, RETURN, command, plan, takeoff, waypoint
from support.worlds import World, box, ground_of

PHOTO = command(206, 25)
NO_POINTS, NO_MISSION = np.zeros((0, 3)), Mission([(0, 0, 0)])


def ridge(height_m=40.0, width_m=50.0, ceiling_m=None, east_m=200.0):
    """It runs from south to north, with its top at `east_m`."""
    axis_m = np.arange(-400.0, 801.0, 10.0)
    profile_m = height_m * np.exp(-(((axis_m - east_m) / width_m) ** 2))
    terrain = Terrain(-400.0, -400.0, 10.0, np.tile(profile_m, (len(axis_m), 1)))
    return World("ridge", NO_MISSION, NO_POINTS, 8.0, ceiling_m, terrain)


def building(ceiling_m=None):
    points_m = box((80, -15), (110, 25), 70, 1.0, roof=True)
    return World("building", NO_MISSION, points_m, 3.0, ceiling_m)


def out_and_back(east_m, frame=3, end=RETURN):
    return [
        takeoff(20),
        waypoint(20, 0, 20, frame=frame),
        PHOTO,
        waypoint(east_m, 0, 20, frame=frame),
        command(206, 0),
        end,
    ]


def written_plan(path, rows, firmware):
    path.write_text(json.dumps(plan(rows, PX4 if firmware == "px4" else ARDUPILOT)))
    return path


def heights_m(world, path_m):
    return path_m[:, 2] - ground_of(world.terrain)(path_m[:, 1::-1])


def away_from(path_m, *sites_m):
    """Without the take-off at home, and the landings at these x, y."""
    offsets_m = path_m[:, None, :2] - np.array([(0, 0), *sites_m])
    return path_m[np.linalg.norm(offsets_m, axis=2).min(axis=1) > 3]


def dense_m(track):
    """Positions along a modelled track, 20 times a second."""
    times_s = np.arange(0, track.times_s[-1], 0.05)
    return np.column_stack([np.interp(times_s, track.times_s, x) for x in track.positions_m.T])
