"""How thrust and torque are shared among the rotors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mfrl_planner import load_vehicle
from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.physics import mixer, physics_of
from support.aircraft import altered, ring


@pytest.mark.parametrize("count", [4, 6, 8])
def test_the_allocation_gives_the_thrust_and_torque_asked_for(count):
    layout = ring(count, 0.3, shift_m=0.04)
    thrusts = physics_of(altered("x500", rotors={"layout": layout})).allocation[:count]
    levers = np.cross([[mount["x_m"], mount["y_m"], 0] for mount in layout], [0, 0, 1])
    assert_allclose(thrusts.sum(axis=0), [1, 0, 0, 0], atol=1e-9)
    assert_allclose(levers[:, :2].T @ thrusts, [[0, 1, 0, 0], [0, 0, 1, 0]], atol=1e-9)


def test_a_clockwise_rotor_turns_the_body_anticlockwise():
    assert_allclose(mixer(load_vehicle("x500"))[3], 0.016 * np.array([1, -1, 1, -1]))


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ([mount | {"spin": "cw"} for mount in ring(4, 0.2)], "cannot control"),
        ([mount | {"y_m": 0} for mount in ring(4, 0.2)], "cannot control"),
        (ring(4, 0.2, shift_m=0.3), "does not surround"),
    ],
)
def test_a_layout_that_cannot_hover_is_refused(layout, cause):
    with pytest.raises(VehicleError, match=cause):
        physics_of(altered("x500", rotors={"layout": layout}))
