"""Equations (22) to (24) and (27): what a time allocation earns."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.constraints.registry import SPEED
from mfrl_planner.planning.methods.time_scale import slowed
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.min_snap import min_snap
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import physics_of
from mfrl_training.config import PpoSettings
from mfrl_training.data.encoding import physical_inputs
from mfrl_training.data.flights import TrainingFlight
from mfrl_training.data.labelling import FIDELITIES, high_fidelity_soc
from mfrl_training.optimising import gradient_step
from mfrl_training.surrogate.model import MultiFidelityGp
from mfrl_training.surrogate.samples import Samples, joined, unlabelled

LOST_FLIGHT_SOC = 2.0  # worse than any flight that the pack allows
REFIT_SHARE = 0.01  # of the surrogate's own learning rate


def within_top_speed(segment: RouteSegment, durations_s: Floats) -> tuple[TrainingFlight, float]:
    """Return the min-snap flight, slowed to the top speed by (22), and the slowing factor."""
    curve = Curve(durations_s, min_snap(segment.points, durations_s), np.arange(len(durations_s)))
    factor = max(1.0, float(segment.usage(curve)[:, SPEED].max()))
    return TrainingFlight(slowed(curve, factor) if factor > 1 else curve), factor


class Objective:
    """The cost of flights. The reward is -cost - (slowing factor of (22) - 1)."""

    simulations = 0

    def costs(self, flights: Sequence[TrainingFlight]) -> Floats:
        """Return each flight's cost."""
        raise NotImplementedError

    def learn(self) -> None:
        """Update the objective's own model, if it has one, after an update of the policy."""

    def state_dict(self) -> dict[str, Any]:
        """Return the state for a checkpoint."""
        return {"simulations": self.simulations}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self.simulations = state["simulations"]


class FlightTime(Objective):
    """MinTime, in seconds."""

    def costs(self, flights: Sequence[TrainingFlight]) -> Floats:
        """Return each flight's duration in seconds."""
        return np.array([flight.curve.durations_s.sum() for flight in flights])


class SimulatedCharge(Objective):
    """MinEnergy Sim, in per cent of the pack as in (16)."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle

    def costs(self, flights: Sequence[TrainingFlight]) -> Floats:
        """Simulate each flight, and return its charge in per cent."""
        self.simulations += len(flights)
        socs = [high_fidelity_soc(self._vehicle, flight) or LOST_FLIGHT_SOC for flight in flights]
        return 100 * np.array(socs)


class PredictedCharge(Objective):
    """MinEnergy MFGP. Its copy of the surrogate learns actively from the least certain flights."""

    def __init__(
        self, vehicle: Vehicle, model: MultiFidelityGp, data: Sequence[Samples], ppo: PpoSettings
    ) -> None:
        self.model, self.data = copy.deepcopy(model), list(data)
        self._vehicle, self._relabelled = vehicle, (ppo.relabel_low, ppo.relabel_high)
        self._physics, self._pack = physics_of(vehicle), pack_of(vehicle.battery)
        self._optimiser = torch.optim.Adam(self.model.parameters(), fused=True)

    def costs(self, flights: Sequence[TrainingFlight]) -> Floats:
        """Return each flight's predicted charge in per cent, and label the least certain."""
        samples = unlabelled([physical_inputs(self._physics, self._pack, f) for f in flights])
        # As in the first data, flights that outlast the pack are left out.
        lasting = (samples.divisors < 1).nonzero()[:, 0]
        for level, count in enumerate(self._relabelled):
            prediction = self.model.predict(samples, level)
            relative_std = (prediction.std / samples.divisors)[lasting]
            self._relabel(
                level, flights, samples, lasting[relative_std.argsort(descending=True)[:count]]
            )
        return 100 * prediction.soc_needed.cpu().numpy()

    def learn(self) -> None:
        """Take one gradient step on the surrogate, and condition it on all the labels."""
        rate = REFIT_SHARE * self.model.settings.learning_rate
        gradient_step(self._optimiser, self.model.loss(self.data), rate)
        self.model.solve(-1, self.data[-1])

    def state_dict(self) -> dict[str, Any]:
        """Return the state for a checkpoint, with the surrogate and its data."""
        return super().state_dict() | {
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "data": [list(samples) for samples in self.data],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        super().load_state_dict(state)
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.data = [Samples(*columns) for columns in state["data"]]

    def _relabel(
        self, level: int, flights: Sequence[TrainingFlight], samples: Samples, chosen: torch.Tensor
    ) -> None:
        soc_needed = list(FIDELITIES.values())[level].soc_needed
        socs = [soc_needed(self._vehicle, flights[index]) or np.nan for index in chosen.tolist()]
        fresh = samples.take(chosen)._replace(soc_needed=torch.tensor(socs, dtype=torch.float64))
        self.data[level] = joined([self.data[level], fresh.take(fresh.soc_needed.isfinite())])
        self.simulations += len(socs) * (soc_needed is high_fidelity_soc)
