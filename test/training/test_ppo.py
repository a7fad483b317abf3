"""The PPO update on a task of its own, and then on the planner's rewards."""

import numpy as np
import pytest
import torch
from torch.distributions import Normal

from mfrl_planner import load_vehicle
from mfrl_planner.simulation import simulate
from mfrl_training.missions import paper_points, paper_segment
from mfrl_training.policy.reinforce import paired_advantages
from mfrl_training.policy.rewards import PredictedCharge, within_top_speed
from mfrl_training.ppo import BatchEvaluation, Experience, clipped_loss, ppo_update

REFERENCE = load_vehicle("reference")
STRETCH = paper_segment(REFERENCE, paper_points(np.random.default_rng(0), 5))


@pytest.mark.parametrize(
    ("ratio", "advantage", "slope"),
    [(1.1, 2, -2), (1.3, 2, 0), (0.7, 2, -2), (0.9, -2, 2), (0.7, -2, 0), (1.3, -2, 2)],
)
def test_the_clip_stops_gains_but_never_the_undoing_of_a_loss(ratio, advantage, slope):
    ratios = torch.tensor([ratio], requires_grad=True)
    clipped_loss(ratios, torch.tensor([advantage]), 0.2).backward()
    assert ratios.grad.item() == pytest.approx(slope)


def test_it_finds_the_best_action_of_a_bandit():
    torch.manual_seed(0)
    mean, best = torch.zeros(2, requires_grad=True), torch.tensor([1.0, -0.5])
    optimiser = torch.optim.Adam([mean])

    def evaluate(batch):
        return BatchEvaluation(Normal(mean, 0.2).log_prob(batch.actions).sum(1), torch.zeros(()))

    for _ in range(60):
        policy = Normal(mean.detach().clone(), 0.2)
        actions = policy.sample((256,))
        rewards = -((actions - best) ** 2).sum(1)
        batch = Experience(None, actions, policy.log_prob(actions).sum(1), rewards - rewards.mean())
        ppo_update(optimiser, [batch], evaluate, epochs=3, clip=0.2, learning_rate=0.02)
    assert mean.tolist() == pytest.approx(best.tolist(), abs=0.08)


def test_the_better_of_a_pair_gains_whatever_the_missions_size():
    better, worse = paired_advantages(torch.tensor([[-1.0, -50.0], [-1.1, -55.0]])).tolist()
    assert better[0] > 0
    assert [better[1], -worse[0], -worse[1]] == pytest.approx([better[0]] * 3, rel=1e-4)


@pytest.mark.parametrize(("leg_s", "slowed"), [(1.0, True), (20.0, False)])
def test_only_a_flight_over_the_top_speed_is_slowed_and_only_to_it(leg_s, slowed):
    flight, factor = within_top_speed(STRETCH, np.full(4, leg_s))
    velocities = flight.trajectory.sample(np.linspace(0, 4 * leg_s * factor, 5000), 1)
    share = np.linalg.norm(velocities, axis=1).max() / STRETCH.envelope.speed_mps
    assert 0.97 < share <= 1.001 if slowed else factor == 1


def test_the_most_doubted_flights_are_labelled_at_both_fidelities(quick):
    settings = quick.run.config.ppo.model_copy(update={"relabel_low": 3, "relabel_high": 2})
    objective = PredictedCharge(REFERENCE, quick.surrogate, quick.samples, settings)
    flights = [within_top_speed(STRETCH, np.full(4, leg_s))[0] for leg_s in range(9, 17)]
    flown = np.array([simulate(REFERENCE, flight.trajectory).soc_needed for flight in flights])
    assert objective.costs(flights) == pytest.approx(100 * flown, rel=0.005)

    sizes = [new.size - old.size for new, old in zip(objective.data, quick.samples, strict=True)]
    assert (sizes, objective.simulations) == ([3, 2], 2)
    everything = PredictedCharge(
        REFERENCE, quick.surrogate, quick.samples, settings.model_copy(update={"relabel_high": 8})
    )
    everything.costs(flights)
    labelled = everything.data[1].take(slice(-8, None))
    assert sorted(labelled.soc_needed.tolist()) == pytest.approx(sorted(flown))
    doubts = quick.surrogate.predict(labelled).std / labelled.divisors
    max_doubted = labelled.soc_needed[doubts.argsort()[-2:]]
    assert set(objective.data[1].soc_needed[-2:].tolist()) == set(max_doubted.tolist())

    fresh = objective.data[1].take(slice(-2, None))
    objective.learn()
    assert (objective.model.predict(fresh).std != quick.surrogate.predict(fresh).std).all()
