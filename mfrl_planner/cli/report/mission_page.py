"""The report on one mission."""

import math
from functools import partial

from mfrl_planner.cli.own_flight import own_flight
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.report.charts import over_time
from mfrl_planner.cli.report.comparison import comparison_section
from mfrl_planner.cli.report.history import history_of
from mfrl_planner.cli.report.legs import legs_section
from mfrl_planner.cli.report.maps import route_section
from mfrl_planner.cli.report.page import Bullets, Facts, Page, Section
from mfrl_planner.cli.report.split import split_section
from mfrl_planner.cli.report.verdict import verdict_of
from mfrl_planner.cli.split import split_answer
from mfrl_planner.cli.summary import outcome_text
from mfrl_planner.energy.forecast import EnergyCorrection, power_std
from mfrl_planner.planning.autopilot import without_caps
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.split import split_autopilot_flight
from mfrl_planner.vehicle import Vehicle

_COMPASS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)


def mission_page(name: str, planner: Planner, plan: Plan, answer: PlanOutput) -> Page:
    """Return the report on a plan, with the title `name`."""
    vehicle, simulated = planner.vehicle, answer.simulated
    history = history_of(vehicle, plan.options, plan.power, plan.forecast)
    original, splits = own_flight(plan, vehicle), {"Flown as planned": answer.record["split"]}
    if original:
        options = without_caps(plan.options)
        find = partial(split_autopilot_flight, vehicle, plan.mission, options, original)
        splits["At the file's own speed"] = split_answer(plan.mission, find, "").record["split"]
    sections = [
        Section("Simulated flight", [Facts(simulated.facts)]) if simulated else None,
        split_section(plan.mission, splits),
        route_section(plan, history),
        over_time(plan, history, vehicle.battery),
        comparison_section(planner, plan, original),
        Section("Notes", [Bullets(plan.mission.notes)]) if plan.mission.notes else None,
        _basis(plan, vehicle),
        legs_section(plan, history),
    ]
    verdict = verdict_of(plan, original, vehicle.battery, answer)
    return Page(name, _conditions(plan), verdict, [each for each in sections if each])


def _conditions(plan: Plan) -> str:
    """The wind as a weather report gives it, so that one typed the wrong way round is noticed."""
    (east_mps, north_mps), payload_kg = plan.options.wind_mps, plan.options.payload_kg
    from_deg = round(math.degrees(math.atan2(-east_mps, -north_mps))) % 360
    compass = _COMPASS[round(from_deg / 45) % 8]
    wind = f"wind of {math.hypot(east_mps, north_mps):.3g} m/s from the {compass} ({from_deg:03}°)"
    load = f"{payload_kg:g} kg of payload" if payload_kg else "no payload"
    return f"{plan.vehicle_name}, {load}, {wind if east_mps or north_mps else 'still air'}"


def _basis(plan: Plan, vehicle: Vehicle) -> Section:
    battery, temperature_c = vehicle.battery, plan.options.battery_temperature_c
    temperature_c = battery.temperature_c if temperature_c is None else temperature_c
    correction = EnergyCorrection(
        plan.forecast.forecast_model, 1.0, plan.forecast.model_relative_std
    )
    facts = [
        ("Vehicle", f"{vehicle.name}. {vehicle.summary}"),
        ("Mass", f"{vehicle.airframe.mass_kg + plan.options.payload_kg:g} kg at take-off"),
        ("Pack", f"{battery.cells}S, {battery.capacity_ah:g} Ah, at {temperature_c:g} deg C"),
        (
            "Uncertainty",
            f"{100 * power_std(vehicle, correction):.2g} % in the power and "
            f"{100 * battery.capacity_relative_std:.3g} % in the capacity, as standard deviations",
        ),
        ("Method", f"{plan.options.method}: {outcome_text(plan)}"),
        ("Not known", "Terrain, obstacles, gusts, and any change in the wind"),
    ]
    return Section("Basis", [Facts(facts)])
