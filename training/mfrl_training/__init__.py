"""Offline training of the models that mfrl_planner runs."""
