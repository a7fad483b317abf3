"""Where an episode begins: near a state in which a gate was passed before, or at the start."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.records import Table
from mfrl_planner.racing.geometry import initial_progress
from mfrl_planner.racing.policy import RaceDomain
from mfrl_planner.racing.starts import start_setpoints
from mfrl_planner.simulation import Fleet, Setting

BANDS, SLOTS = 8, 32  # a stored state is reused only for a similar thrust limit
FIRST_SPEED_MPS = 3.0  # through a gate that has not been passed yet
HOVERS, HOVER_SHARE, HOVER_SCALE = 1024, 0.2, 1.5
SPREADS = {"position_m": 0.1, "velocity_mps": 0.7, "attitude_xyzw": 0.06}
RACE_SOC = 0.35  # a race that starts with the least charge may end this much lower
BEYOND = 0.05  # of a range, so that its ends are flown as well as its middle


class Resets:
    """A buffer of initial states, by gate and thrust limit."""

    def __init__(self, domain: RaceDomain, setting: Setting) -> None:
        self._domain, track = domain, domain.track
        through = np.zeros((len(track.gates), 2, 4))
        for setpoint, gate in zip(through, track.gates, strict=True):
            yaw_rad = np.radians(gate.yaw_deg)
            setpoint[0] = *gate.position_m, yaw_rad
            setpoint[1, :2] = FIRST_SPEED_MPS * np.cos(yaw_rad), FIRST_SPEED_MPS * np.sin(yaw_rad)
        hovers = start_setpoints(track, HOVERS, np.random.default_rng(0), HOVER_SCALE)
        setpoints = np.roll(through, 1, axis=0).repeat(BANDS * SLOTS, axis=0)
        # By next gate, band and slot, and then the hovers.
        self.states: Table = Fleet(setting, np.concatenate([setpoints, hovers])).aircraft

    def remember(self, aircraft: Table, progress: Table, rng: np.random.Generator) -> None:
        """Store the states of aircraft that have just passed a gate."""
        self.states[self._slots(progress["gate"], progress["thrust_to_weight"], rng)] = aircraft

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Table, Table]:
        """Draw `count` perturbed initial states, and return them with their race progress."""
        domain = self._domain
        limits = _around(domain.thrust_to_weight, count, rng)
        offsets_rad = np.radians(_around(domain.camera_offset_deg, count, rng))
        hovering = rng.random(count) < HOVER_SHARE
        gates = np.where(hovering, 0, rng.integers(len(domain.track.gates), size=count))
        hovers = -1 - rng.integers(HOVERS, size=count)
        aircraft = self.states[np.where(hovering, hovers, self._slots(gates, limits, rng))]
        for name, spread in SPREADS.items():
            aircraft[name] += rng.uniform(-spread, spread, aircraft[name].shape)
        aircraft["attitude_xyzw"] /= np.linalg.norm(aircraft["attitude_xyzw"], axis=1)[:, None]
        aircraft["soc"] = rng.uniform(domain.soc[0] - RACE_SOC, domain.soc[1], count)
        aircraft["time_s"] = aircraft["observer"]["time_s"] = 0.0
        return aircraft, initial_progress(aircraft, limits, offsets_rad, gates)

    def _slots(self, gates: Ints, limits: Floats, rng: np.random.Generator) -> Ints:
        bands = np.interp(limits, self._domain.thrust_to_weight, (0, BANDS - 0.5)).astype(int)
        return (gates * BANDS + bands) * SLOTS + rng.integers(SLOTS, size=len(gates))


def _around(ends: tuple[float, float], count: int, rng: np.random.Generator) -> Floats:
    return ends[0] + (ends[1] - ends[0]) * rng.uniform(-BEYOND, 1 + BEYOND, count)
