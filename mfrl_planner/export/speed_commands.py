"""The fewest speed commands that give a file's saving."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.errors import ExportError
from mfrl_planner.export.leg_limits import (
    above_caps_m,
    allowed_overruns_m,
    approach,
    commanded_legs,
    file_caps_mps,
    timed_legs,
)
from mfrl_planner.export.speed_selection import OWN, SpeedSelection
from mfrl_planner.export.speed_slots import SpeedSlots, slot_choices
from mfrl_planner.mission.mavlink.interpreter import MissionRun
from mfrl_planner.planning.autopilot import AutopilotModel

SPEED_STEP_MPS, SLOWEST_MPS = 0.25, 1.0
ENERGY_TOLERANCE = 0.001  # the share of the flight's energy that fewer items may cost
SLOWING_STEP_MPS = 0.5  # by which the approach to a capped leg is slowed in each round
COUNTS_TRIED = 10


class _Candidate(NamedTuple):
    energy_j: float
    added_mps: dict[int, float]
    leg_speeds_mps: Floats
    selection: SpeedSelection


def speed_commands(
    run: MissionRun, model: AutopilotModel, limit_mps: float, room: int
) -> dict[int, float]:
    """Return each speed to add, in m/s, by the index of the item that it goes before.

    Args:
        run: The file and its route.
        model: The autopilot's flight of that route.
        limit_mps: A cap on every leg, besides the file's own.
        room: The most items that may be added.

    Raises:
        ExportError: No speeds that fit in the file keep to the caps.
    """
    free = model.level & commanded_legs(run)
    if not free.any():
        return {}
    own_mps, file_mps = model.own_speeds_mps, file_caps_mps(run)
    caps_mps = np.minimum(file_mps, limit_mps)
    tops_mps = _rounded_down(np.minimum(model.top_speeds_mps, caps_mps))
    timed = timed_legs(run, model.firmware, free)
    for leg, item in timed.items():
        if own_mps[leg] > caps_mps[leg]:
            raise ExportError(
                f"a cap of {caps_mps[leg]:g} m/s would change where {item.label} runs, since it "
                "waits for a condition; set that speed in the file itself"
            )
    fixed = np.isin(np.arange(len(free)), list(timed))
    tops_mps[fixed] = own_mps[fixed]

    speeds_mps = _speeds_to_try(tops_mps[free], [*caps_mps[free], *own_mps[free]])
    tried_mps = np.where(free & ~fixed, np.minimum(speeds_mps[:, None], tops_mps), own_mps)
    energies_j = np.transpose([model.leg_energies_j(row) for row in [own_mps, *tried_mps]])
    energies_j[~free] = 0
    energies_j[free & (own_mps > caps_mps), OWN] = math.inf
    energies_j[:, 1:][fixed[:, None] & (speeds_mps < own_mps[:, None])] = math.inf

    choices = slot_choices(run, model.firmware, free)
    allowed_m = allowed_overruns_m(run.mission, model.fly(), file_mps)
    while True:
        energies_j[:, 1:][free[:, None] & (speeds_mps > tops_mps[:, None])] = math.inf
        search = _CountSearch(model, free, speeds_mps, energies_j, room)
        if (best := search.fewest(choices)) is None:
            raise ExportError(
                f"the speeds that would keep it within {caps_mps[free].min():g} m/s do not fit "
                f"between its items, or in the autopilot, which has room for {room} more"
            )
        # An autopilot slows down only once a capped leg has begun, so it must not arrive faster.
        chosen_mps, slowed = best.leg_speeds_mps, False
        for capped in np.flatnonzero(above_caps_m(model.fly(chosen_mps), file_mps) > allowed_m):
            before = approach(run.mission, int(capped))
            for leg in [leg for leg in before if chosen_mps[leg] > own_mps[leg]][:1]:
                tops_mps[leg], slowed = max(chosen_mps[leg] - SLOWING_STEP_MPS, own_mps[leg]), True
        if not slowed:
            return best.added_mps


class _CountSearch(NamedTuple):
    """Compares numbers of items by whole flights, since each change of speed has a cost."""

    model: AutopilotModel
    free: Bools
    speeds_mps: Floats
    energies_j: Floats
    room: int

    def fewest(self, choices: list[SpeedSlots]) -> _Candidate | None:
        """The fewest items whose energy is within the tolerance of the least that was found."""
        selections = [
            SpeedSelection(slots, self.speeds_mps, self.energies_j, self.room) for slots in choices
        ]

        @cache
        def flown(count: int) -> _Candidate:
            candidates = [self._flown(each, each.best_slots(count)) for each in selections]
            return min(candidates, key=lambda candidate: candidate.energy_j)

        most = max(int(selection.totals_j.argmin()) for selection in selections)
        fewest = min(int(np.isfinite(selection.totals_j).argmax()) for selection in selections)
        spans = np.geomspace(1, max(most - fewest, 0) + 1, COUNTS_TRIED)
        counts = sorted({fewest - 1 + round(span) for span in spans.tolist()})
        enough_j = (1 + ENERGY_TOLERANCE) * min(flown(count).energy_j for count in counts)
        if enough_j == math.inf:
            return None
        high = next(count for count in counts if flown(count).energy_j <= enough_j)
        low = max((count + 1 for count in counts if count < high), default=high)
        best = flown(
            bisect_left(range(high), True, low, key=lambda at: flown(at).energy_j <= enough_j)
        )
        # The selection sees each leg alone, so a whole flight may show that an item is not needed.
        for slot in list(best.added_mps):
            fewer = self._flown(best.selection, [kept for kept in best.added_mps if kept != slot])
            best = fewer if fewer.energy_j <= enough_j else best
        return best

    def _flown(self, selection: SpeedSelection, filled: list[int] | None) -> _Candidate:
        own_mps = self.model.own_speeds_mps
        if filled is None or (found := selection.speeds(filled)) is None:
            return _Candidate(math.inf, {}, own_mps, selection)
        added_mps, legs_mps = found
        legs_mps = np.where(self.free & ~np.isnan(legs_mps), legs_mps, own_mps)
        energy_j = float(self.model.leg_energies_j(legs_mps).sum())
        return _Candidate(energy_j, added_mps, legs_mps, selection)


def _speeds_to_try(tops_mps: Floats, exact_mps: list[float]) -> Floats:
    """Even steps, and the file's own speeds and caps, which may lie between them."""
    steps_mps = np.arange(SLOWEST_MPS, tops_mps.max(), SPEED_STEP_MPS)
    speeds_mps = np.unique([*steps_mps, tops_mps.min(), tops_mps.max(), *exact_mps])
    return speeds_mps[speeds_mps <= tops_mps.max()]


def _rounded_down(speeds_mps: Floats) -> Floats:
    """To 1 cm/s, the autopilots' own step."""
    return np.floor(100 * speeds_mps + 1e-6) / 100
