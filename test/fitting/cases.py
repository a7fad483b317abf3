"""An aircraft whose numbers all differ from those of `x500`, which the fits start from."""

from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of
from support.aircraft import altered

TRUE = altered(
    "x500",
    airframe={"body_drag_n_s2_per_m2": 0.035},
    rotors={"drag_n_s2_per_rad_m": 1.3e-4},
    power={
        "eta_w_per_n1_5": 6.6,
        "induced_share": 0.5,
        "climb_factor": 1.3,
        "profile_w_s2_per_m2_n0_5": 0.03,
        "axial_w_s2_per_m2_n0_5": 0.2,
        "avionics_w": 20,
    },
    limits={"descent_m_per_s": 3},
)
PAYLOADS_KG = (0.0, 0.3, 0.5, 0.0, 0.3, 0.5)
WINDS = ((0.0, 0.0), (3.0, 0.0), (-1.0, 2.0), (0.0, -4.0), (1.0, 1.0), (-2.5, -1.5))


def fitted(base, logs, **options):
    return fit_vehicle(base, [logged_flight_of(log) for log in logs], validate=False, **options)
