"""Correcting the model of an autopilot by what a fit learned from the missions that it flew."""

from copy import copy

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.track import FlightTrack
from mfrl_planner.energy.missions_gp import MissionsGp, MotionCorrection, mission_features
from mfrl_planner.mission.mission import Mission, Orders
from mfrl_planner.trajectory.corners import MIN_TURN_RAD, is_level, turns_rad
from mfrl_planner.vehicle.description import LoggedMissions

MOVING_MPS = 0.05


class LearnedMotion:
    """The habits of one autopilot on one mission. Without logged missions, it changes nothing.

    Attributes:
        mission: The mission, with the waits that the aircraft makes at its corners.
        guessed_share: The share of its distance that is flown at a cruise speed that no log shows.
    """

    def __init__(self, logged: LoggedMissions | None, mission: Mission, orders: Orders) -> None:
        self._gp, self.mission = logged and MissionsGp(logged), mission
        self._delay_s = logged.take_off_delay_s if logged and mission.on_ground[0] else 0.0
        self.guessed_share = 0.0
        if logged and not logged.cruise_is_known:
            level_m = np.hypot(*np.diff(mission.positions_m[:, :2], axis=0).T)
            self.guessed_share = level_m @ np.isinf(orders.level_mps[1:]) / (level_m.sum() or 1.0)
        if logged and logged.corner_wait_s and len(mission) > 2:
            level = is_level(np.diff(mission.positions_m, axis=0))
            corners = level[:-1] & level[1:] & (turns_rad(mission.positions_m) > MIN_TURN_RAD)
            self.mission = copy(mission)
            self.mission.hold_s = np.fmax(mission.hold_s, logged.corner_wait_s * np.pad(corners, 1))

    def correction(self, points_m: Floats, speeds_mps: Floats) -> MotionCorrection:
        """Return the correction for a route through these points, with a speed for each leg."""
        features = mission_features(points_m, speeds_mps) if self._gp else None
        return (
            self._gp.predict(features) if self._gp and features is not None else MotionCorrection()
        )

    def retimed(self, track: FlightTrack, correction: MotionCorrection) -> tuple[Floats, Floats]:
        """Return the real time of each sample of a modelled track, and each step's power factor.

        Only level flight is corrected. A take-off's delay goes into the first step, a hover.
        """
        steps_s = np.diff(track.times_s)
        means_mps = (track.velocities_mps[:-1] + track.velocities_mps[1:]) / 2
        level = is_level(means_mps) & (np.linalg.norm(means_mps, axis=1) > MOVING_MPS)
        extra_s = level * (correction.time_ratio - 1) * steps_s
        extra_s[0] += self._delay_s
        times_s = track.times_s + np.append(0.0, extra_s.cumsum())
        return times_s, np.where(level, correction.power_ratio, 1.0)
