"""`mfrl race`. It imports what it needs as it runs, so that `mfrl plan` does not wait for it."""

import gc
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mfrl_planner.cli.flags import Text, number_of, value_option
from mfrl_planner.cli.output import Status, json_line, refusing, show, tell
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import OptionError

UNFINISHED = 1


def race_command(
    track: Annotated[Text, value_option("split_s|FILE", "Default: the policy's own.")] = None,
    vehicle: Annotated[Text, value_option("NAME|FILE", "Default: the policy's own.")] = None,
    policy: Annotated[
        Text, value_option("DIR|FILE", "From mfrl-train race. Default: shipped.")
    ] = None,
    thrust_to_weight: Annotated[
        Text, value_option("X", "The highest to command. Default: 3.3.")
    ] = None,
    camera_offset: Annotated[
        str, value_option("DEG", "Look this far left of the next gate.")
    ] = "0",
    soc: Annotated[str, value_option("F", "Charge at the start.")] = "1",
    runs: Annotated[str, value_option("N", "Runs of three laps, from random starts.")] = "1",
    seed: Annotated[Text, value_option("N", "Seed of the starts. Default: random.")] = None,
    simulator: Annotated[
        str, value_option("builtin|gazebo", "What flies the aircraft.")
    ] = "builtin",
    report: Annotated[Text, value_option("FILE.html", "Write a page with plots of a lap.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Fly the neural racing controller round a track, in simulation.

    Exit status: 0 every run finished; 1 some did not; 2 something was refused.
    """
    from mfrl_planner.cli.commands.simulate import check_simulator
    from mfrl_planner.cli.report.page import write_page
    from mfrl_planner.cli.report.race_page import race_page, race_text
    from mfrl_planner.racing.policy import RacePolicy
    from mfrl_planner.racing.runs import RaceOptions, race, scores_of
    from mfrl_planner.racing.track import load_track
    from mfrl_planner.vehicle import load_vehicle

    gc.enable()
    with refusing([{}], as_json):
        check_simulator(simulator)
        if report is not None and not report.lower().endswith((".html", ".htm")):
            raise OptionError(f"--report is {report!r}, but must name a file that ends in .html")
        controller = RacePolicy(policy)
        domain = controller.domain
        usual = min(RaceOptions.thrust_to_weight, domain.thrust_to_weight[1])  # less for a weak one
        options = RaceOptions(
            usual
            if thrust_to_weight is None
            else number_of(thrust_to_weight, "--thrust-to-weight"),
            number_of(camera_offset, "--camera-offset"),
            number_of(soc, "--soc"),
            _whole(runs, "--runs"),
            secrets.randbits(31) if seed is None else _whole(seed, "--seed"),
        )
        unfamiliar = controller.retarget(
            domain.track if track is None else load_track(track),
            domain.vehicle if vehicle is None else load_vehicle(vehicle),
        )
        domain = controller.domain
        if unfamiliar:
            tell(unfamiliar)
        with announcing_compilation():
            results = race(controller, options, simulator == "gazebo")
        asked = {"track": domain.track.name, "vehicle": domain.vehicle.name, "simulator": simulator}
        record = asked | asdict(options) | scores_of(results) | {"trained_for_it": not unfamiliar}
        text = race_text(record)
        if report is not None:
            write_page(race_page(record, domain.track, results), Path(report))
            record["report"], text = report, f"{text}\nWrote the report to {report}."
    show(json_line(record) if as_json else text)
    raise typer.Exit(Status.DONE if record["completed"] == options.runs else UNFINISHED)


def _whole(text: str, flag: str) -> int:
    if not (text.isdecimal() and len(text) < 20):
        raise OptionError(f"{flag} is {text!r}, but must be a whole number, such as 20")
    return int(text)
