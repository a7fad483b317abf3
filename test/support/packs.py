"""A pack to estimate, integrated apart from the product's own circuit."""

from dataclasses import dataclass

import numpy as np

from mfrl_planner.battery.estimator import Estimator
from mfrl_planner.vehicle import load_vehicle

BATTERY = load_vehicle("x500").battery
HOVER_W = 220.0


@dataclass(frozen=True)
class Sample:
    time_s: float
    voltage_v: float
    current_a: float
    power_w: float
    soc: float


def resting_v(soc, battery=BATTERY):
    return battery.cells * float(np.interp(soc, battery.soc_points, battery.cell_open_circuit_v))


def flight(
    soc=1.0,
    capacity=1.0,
    resistance=1.0,
    rate_hz=1.0,
    seed=0,
    rest_s=10.0,
    flawed=False,
    end_soc=0.15,
):
    """Noisy readings of a rest and a flight. `flawed` adds what the model lacks."""
    random, step_s, cells = np.random.default_rng(seed), 1 / rate_hz, BATTERY.cells
    phase, time_s, rc_v, slow_a = random.uniform(0, 6.3, 3), 0.0, 0.0, 0.0
    while soc > end_soc:
        swing = 0.15 * np.sin(time_s / 4 + phase[0]) + 0.1 * np.sin(time_s / 23 + phase[1])
        power_w = 5.0 if time_s < rest_s else HOVER_W * (1 + swing)
        ohms = cells * resistance * np.interp(soc, BATTERY.soc_points, BATTERY.cell_resistance_ohm)
        source_v = resting_v(soc) - rc_v
        if flawed:
            source_v += cells * 0.008 * np.sin(7 * soc + phase[2]) - 0.3 * ohms * slow_a
        current_a = (source_v - np.sqrt(source_v**2 - 4 * ohms * power_w)) / (2 * ohms)
        voltage_v = power_w / current_a + random.normal(0, 0.01)
        yield Sample(time_s, voltage_v, current_a * random.normal(1, 0.01), power_w, soc)
        soc -= current_a * step_s / (3600 * capacity * BATTERY.capacity_ah)
        settled_v = cells * resistance * BATTERY.cell_rc_resistance_ohm * current_a
        rc_v += (settled_v - rc_v) * (1 - np.exp(-step_s / BATTERY.rc_time_constant_s))
        slow_a += (current_a - slow_a) * step_s / 100
        time_s += step_s


def replay(load="measured", gain=1.0, voltage_gain=1.0, **pack):
    """The estimates, and their errors. A hint knows only whether the aircraft flies."""
    estimator, charges, errors = Estimator(BATTERY), [], []
    for sample in flight(**pack):
        hint_w = gain * HOVER_W * (sample.power_w > HOVER_W / 2)
        estimator.update(
            sample.time_s,
            voltage_gain * sample.voltage_v,
            gain * sample.current_a if load == "measured" else None,
            expected_power_w=hint_w if load == "hinted" else None,
        )
        charges.append(estimator.charge())
        errors.append(charges[-1].soc - sample.soc)
    return charges, np.array(errors)
