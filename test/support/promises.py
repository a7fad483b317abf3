"""Whether the aircraft itself, and not only its plan, kept each leg's corridor and floor."""

import numpy as np


def excesses_m(flight, plan, vehicle):
    """The furthest that the true track went outside a corridor, and under a floor; 0 if never.

    An aircraft that lags is still on the leg before, so each sample may use either leg's room.
    """
    mission, times_s, points_m = plan.mission, flight.track[:, 0], flight.track[:, 1:4]
    to = plan.passed + plan.waypoint_times_s.searchsorted(times_s, "right")
    on_leg = to > 0
    to, points_m = to[on_leg], points_m[on_leg]
    usual_m = plan.options.corridor_m or vehicle.limits.corridor_m
    outside_m, under_m = [], []
    for shift in (-1, 0, 1):
        end = (to + shift).clip(1, len(mission) - 1)
        start_m, chord_m = (
            mission.positions_m[end - 1],
            np.diff(mission.positions_m, axis=0)[end - 1],
        )
        share = ((points_m - start_m) * chord_m).sum(1) / ((chord_m**2).sum(1) + 1e-30)
        stray_m = np.linalg.norm(points_m - start_m - share.clip(0, 1)[:, None] * chord_m, axis=1)
        outside_m.append(stray_m - np.nan_to_num(mission.corridor_m[end], nan=usual_m))
        lower_m = np.minimum(start_m[:, 2], start_m[:, 2] + chord_m[:, 2])
        # A leg that is lower than twice the vertical error has no room for it above its floor.
        under_m.append(np.where(lower_m >= 1, lower_m / 2 - points_m[:, 2], -np.inf))
    return tuple(float(np.min(each, axis=0).max(initial=0)) for each in (outside_m, under_m))
