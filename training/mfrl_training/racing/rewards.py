"""Equations (6)-(7) of the dynamics paper, which gives no weights."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm, vector
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.racing.geometry import TrackGeometry, centre_of
from mfrl_planner.racing.observations import (
    PERIOD_S,
    Singles,
    asked_thrust_mps2,
    wanted_view,
)
from mfrl_planner.racing.progress import NONE
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

# Lambda 1 to 5, for a step of `PERIOD_S`.
PROGRESS, PERCEPTION, PERCEPTION_SHARPNESS, EXCESS, EXCESS_SHARPNESS = 1.0, 0.09, -4.0, 1.0, 0.02
CRASH = 5.0
CAMERA_UPTILT_RAD = math.radians(30)


@kernel
def rewards_of(
    course: TrackGeometry,
    fleet: Table,
    progresses: Table,
    before_m: Floats,
    actions: Singles,
    top_thrust_mps2: float,
    period_s: float,
    perception_share: float,
) -> Floats:
    """Return each aircraft's reward for the judged step that began at the position `before_m`."""
    rewards = np.empty(len(fleet))
    for index in range(len(fleet)):
        aircraft, progress = fleet[index], progresses[index]
        if progress.fault != NONE:
            rewards[index] = -CRASH
            continue
        gate = centre_of(course, progress.gate)
        closed_m = norm(gate - vector(before_m[index])) - norm(gate - vector(aircraft.position_m))
        view = wanted_view(course, aircraft, progress)
        along = math.cos(CAMERA_UPTILT_RAD) * view.x + math.sin(CAMERA_UPTILT_RAD) * view.z
        off_rad = math.acos(min(max(along, -1.0), 1.0))
        seeing = perception_share * PERCEPTION * math.exp(PERCEPTION_SHARPNESS * off_rad**4)
        limit_mps2 = GRAVITY_MPS2 * progress.thrust_to_weight
        over = (asked_thrust_mps2(actions[index, 0], progress) - limit_mps2) / top_thrust_mps2
        excess = max(EXCESS * math.exp(EXCESS_SHARPNESS * over) - 1, 0.0)
        rewards[index] = PROGRESS * closed_m + (seeing - excess) * (period_s / PERIOD_S)
    return rewards
