"""The part of a cell's voltage drop that the linear circuit cannot give.

The drop is linear in the current only while it is small. Beyond that, charge transfer adds a drop
like asinh(I) (the Butler-Volmer law), and diffusion one that builds up over minutes. Both last, so
they do not average out. They grow with the drop at 1C: they are nil in a warm LiPo, and over 0.1 V
in a cold Li-ion cell.
"""

import math

import numpy as np

from mfrl_planner.battery.circuit import Pack, source_at, with_resistance
from mfrl_planner.compiled.jit import inner, kernel

LINEAR_SHARE = 0.018  # of a full pack's voltage: the drop at 1C is linear up to 75 mV a cell
NONLINEAR_STD = 0.4  # of the drop beyond that; from a Panasonic 18650PF at -20 to 25 deg C
KNEE_C_RATE = 0.05  # where the asinh turns from linear to logarithmic
DIFFUSION_TIME_S = 200.0
MIN_RESISTANCE_SHARE = 0.2  # about a very cold cell's once it is warm


@inner
def _drop_at_1c_v(pack: Pack, soc: float) -> float:
    ohms = source_at(pack, soc)[1] + pack.rc_resistance_ohm + pack.slow_resistance_ohm
    return ohms * pack.capacity_as / 3600


@kernel
def nonlinear_std_v(pack: Pack, soc: float, resistance_factor: float = 1.0) -> float:
    """Return the standard deviation of each of the two drops at 1C, for the whole pack.

    `resistance_factor` is the real resistance over the pack's, as in the cold with no thermometer.
    """
    drop_v = max(resistance_factor, 1.0) * _drop_at_1c_v(pack, soc)
    return NONLINEAR_STD * max(drop_v - LINEAR_SHARE * pack.open_circuit_v[-1], 0.0)


@inner
def load_share(pack: Pack, current_a: float) -> float:
    """Return the nonlinear drop at a current over that at 1C."""
    c_rate = current_a * 3600 / pack.capacity_as
    return math.asinh(c_rate / KNEE_C_RATE) / math.asinh(1 / KNEE_C_RATE)


def bounding_packs(pack: Pack, stds: float) -> tuple[Pack, Pack] | None:
    """Return a pack that sags more by `stds` standard deviations, and one that sags less.

    Return None if the pack is linear. A cell sags more than the circuit at a light load or a low
    charge. It sags less at a heavy load, which also warms it.
    """
    if not (middle_v := nonlinear_std_v(pack, 0.5)):
        return None
    more_v = stds * np.hypot(middle_v, [nonlinear_std_v(pack, soc) for soc in pack.soc_points])
    less_share = stds * math.sqrt(2) * middle_v / _drop_at_1c_v(pack, 0.5)
    weak = pack._replace(open_circuit_v=pack.open_circuit_v - more_v)
    return weak, with_resistance(pack, max(1 - less_share, MIN_RESISTANCE_SHARE))
