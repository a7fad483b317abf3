"""The report on one mission."""

from mfrl_planner.cli.report.charts import over_time
from mfrl_planner.cli.report.clearance import clearance_section
from mfrl_planner.cli.report.comparison import comparison_section
from mfrl_planner.cli.report.history import history_of
from mfrl_planner.cli.report.legs import legs_section
from mfrl_planner.cli.report.maps import route_section
from mfrl_planner.cli.report.page import Bullets, Facts, Page, Section, Text
from mfrl_planner.cli.report.split import split_section
from mfrl_planner.cli.report.verdict import verdict_of
from mfrl_planner.cli.summary import outcome_text
from mfrl_planner.cli.verdict import Assessment
from mfrl_planner.cli.weather.words import air_facts, wind_words
from mfrl_planner.energy.forecast import power_std
from mfrl_planner.environment import Environment
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle import Vehicle


def mission_page(name: str, planner: Planner, assessment: Assessment) -> Page:
    """Return the report on a mission's judged flight, with the title `name`."""
    vehicle, judged, split = planner.vehicle, assessment.judged, assessment.split
    history, notes = history_of(vehicle, judged), assessment.plan.mission.notes
    steps = {"Simulated flight": assessment.simulated, "Export": assessment.exported}
    sections = [
        *(
            Section(title, [Text(step.summary), Facts(step.facts)])
            for title, step in steps.items()
            if step
        ),
        split_section(judged.mission, split),
        route_section(judged, history, split),
        clearance_section(assessment.plan, judged, history),
        over_time(judged, history, vehicle.battery),
        comparison_section(planner, assessment),
        Section("Notes", [Bullets(notes)]) if notes else None,
        _basis(assessment, vehicle),
        legs_section(judged, history, split),
    ]
    verdict = verdict_of(assessment, vehicle.battery)
    return Page(name, _conditions(assessment.plan), verdict, [each for each in sections if each])


def _conditions(plan: Plan) -> str:
    payload_kg = plan.options.payload_kg
    load = f"{payload_kg:g} kg of payload" if payload_kg else "no payload"
    return f"{plan.vehicle_name}, {load}, {wind_words(plan)}"


def _basis(assessment: Assessment, vehicle: Vehicle) -> Section:
    plan, judged = assessment.plan, assessment.judged
    battery, temperature_c = vehicle.battery, plan.options.battery_temperature_c
    temperature_c = battery.temperature_c if temperature_c is None else temperature_c
    correction = judged.forecast.correction_of(judged.source.power)
    facts = [
        ("Vehicle", f"{vehicle.name}. {vehicle.summary}"),
        ("Mass", f"{vehicle.airframe.mass_kg + plan.options.payload_kg:g} kg at take-off"),
        ("Pack", f"{battery.cells}S, {battery.capacity_ah:g} Ah, at {temperature_c:g} deg C"),
        (
            "Uncertainty",
            f"{100 * power_std(vehicle, correction):.2g} % in the power and "
            f"{100 * battery.capacity_relative_std:.3g} % in the capacity, as standard deviations",
        ),
        *air_facts(plan),
        ("Flown by", judged.flown_by),
        ("The plan", f"{plan.options.method}: {outcome_text(plan)}"),
        ("Not known", _not_known(plan)),
    ]
    return Section("Basis", [Facts(facts)])


def _not_known(plan: Plan) -> str:
    environment = plan.options.environment or Environment()
    terrain = "the terrain between its samples, " if environment.has_relief else "terrain, "
    obstacles = "obstacles that the cloud lacks" if environment.obstacles else "obstacles"
    gusts = "" if environment.wind and environment.wind.gust_mps is not None else "gusts, "
    return f"{terrain}{obstacles}, {gusts}and any change in the wind".capitalize()
