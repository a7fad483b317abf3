"""The optimiser's cost and limit on snap, which approximate the rotors' limit on torque."""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3
from mfrl_planner.constraints.barrier import Softness, soft_barrier
from mfrl_planner.planning.methods.shaping.problem import Span

SNAP_LIMIT_WEIGHT_S = 0.15


@inlined
def snap_merit(span: Span, snap: Vec3, softness: Softness) -> tuple[float, Vec3, Mat3]:
    """Return the snap term's value, gradient and Hessian at one end of a span.

    Snap is linear on a span, so its ends bound it.
    """
    share = snap * (1 / span.snap_mps4)
    size = math.sqrt(dot(share, share) + 1)
    barrier = soft_barrier(size - math.sqrt(2), softness, SNAP_LIMIT_WEIGHT_S)
    normal = share * (1 / (size * span.snap_mps4))
    even = 2 * span.snap_weight + barrier.derivative / (size * span.snap_mps4**2)
    value = barrier.penalty - SNAP_LIMIT_WEIGHT_S * softness.mu * math.log(barrier.slack)
    hessian = isotropic(even) + outer(
        normal * (barrier.second_derivative - barrier.derivative / size), normal
    )
    return value + span.snap_weight * dot(snap, snap), snap * even, hessian
