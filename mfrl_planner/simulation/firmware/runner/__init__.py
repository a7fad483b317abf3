"""Checking, starting and ending a firmware's process."""
