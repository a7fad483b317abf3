"""The section `autopilot.missions`: what the model still misses in each logged mission."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.missions_gp import MissionsGp, mission_features, similarity
from mfrl_planner.identification.autopilot.comparison import (
    compare,
    corner_waits_s,
    take_off_delay_s,
)
from mfrl_planner.identification.autopilot.routes import LoggedRoute
from mfrl_planner.identification.estimates import rounded
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.replay import modelled_power
from mfrl_planner.planning.options import Options
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import MISSION_FEATURES, LoggedMissions
from mfrl_planner.vehicle.physics import physics_of

# Log-normal priors of mission_std, route_std and length_scale. They dominate with few missions.
USUAL, LOG_PRIOR_STDS = np.array([0.01, 0.03, 2.0]), np.array([0.7, 0.7, 0.4])
MAX_RATIO = 2.0  # beyond this, the route was misread
HABIT_SHARE, MIN_HABIT_CORNERS = 0.8, 6  # of the corners, at which the aircraft must stop
MAX_WAIT_S = 60.0


class ReplayedMission(NamedTuple):
    """One logged mission against the model. The times leave out its stops."""

    name: str
    features: Floats
    logged_s: float
    modelled_s: float
    power_ratio: float  # the physics' mean power on the logged motion, over that on the model's
    take_off_delay_s: float | None
    waits_s: Floats  # at each corner; NaN where it did not stop

    @property
    def time_ratio(self) -> float:
        """The logged over the modelled time."""
        return self.logged_s / self.modelled_s


def replay(vehicle: Vehicle, log: LoggedFlight, route: LoggedRoute) -> ReplayedMission | None:
    """Compare a log's route with the model's flight, or return None if they are not comparable.

    It reads no battery data: the `flights` section corrects the power. It raises as `compare` does.
    """
    samples = log.samples
    options = Options(payload_kg=samples.mean(samples.payload_kg))
    compared = compare(vehicle, route, options)
    features, flown = mission_features(compared.waypoints_m, route.speeds_mps), compared.flown
    logged_s, modelled_s = np.diff([compared.logged_s, compared.modelled_s]) @ flown
    if features is None or not modelled_s / MAX_RATIO < logged_s < MAX_RATIO * modelled_s:
        return None

    def energy_j(ends_s: Floats, steps_j: Floats, times_s: Floats) -> float:
        so_far_j = np.interp(times_s, np.append(0, ends_s), np.append(0, steps_j.cumsum()))
        return float(np.diff(so_far_j) @ flown)

    power_w = modelled_power(physics_of(vehicle), samples, np.zeros_like(samples.velocity_mps))
    ends_s, (steps_s, step_w) = samples.time_s + samples.step_s / 2, compared.flight.power
    logged_j = energy_j(ends_s, samples.step_s * power_w, compared.logged_s)
    modelled_j = energy_j(steps_s.cumsum(), steps_s * step_w, compared.modelled_s)
    power_ratio = logged_j / logged_s / (modelled_j / modelled_s)
    if not 1 / MAX_RATIO < power_ratio < MAX_RATIO:
        return None
    waits_s = corner_waits_s(route, compared)
    delay_s = take_off_delay_s(vehicle, route, options)
    return ReplayedMission(log.name, features, logged_s, modelled_s, power_ratio, delay_s, waits_s)


def logged_missions(
    replayed: Sequence[ReplayedMission], min_route_std: float, cruise_is_known: bool
) -> LoggedMissions:
    """Return the section, with the covariance under which the missions are most probable.

    `min_route_std` is the least error to expect on a route unlike all of these.
    """
    features = np.array([one.features for one in replayed])
    time_ratio, power_ratio = np.array([(one.time_ratio, one.power_ratio) for one in replayed]).T
    mission_std, route_std, length_scale = _covariance(features, np.log(time_ratio * power_ratio))
    delays_s = [one.take_off_delay_s for one in replayed if one.take_off_delay_s is not None]
    waits_s = np.concatenate([one.waits_s for one in replayed])
    is_habit = len(waits_s) >= MIN_HABIT_CORNERS and np.isfinite(waits_s).mean() >= HABIT_SHARE
    numbers = {
        "take_off_delay_s": round(np.clip(np.median(delays_s or 0.0), 0, MAX_WAIT_S), 1),
        "corner_wait_s": round(np.clip(np.nanmedian(waits_s if is_habit else 0), 0, MAX_WAIT_S), 1),
        "mission_std": mission_std,
        "route_std": max(route_std, min_route_std),
        "length_scale": length_scale,
        **dict(zip(MISSION_FEATURES, features.T, strict=True)),
        "power_ratio": power_ratio,
        "time_ratio": time_ratio,
    }
    values = {key: rounded(value, 4) for key, value in numbers.items()}
    return LoggedMissions(cruise_is_known=cruise_is_known, **values)


def held_out_errors(missions: LoggedMissions) -> Floats:
    """Return each mission's relative error in time, when the others alone correct the model."""
    precision = MissionsGp(missions).precision
    return np.expm1(-precision @ np.log(missions.time_ratio) / np.diag(precision))


def _covariance(features: Floats, log_ratios: Floats) -> Floats:
    def negative_log_posterior(steps: Floats) -> float:
        noise, signal, length_scale = USUAL * np.exp(LOG_PRIOR_STDS * steps)
        covariance = signal**2 * similarity(features, features, length_scale)
        covariance += noise**2 * np.eye(len(features))
        return float(steps @ steps / 2 - multivariate_normal.logpdf(log_ratios, cov=covariance))

    best = minimize(negative_log_posterior, np.zeros(3), bounds=[(-4, 4)] * 3, tol=1e-4)
    return USUAL * np.exp(LOG_PRIOR_STDS * best.x)
