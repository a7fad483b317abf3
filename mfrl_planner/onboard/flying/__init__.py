"""Flying missions and coming home in time. Start at `pilot.py`; docs/flying.md is the manual."""
