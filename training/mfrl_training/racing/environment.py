"""Many aircraft racing at once, behind Gymnasium's vector interface."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.racing.geometry import geometry_of, initial_progress
from mfrl_planner.racing.observations import (
    ACTIONS,
    OBSERVATIONS,
    PERIOD_S,
    Singles,
    commands_of,
    observe,
)
from mfrl_planner.racing.policy import RaceDomain
from mfrl_planner.racing.progress import NONE, update_progress
from mfrl_planner.racing.track import Track
from mfrl_planner.simulation import Fleet, controller_of, setting_of
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2
from mfrl_training.errors import TrainingError
from mfrl_training.racing.resets import Resets
from mfrl_training.racing.rewards import rewards_of

PHYSICS_STEP_S = 0.005
EPISODE_S = 10.0
MARGIN_M = 0.08  # the aircraft trains as if this much larger, and so races with room to spare
MIN_THRUST_TO_WEIGHT, CAMERA_OFFSET_DEG, MIN_SOC = 2.0, 45.0, 0.7
TOP_RATE_RAD = 0.75  # times the attitude gain: a rate that the rotors can still brake


def top_thrust_to_weight(vehicle: Vehicle) -> float:
    """Return the vehicle's maximum thrust over its weight."""
    rotors = vehicle.rotors
    return len(rotors.layout) * rotors.top_thrust_n / (vehicle.airframe.mass_kg * GRAVITY_MPS2)


def domain_of(track: Track, vehicle: Vehicle) -> RaceDomain:
    """Return the ranges of thrust limit, camera offset and charge that a policy trains on.

    Thrust limits run from 2, or less for a weak aircraft, to the rotors' maximum. Raises
    `TrainingError` if the thrust-to-weight ratio is under 1.6.
    """
    top = math.floor(10 * top_thrust_to_weight(vehicle)) / 10
    if top < 1.6:
        raise TrainingError(f"{vehicle.name} has a thrust-to-weight of {top}; racing needs 1.6")
    return RaceDomain(
        track=track,
        vehicle=vehicle,
        thrust_to_weight=(min(MIN_THRUST_TO_WEIGHT, round(top - 0.3, 1)), top),
        camera_offset_deg=(-CAMERA_OFFSET_DEG, CAMERA_OFFSET_DEG),
        soc=(MIN_SOC, 1.0),
        top_rates_rad_per_s=(TOP_RATE_RAD * controller_of(vehicle).attitude_gains).tolist(),
    )


class RaceEnv(VectorEnv[Singles, Singles, Any]):
    """A vector environment of `num_envs` aircraft, each holding an action for `period_s`.

    An episode that ends is reset within the same step, and `final_obs` has its last observation.
    Each episode draws a thrust limit and a camera offset, the observation's last two numbers.
    """

    def __init__(self, domain: RaceDomain, num_envs: int, period_s: float = PERIOD_S) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.num_envs, self.period_s, self._domain = num_envs, period_s, domain
        self.perception_share = 1.0  # of that reward's weight
        self.single_observation_space = Box(-np.inf, np.inf, (OBSERVATIONS,), np.float32)
        self.single_action_space = Box(-1.0, 1.0, (ACTIONS,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.course = geometry_of(domain.track, domain.vehicle, MARGIN_M)
        self._top_rates = np.array(domain.top_rates_rad_per_s)
        self._top_thrust_mps2 = GRAVITY_MPS2 * top_thrust_to_weight(domain.vehicle)
        anywhere = np.zeros((num_envs, 1, 4))
        self.fleet = Fleet(setting_of(domain.vehicle), anywhere, step_s=PHYSICS_STEP_S)
        self.progress = initial_progress(self.fleet.aircraft, 0.0, 0.0)
        self.resets = Resets(domain, self.fleet.setting)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """Start new episodes, and return the observations and an empty info.

        The stored gate passes are cleared, so that the seed decides all that follows.
        """
        super().reset(seed=seed)
        self.resets = Resets(self._domain, self.fleet.setting)
        self.fleet.aircraft[:], self.progress[:] = self.resets.draw(self.num_envs, self.np_random)
        return self.observations(), {}

    def step(self, actions: Singles) -> tuple[Singles, Floats, Bools, Bools, dict[str, Any]]:
        """Apply an action for each aircraft.

        Args:
            actions: A row of thrust and three body rates for each aircraft, each from -1 to 1.

        Returns:
            Gymnasium's observations, rewards, terminated, truncated and info.

        Raises:
            TrainingError: The actions have the wrong shape, or are not finite.
        """
        actions = np.ascontiguousarray(actions, np.float32)
        if actions.shape != (shape := self.action_space.shape):
            raise TrainingError(f"the actions have the shape {actions.shape}, but need {shape}")
        if not np.isfinite(actions).all():
            raise TrainingError("an action is not a finite number")
        course, aircraft, progress = self.course, self.fleet.aircraft, self.progress
        before_m, gates = aircraft["position_m"].copy(), progress["gate"].copy()
        commands = commands_of(actions, progress, self._top_rates)
        self.fleet.hold_rates(commands[:, 0], commands[:, 1:], self.period_s)
        update_progress(course, aircraft, progress)
        rewards = rewards_of(
            course,
            aircraft,
            progress,
            before_m,
            actions,
            self._top_thrust_mps2,
            self.period_s,
            self.perception_share,
        )
        terminated = progress["fault"] != NONE
        truncated = ~terminated & (aircraft["time_s"] >= EPISODE_S)
        passed = (progress["gate"] != gates) & ~terminated
        rows = np.flatnonzero(passed)
        self.resets.remember(aircraft[rows], progress[rows], self.np_random)

        seen, ended = self.observations(), terminated | truncated
        info: dict[str, Any] = {"passed_gate": passed, "_passed_gate": np.ones_like(passed)}
        if len(rows := np.flatnonzero(ended)):
            info |= {"final_obs": seen.copy(), "_final_obs": ended}
            info |= {"final_info": {}, "_final_info": ended}
            aircraft[rows], progress[rows] = fresh = self.resets.draw(len(rows), self.np_random)
            seen[rows] = observe(course, *fresh)
        return seen, rewards, terminated, truncated, info

    def observations(self) -> Singles:
        """Return the current observations, with a row for each aircraft."""
        return observe(self.course, self.fleet.aircraft, self.progress)
