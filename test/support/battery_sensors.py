"""Faulty battery sensors: each turns a true reading into the one that is sent."""

from dataclasses import replace


def miscalibrated(voltage_gain=1.0, current_gain=1.0, **fields):
    def sensor(reading):
        voltage_v, current_a = voltage_gain * reading.voltage_v, current_gain * reading.current_a
        return replace(reading, **{"voltage_v": voltage_v, "current_a": current_a} | fields)

    return sensor


def frozen(*names):
    """These fields keep their first values, and the stamps go on."""
    held = {}

    def sensor(reading):
        for name in names:
            held.setdefault(name, getattr(reading, name))
        return replace(reading, **held)

    return sensor
