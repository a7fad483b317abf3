"""The racing environment, and its training."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.runs import RaceRun
from mfrl_planner.simulation import Fleet, setting_of
from mfrl_training import checkpoints
from mfrl_training.errors import TrainingError
from mfrl_training.racing import learning, rewards
from mfrl_training.racing.environment import RaceEnv
from mfrl_training.racing.learning import RaceTrainingSettings, advantages_of
from mfrl_training.racing.run import learn
from mfrl_training.racing.transfer import mean_gaps_m, models_of

SHIPPED = RacePolicy()
DOMAIN = SHIPPED.domain
TINY = RaceTrainingSettings(rounds=4, aircraft=32, round_steps=16, batch=256)


def test_a_seed_decides_every_step_and_ended_episodes_are_replaced():
    env, histories = RaceEnv(DOMAIN, 16), []
    for _ in range(2):
        env.action_space.seed(0)
        env.reset(seed=3)
        steps = [env.step(env.action_space.sample()) for _ in range(100)]
        histories.append(np.array([step[0] for step in steps]))
    assert np.array_equal(*histories)
    assert any(step[2].any() for step in steps)
    for seen, earned, terminated, truncated, info in steps:
        assert seen in env.observation_space and not truncated.any()
        assert np.array_equal(earned == -rewards.CRASH, terminated)
        if terminated.any():
            assert np.array_equal((info["final_obs"] != seen).any(axis=1), terminated)


@pytest.mark.parametrize(
    ("actions", "cause"), [(np.zeros((4, 8)), "shape"), (np.full((8, 4), np.nan), "finite")]
)
def test_bad_actions_are_refused(actions, cause):
    env = RaceEnv(DOMAIN, 8)
    env.reset(seed=0)
    with pytest.raises(TrainingError, match=cause):
        env.step(actions)


def test_observations_and_rewards_are_the_papers():
    env = RaceEnv(DOMAIN, 64)
    env.reset(seed=1)
    aircraft, progress = env.fleet.aircraft, env.progress
    before_m, actions = aircraft["position_m"].copy(), np.tile([3.0, 0.2, -0.1, 0.3], (64, 1))
    seen, earned, terminated, *_ = env.step(actions)
    body = Rotation.from_quat(aircraft["attitude_xyzw"].copy())
    assert seen[:, 3:6] == pytest.approx(
        0.15 * body.inv().apply(aircraft["velocity_mps"].copy()), abs=1e-5
    )
    assert seen[:, 6:15].reshape(-1, 3, 3) == pytest.approx(body.inv().as_matrix(), abs=1e-5)

    gates_m = np.array([gate.position_m for gate in DOMAIN.track.gates])[progress["gate"]]
    to_gate = gates_m - aircraft["position_m"]
    away_m = np.linalg.norm(to_gate, axis=1)
    mounts = np.column_stack([-progress["camera_offset_rad"], np.full(64, -np.pi / 6)])
    axis = (body * Rotation.from_euler("ZY", mounts)).apply([1, 0, 0])
    off_rad = np.arccos((axis * to_gate).sum(axis=1) / away_m)
    over = progress["thrust_to_weight"] * 9.81 / (4 * 8.5 / 0.752)  # twice the limit was asked
    expected = (
        np.linalg.norm(gates_m - before_m, axis=1)
        - away_m
        + rewards.PERCEPTION * np.exp(rewards.PERCEPTION_SHARPNESS * off_rad**4)
        - np.expm1(rewards.EXCESS_SHARPNESS * over)
    )
    assert earned[~terminated] == pytest.approx(expected[~terminated], abs=1e-6)


def test_advantages_with_a_whole_trace_are_returns_less_values():
    earned, values = torch.tensor([1.0, 2, 4, 8]), torch.tensor([3.0, 1, 4, 1, 6])
    ended = torch.tensor([False, True, False, False])
    returns = advantages_of(earned, values, ended, 0.5, 1.0) + values[:-1]
    assert returns.tolist() == [2, 2, 9.5, 11]


def test_a_stopped_training_resumes_to_the_same_policy(tmp_path, monkeypatch):
    whole = learn(DOMAIN, TINY, tmp_path / "whole").path.read_bytes()
    update, calls = learning.ppo_update, iter(range(2))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(checkpoints, "SAVE_EVERY_S", 0.0)
        patch.setattr(learning, "ppo_update", lambda *a, **k: (next(calls), update(*a, **k))[1])
        learn(DOMAIN, TINY, tmp_path / "stopped")
    assert learn(DOMAIN, TINY, tmp_path / "stopped").path.read_bytes() == whole
    with pytest.raises(TrainingError, match="seed"):
        learn(DOMAIN, TINY.model_copy(update={"seed": 1}), tmp_path / "stopped")


def test_a_slower_flight_of_the_same_path_is_apart_only_in_time():
    def straight(speed_mps, beside_m=0.0):
        times_s = np.linspace(0, 20 / speed_mps, 201)
        places_m = np.outer(times_s, [speed_mps, 0, 0]) + np.array([0, beside_m, 0])
        gates_s = np.array([5, 20]) / speed_mps
        return RaceRun(None, gates_s, gates_s, 1.0, {"time_s": times_s, "position_m": places_m})

    assert mean_gaps_m(straight(10), straight(9)) == pytest.approx((1.0, 0.0))
    assert mean_gaps_m(straight(10), straight(10, 0.3)) == pytest.approx((0.3, 0.3))


def test_only_the_control_without_a_battery_model_never_sags():
    lowest_v = {}
    for name, model in models_of(DOMAIN.vehicle, DOMAIN.vehicle).items():
        fleet = Fleet(setting_of(model), [0, 0, 2, 0])
        fleet.hold_rates(45.0, [0, 0, 0], 2.0)
        lowest_v[name] = fleet.aircraft["voltage_v"][0]
    assert lowest_v.pop("no_battery") == pytest.approx(16.8, abs=1e-3)
    assert max(lowest_v.values()) < 15
