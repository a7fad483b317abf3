"""The vehicle file and the report that each kind of fit writes."""

from collections.abc import Sequence
from pathlib import Path

from mfrl_planner.cli.destinations import refuse_overwriting
from mfrl_planner.cli.output import Status, show, tell
from mfrl_planner.cli.report.page import Page, write_page
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.files import same_file
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.saving import save_vehicle


class FitOutputs:
    """Checked before the fit begins. Of the inputs, only the base may be replaced, by `out`."""

    def __init__(self, out: Path, report: Path, logs: Sequence[str], base: str) -> None:
        refuse_overwriting("--out", [str(out)], logs)
        refuse_overwriting("--report", [str(report)], [*logs, base])
        if report.resolve() == out.resolve() or same_file(str(report), str(out)):
            raise OptionError("--report and --out name the same file")
        self._out, self._report = out, report

    def write(self, vehicle: Vehicle, page: Page, summary: str, refusals: Sequence[str]) -> Status:
        save_vehicle(vehicle, self._out, overwrite=True)
        write_page(page, self._report)
        show(f"{summary}\n\nWrote {self._out} and {self._report}")
        for cause in refusals:
            tell(f"left out {cause}")
        return Status.REFUSED if refusals else Status.DONE


def require_logs(usable: int, refusals: Sequence[str]) -> None:
    if not usable:
        raise LogError("\n".join([*refusals, "no log can be used, so nothing was written"]))
