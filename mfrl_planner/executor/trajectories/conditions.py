"""The wind and the payload to plan for, where the present ones allow no plan."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.trajectories.snapshot import ExecutorSnapshot
from mfrl_planner.planning.plan import Plan

# In a new wind the present state may itself be past a limit. A plan for part of the change slows
# the vehicle, and the next can then take the rest.
WIND_SHARES = (1.0, 0.5, 0.25, 0.1)


def conditions_between(
    now: ExecutorSnapshot, shares: tuple[float, ...]
) -> Iterator[dict[str, Any]]:
    """Options at those shares of the way from the planned wind and payload to the present ones."""
    plan, declared_kg = now.reference.plan, now.mission.options.get("payload_kg", 0.0)
    planned = np.append(
        (plan or now.mission).physics.wind_mps[:2], plan.options.payload_kg if plan else declared_kg
    )
    present = np.append(now.wind_mps, declared_kg + now.extra_mass_kg)
    steps = dict.fromkeys(
        tuple((planned + share * (present - planned)).tolist()) for share in shares
    )
    return ({"wind_mps": (east, north), "payload_kg": max(kg, 0.0)} for east, north, kg in steps)


def in_any_conditions(now: ExecutorSnapshot, plan_in: Callable[[dict[str, Any]], Plan]) -> Plan:
    """A stop or a return that was planned for milder conditions beats having none."""
    *better, planned = conditions_between(now, (*WIND_SHARES, 0.0))
    for conditions in better:
        with suppress(InfeasibleError):
            return plan_in(conditions)
    return plan_in(planned)
