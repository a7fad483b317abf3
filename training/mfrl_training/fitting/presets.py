"""Making the fitted presets: `python -m mfrl_training.fitting.presets m100|racer FILE LOG...`."""

import argparse

from mfrl_planner.identification.battery.fit import identify_battery
from mfrl_planner.identification.editing import changed
from mfrl_planner.identification.vehicle.drag import BODY_DRAG, ROTOR_DRAG
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import read_flights
from mfrl_planner.identification.vehicle.power import MASS
from mfrl_planner.identification.vehicle.rotors import THRUST
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle import Vehicle, load_vehicle
from mfrl_planner.vehicle.estimation import estimate_vehicle
from mfrl_planner.vehicle.saving import save_vehicle
from mfrl_planner.vehicle.specification import Specification

RACER_MASS_KG, NEUROBEM_MASS_KG = 0.752, 0.772  # as published, and as it flew those logs


def m100_prior() -> Vehicle:
    """Return the M100 as `mfrl vehicle new` would estimate it, with higher speed limits."""
    sheet = Specification(name="m100", mass_kg=3.68, propeller_m=0.34, cells=6, capacity_ah=4.5)
    base = changed(estimate_vehicle(sheet), {MASS: 3.68}, "estimate, with the sensors that it flew")
    sizes = {"rotors.radius_m": 0.17, "battery.cells": 6, "battery.capacity_ah": 4.5}
    base = changed(base, sizes, "the stock propeller and pack")
    speeds = {"limits.speed_m_per_s": 17.0, "limits.climb_m_per_s": 5.0}
    return changed(base, speeds | {"limits.descent_m_per_s": 4.0}, "a choice of this preset")


def m100(paths: list[str]) -> Vehicle:
    """Return the `m100` preset, fitted to these flight logs."""
    vehicle = fit_vehicle(m100_prior(), read_flights(paths)[0], validate=False).vehicle
    vehicle = identify_battery(vehicle, [read_log(path) for path in paths]).vehicle
    summary = (
        "A DJI Matrice 100, fitted to flights by Rodrigues, Patrikar, Choudhry et al., "
        "Carnegie Mellon University (doi:10.1184/R1/12683453, CC BY 4.0)."
    )
    return vehicle.model_copy(update={"summary": summary})


def racer_prior() -> Vehicle:
    """Return the `racer` preset with each fitted value reset to a published or estimated one."""
    published = {
        THRUST: 1.5625e-6,
        "rotors.torque_n_m_s2_per_rad2": 1.9089e-8,
        "rotors.max_speed_rad_per_s": 2800.0,
    }
    base = changed(load_vehicle("racer"), published, "uzh-rpg/agile_flight")
    base = changed(base, {BODY_DRAG: 0.01, ROTOR_DRAG: 5.5e-5}, "estimate")
    return changed(base, {MASS: NEUROBEM_MASS_KG}).model_copy(update={"residual": None})


def racer(paths: list[str]) -> Vehicle:
    """Return the `racer` preset, fitted to these NeuroBEM logs."""
    vehicle = fit_vehicle(racer_prior(), read_flights(paths)[0]).vehicle
    summary = (
        "The University of Zurich's 0.75 kg racer. Its aerodynamics are fitted to the NeuroBEM "
        "flights of Bauersfeld, Kaufmann, Foehn, Sun and Scaramuzza; its power and pack are "
        "estimates."
    )
    vehicle = changed(vehicle, {MASS: RACER_MASS_KG})
    return vehicle.model_copy(update={"summary": summary})


def main() -> None:
    """Fit the preset that the command line names, and write its file."""
    recipes = {"m100": m100, "racer": racer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=recipes)
    parser.add_argument("file")
    parser.add_argument("logs", nargs="+")
    given = parser.parse_args()
    save_vehicle(recipes[given.preset](given.logs), given.file, overwrite=True)


if __name__ == "__main__":
    main()
