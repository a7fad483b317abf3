"""Plans as files: for other programs, and for an autopilot to fly."""

from mfrl_planner.export.autopilot_file import AutopilotExport, export_mission
from mfrl_planner.export.crazyswarm import export_crazyswarm
from mfrl_planner.export.plan_json import StoredPlan, export_json, read_plan
from mfrl_planner.export.setpoints import export_setpoints

__all__ = [
    "AutopilotExport",
    "StoredPlan",
    "export_crazyswarm",
    "export_json",
    "export_mission",
    "export_setpoints",
    "read_plan",
]
