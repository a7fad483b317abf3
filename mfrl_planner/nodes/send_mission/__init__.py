"""The `send_mission` command."""
