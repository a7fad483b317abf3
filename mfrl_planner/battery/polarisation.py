"""The part of a cell's voltage drop that the linear circuit cannot give.

The drop is linear in the current only while it is small. Beyond that, charge transfer adds a drop
like asinh(I) (the Butler-Volmer law), and diffusion one that builds up over minutes. Both last, so
they do not average out. They grow with the drop at 1C: they are nil in a warm LiPo, and over 0.1 V
in a cold Li-ion cell.
"""

import math

from mfrl_planner.battery.circuit import Pack, source_at
from mfrl_planner.compiled.jit import inner

LINEAR_SHARE = 0.018  # of a full pack's voltage: the drop at 1C is linear up to 75 mV a cell
NONLINEAR_STD = 0.3  # of the drop beyond that; from a Panasonic 18650PF at -20 to 25 deg C
KNEE_C_RATE = 0.05  # where the asinh turns from linear to logarithmic
DIFFUSION_TIME_S = 200.0


@inner
def nonlinear_std_v(pack: Pack, soc: float, resistance_factor: float = 1.0) -> float:
    """Return the standard deviation of each of the two drops at 1C, for the whole pack.

    `resistance_factor` is the real resistance over the pack's, as in the cold with no thermometer.
    """
    ohms = source_at(pack, soc)[1] + pack.rc_resistance_ohm + pack.slow_resistance_ohm
    drop_v = max(resistance_factor, 1.0) * ohms * pack.capacity_as / 3600
    return NONLINEAR_STD * max(drop_v - LINEAR_SHARE * pack.open_circuit_v[-1], 0.0)


@inner
def load_share(pack: Pack, current_a: float) -> float:
    """Return the nonlinear drop at a current over that at 1C."""
    c_rate = current_a * 3600 / pack.capacity_as
    return math.asinh(c_rate / KNEE_C_RATE) / math.asinh(1 / KNEE_C_RATE)
