"""The best slots to fill, and their speeds, for each number of added items."""

import math

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.export.speed_slots import FILES_OWN, SpeedSlots

OWN = 0  # the column of a leg's energy at the file's own speed


class SpeedSelection:
    """A dynamic programme over the slots, whose state is the items added and the speed in force.

    It is exact for a file with no jumps. A slot that runs several times stands at its first pass,
    with the energy of all its legs; the speeds are then found again from the true order.

    Args:
        slots: Where speeds may go.
        speeds_mps: The speeds that may be added.
        energies_j: For each leg, its energy at the file's own speed and then at each of
            `speeds_mps`. It is infinite for a speed that the leg may not have.
        max_count: The most items that may be added.

    Attributes:
        totals_j: The least energy with each number of items, from none.
    """

    def __init__(
        self, slots: SpeedSlots, speeds_mps: Floats, energies_j: Floats, max_count: int
    ) -> None:
        self._speeds_mps, self._energies_j = speeds_mps, energies_j
        self._caps_mps, self._passes = slots.caps_mps, np.array(slots.passes)
        self._last_pass_of_leg = np.array(slots.last_pass_of_leg, dtype=np.int64)
        rows_j = self._energies_by_slot_j(self._slot_of_leg(list(slots.caps_mps)))
        used = [slot for slot in rows_j if slot != FILES_OWN]

        counts = np.arange(min(max_count, len(used)) + 1)
        totals_j = np.full((len(counts), energies_j.shape[1]), math.inf)
        totals_j[0, OWN] = rows_j[FILES_OWN][OWN] if FILES_OWN in rows_j else 0.0
        last_filled = np.full(totals_j.shape, FILES_OWN)
        self._filled_before: dict[int, Ints] = {}
        follows_own = False
        for slot in slots.passes:
            follows_own |= slot == FILES_OWN
            if slot == FILES_OWN or slot not in rows_j or slot in self._filled_before:
                continue
            best = counts, totals_j.argmin(axis=1)
            best_j, self._filled_before[slot] = totals_j[best], last_filled[best]
            if follows_own:
                totals_j[:] = math.inf
                totals_j[:, OWN], last_filled[:, OWN] = best_j, self._filled_before[slot]
            if slot in slots.required:
                totals_j[:] = math.inf
            filled_j = best_j[:-1, None] + self._over_cap_j(slot)
            last_filled[1:, 1:][filled_j < totals_j[1:, 1:]] = slot
            totals_j[1:, 1:] = np.minimum(totals_j[1:, 1:], filled_j)
            totals_j += rows_j[slot]
            follows_own = False
        best = counts, totals_j.argmin(axis=1)
        self.totals_j, self._last_filled = totals_j[best], last_filled[best]

    def best_slots(self, count: int) -> list[int] | None:
        """Return the best `count` slots to fill, or `None` if that many cannot keep the caps."""
        if count >= len(self.totals_j) or self.totals_j[count] == math.inf:
            return None
        filled, slot = [], int(self._last_filled[count])
        for earlier in reversed(range(count)):
            filled.append(slot)
            slot = int(self._filled_before[slot][earlier])
        return filled

    def speeds(self, filled: list[int]) -> tuple[dict[int, float], Floats] | None:
        """Return the best speed for each slot, and that of each leg, or `None` if none will do.

        A leg that keeps the file's own speed has NaN.
        """
        slot_of_leg = self._slot_of_leg(filled)
        added_mps = {}
        for slot, row_j in self._energies_by_slot_j(slot_of_leg).items():
            allowed_j = row_j[:1] if slot == FILES_OWN else row_j[1:] + self._over_cap_j(slot)
            if allowed_j.min() == math.inf:
                return None
            if slot != FILES_OWN:
                added_mps[slot] = float(self._speeds_mps[allowed_j.argmin()])
        return added_mps, np.array([added_mps.get(slot, math.nan) for slot in slot_of_leg.tolist()])

    def _over_cap_j(self, slot: int) -> Floats:
        return np.where(self._speeds_mps > self._caps_mps[slot], math.inf, 0.0)

    def _slot_of_leg(self, filled: list[int]) -> Ints:
        sets_speed = np.isin(self._passes, [FILES_OWN, *filled])
        latest = np.maximum.accumulate(np.where(sets_speed, np.arange(len(sets_speed)), 0))
        return self._passes[latest[self._last_pass_of_leg]]

    def _energies_by_slot_j(self, slot_of_leg: Ints) -> dict[int, Floats]:
        order = slot_of_leg.argsort(kind="stable")
        slots, starts = np.unique(slot_of_leg[order], return_index=True)
        rows_j = np.add.reduceat(self._energies_j[order], starts)
        return dict(zip(slots.tolist(), rows_j, strict=True))
