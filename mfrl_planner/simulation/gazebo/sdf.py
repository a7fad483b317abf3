"""Gazebo's description of an aircraft and its world, from the numbers of the vehicle file."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import VehicleError
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

WORLD, MODEL, BODY = "flight", "aircraft", "body"
MOTOR_TOPIC = "motor_speeds"
ROTOR_SHARE = 1e-4  # of the mass and inertia; the vehicle file has none, but a link must
TOP_JOINT_RAD_PER_S = 100.0  # rotors are turned slower than life, to stay well inside a step
INERTIA_TOLERANCE = 0.05
GROUND_SIZE_M = 1e5
Tree = dict[str, Any]  # "@name" is an attribute, and a list is a repeated element


class Slab(NamedTuple):
    """A square of level ground, by its middle. An aircraft that stands on it is at `height_m`."""

    x_m: float = 0.0
    y_m: float = 0.0
    height_m: float = 0.0
    width_m: float = GROUND_SIZE_M


def rotor_slowdown(plant: Plant) -> float:
    """Return the ratio of a rotor's real speed to the speed of its joint in Gazebo."""
    return float(plant.top_speed_rad_per_s / TOP_JOINT_RAD_PER_S)


def world_sdf(
    plant: Plant,
    step_s: float,
    ground: bool | Sequence[Slab],
    visible: bool,
    start_m: Sequence[float] = (0.0, 0.0, 0.0),
) -> str:
    """Return the SDF text of a world with this aircraft in it.

    The aircraft's origin is its centre of gravity, which rests on plain ground at z = 0.
    """
    hubs_m = _hubs_m(plant)
    height_m = 0.25 * float(np.linalg.norm(hubs_m, axis=1).max())
    # This plugin only keeps the wind that the rotors feel, and takes a new one within a step.
    at_once = {"time_for_rise": step_s}
    wind = {"horizontal": {"magnitude": at_once, "direction": at_once}, "vertical": at_once}
    plugins = [_plugin("Physics", "physics"), _plugin("WindEffects", "wind-effects") | wind]
    models = [_aircraft(plant, hubs_m, height_m) | {"pose": (*start_m, 0, 0, 0)}]
    slabs = [Slab()] if ground is True else ground or []
    models += [_ground(number, slab, height_m / 2) for number, slab in enumerate(slabs)]
    if visible:
        plugins.append(_plugin("SceneBroadcaster", "scene-broadcaster"))
    world = {
        "@name": WORLD,
        "gz:policies": {"include_server_config_plugins": "false"},
        "physics": {"@name": "step", "@type": "dart", "max_step_size": step_s}
        | {"real_time_factor": 0},  # as fast as it is asked to go
        "gravity": (0, 0, -GRAVITY_MPS2),
        "wind": {"linear_velocity": plant.physics.wind_mps},
        "plugin": plugins,
        "light": {"@name": "sun", "@type": "directional", "direction": (-0.4, 0.2, -1)},
        "model": models,
    }
    root = Element("sdf", {"version": "1.9", "xmlns:gz": "http://gazebosim.org/schema"})
    _append(root, "world", world)
    indent(root)
    return tostring(root, "unicode")


def _hubs_m(plant: Plant) -> Floats:
    roll_m, pitch_m, _ = plant.levers_m[: plant.physics.rotor_count].T
    return np.column_stack([-pitch_m, roll_m, np.zeros_like(roll_m)])


def _feasible_inertia(inertia_kg_m2: Floats) -> Floats:
    """Cap each moment at the sum of the other two, which a measurement may slightly exceed."""
    limit = (1 - 1e-6) * (inertia_kg_m2.sum() - inertia_kg_m2)
    if (inertia_kg_m2 > (1 + INERTIA_TOLERANCE) * limit).any():
        raise VehicleError(
            "Gazebo cannot fly this airframe.inertia_kg_m2: one moment exceeds the other two's sum"
        )
    return np.minimum(inertia_kg_m2, limit)


