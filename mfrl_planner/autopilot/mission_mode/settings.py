"""Which parameters and speed limits apply when a vehicle flies a mission by itself."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.tuning import Tuning, tuning_of
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, PX4
from mfrl_planner.compiled.records import Table
from mfrl_planner.mission.mission import Mission, Orders
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle

MIN_CAP_SHARE = 0.2  # of a cap on the whole velocity, left for corrections across the leg
USUAL_RETURN_HEIGHT_M = 30.0  # a vehicle file's default, which says nothing of its autopilot
_RETURN_HEIGHTS = "RTL_ALT", "RTL_ALT_M", "RTL_RETURN_ALT"


def orders_of_table(mission: Mission, vehicle: Vehicle) -> Orders:
    """Return the orders for a mission that came from no ground station's file."""
    firmware = FIRMWARE_NAMES.get(vehicle.autopilot.firmware if vehicle.autopilot else PX4, "PX4")
    return Orders.of(firmware, len(mission), level_mps=np.fmin(mission.speed_mps, math.inf))


def settings_of(vehicle: Vehicle, firmware: str) -> tuple[AutopilotSection, Tuning]:
    """Return the vehicle's section and tuning for "px4" or "ardupilot", or a guess of stock."""
    section = vehicle.autopilot
    if section is None or section.firmware != firmware:
        section = AutopilotSection.model_validate({"firmware": firmware, "assumed": True})
    tuning, height_m = tuning_of(section), vehicle.limits.return_height_m
    is_listed = any(name.upper() in _RETURN_HEIGHTS for name in section.parameters)
    if height_m != USUAL_RETURN_HEIGHT_M and not is_listed:
        tuning.return_height_m = height_m
    return section, tuning


def apply_caps(targets: Table, whole_mps: Floats, climb_mps: float, descent_mps: float) -> Floats:
    """Lower the targets' vertical speeds to the caps, and return each one's horizontal cap.

    `whole_mps` caps the whole velocity on each target's leg.
    """
    chords_m = np.diff(targets["position_m"], axis=0, prepend=targets["position_m"][:1])
    slope_rad = np.arctan2(np.abs(chords_m[:, 2]), np.hypot(*chords_m[:, :2].T))
    vertical_mps = whole_mps * np.maximum(np.sin(slope_rad), MIN_CAP_SHARE)
    for name, cap_mps in (("climb_mps", climb_mps), ("descent_mps", descent_mps)):
        targets[name] = np.minimum(targets[name], np.minimum(vertical_mps, cap_mps))
    return whole_mps * np.maximum(np.cos(slope_rad), MIN_CAP_SHARE)
