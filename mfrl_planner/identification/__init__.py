"""Identification of a vehicle and its battery from logs. It needs no torch, so it runs onboard."""