def _aircraft(plant: Plant, hubs_m: Floats, height_m: float) -> Tree:
    mass_kg, inertia = plant.physics.mass_kg, _feasible_inertia(plant.physics.inertia_kg_m2)
    rotor_kg, rotor_inertia = ROTOR_SHARE * mass_kg, np.full(3, ROTOR_SHARE * inertia.min())
    width_m, length_m = np.ptp(hubs_m[:, 1]), np.ptp(hubs_m[:, 0])
    spacing_m = min(math.dist(*pair) or math.inf for pair in combinations(hubs_m, 2))
    body = {
        "@name": BODY,
        "inertial": _inertial(mass_kg - len(hubs_m) * rotor_kg, inertia),
        "collision": {"@name": "legs", "geometry": _box(length_m, width_m, height_m)},
        "visual": [_visual("hull", _box(length_m / 2, width_m / 3, height_m), "0.9 0.4 0.1")],
    }
    model: Tree = {"@name": MODEL, "link": [body], "joint": [], "plugin": []}
    for rotor, hub_m in enumerate(hubs_m):
        name, reach_m = f"rotor_{rotor}", math.hypot(*hub_m)
        arm = _visual(f"arm_{rotor}", _box(reach_m, height_m / 3, height_m / 4), "0.2 0.2 0.2")
        arm["pose"] = (*hub_m / 2, 0, 0, math.atan2(hub_m[1], hub_m[0]))
        body["visual"].append(arm)  # type: ignore[attr-defined]
        blade = _visual("blade", _box(0.8 * spacing_m, height_m / 2, height_m / 10), "0.1 0.3 0.9")
        blade["pose"] = (0, 0, height_m / 4, 0, 0, 0)
        link = {"@name": name, "pose": (*hub_m, 0, 0, 0), "visual": blade}
        model["link"].append(link | {"inertial": _inertial(rotor_kg, rotor_inertia)})
        joint = {"@name": f"{name}_joint", "@type": "revolute", "axis": {"xyz": (0, 0, 1)}}
        model["joint"].append(joint | {"parent": BODY, "child": name})
        model["plugin"].append(_motor(plant, rotor, name))
    return model


def _motor(plant: Plant, rotor: int, link: str) -> Tree:
    yaw_lever_m = plant.levers_m[rotor, 2]
    return _plugin("MulticopterMotorModel", "multicopter-motor-model") | {
        "robotNamespace": MODEL,
        "commandSubTopic": MOTOR_TOPIC,
        "motorNumber": rotor,
        "linkName": link,
        "jointName": f"{link}_joint",
        "motorType": "velocity",
        "turningDirection": "cw" if yaw_lever_m > 0 else "ccw",
        "timeConstantUp": plant.spin_up_s,
        "timeConstantDown": plant.spin_down_s,
        "maxRotVelocity": plant.top_speed_rad_per_s,
        "motorConstant": plant.physics.thrust_coefficient,
        "momentConstant": abs(yaw_lever_m),
        "rotorDragCoefficient": plant.rotor_drag,
        "rollingMomentCoefficient": 0,
        "rotorVelocitySlowdownSim": rotor_slowdown(plant),
    }


def _ground(number: int, slab: Slab, legs_m: float) -> Tree:
    box = _box(slab.width_m, slab.width_m, 10.0)  # thick, so that no fall steps through it
    shown_m = min(slab.width_m, 2e3)
    link = {
        "@name": "slab",
        "collision": {"@name": "slab", "geometry": box},
        "visual": _visual("grass", _box(shown_m, shown_m, 10.0), "0.45 0.6 0.4"),
    }
    pose = (slab.x_m, slab.y_m, slab.height_m - legs_m - 5, 0, 0, 0)
    name = f"pad_{number}" if number else "ground"
    return {"@name": name, "static": "true", "pose": pose, "link": link}


def _plugin(name: str, library: str) -> Tree:
    return {"@name": f"gz::sim::systems::{name}", "@filename": f"gz-sim-{library}-system"}


def _inertial(mass_kg: float, inertia_kg_m2: Floats) -> Tree:
    inertia = dict(zip(("ixx", "iyy", "izz"), inertia_kg_m2, strict=True))
    return {"mass": mass_kg, "inertia": inertia}


def _box(*size_m: float) -> Tree:
    return {"box": {"size": size_m}}


def _visual(name: str, geometry: Tree, colour: str) -> Tree:
    material = {"ambient": f"{colour} 1", "diffuse": f"{colour} 1"}
    return {"@name": name, "geometry": geometry, "material": material}


def _append(parent: Element, tag: str, content: Any) -> None:
    if tag.startswith("@"):
        parent.set(tag[1:], content)
    elif isinstance(content, list):
        for item in content:
            _append(parent, tag, item)
    elif isinstance(content, dict):
        element = SubElement(parent, tag)
        for key, value in content.items():
            _append(element, key, value)
    else:
        SubElement(parent, tag).text = " ".join(map(str, np.atleast_1d(content).tolist()))
