"""The units that a heading may name. Each table maps a spelling to its factor to the SI unit."""

import math

Units = dict[str, float]


def spellings(factors: Units) -> Units:
    """Expand keys such as "ft foot feet" into one key for each spelling."""
    return {word: factor for words, factor in factors.items() for word in words.split()}


_DEGREE, _FAHRENHEIT = "deg degs degree degrees °", "f °f degf fahrenheit"

LENGTH = spellings(
    {"m meter meters metre metres": 1.0, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft foot feet": 0.3048}
)
ANGLE = spellings({"rad rads radian radians": 1.0, _DEGREE: math.pi / 180})
GEODETIC_DEGREES = spellings({f"{_DEGREE} dd decimaldegrees wgs84": 1.0})
DURATION = spellings({"s sec secs second seconds": 1.0, "ms": 1e-3, "min mins minutes": 60.0})
TIMESTAMP = DURATION | spellings(
    {
        "utc unix epoch": 1.0,
        "msec millis millisecond milliseconds": 1e-3,
        "us µs μs usec micros microsecond microseconds": 1e-6,
        "ns nsec nanosecond nanoseconds": 1e-9,
        "h hr hour hours": 3600.0,
    }
)
SPEED = spellings(
    {
        "m/s m/sec ms mps ms1": 1.0,
        "cm/s": 0.01,
        "km/h kmh kph kmph": 1 / 3.6,
        "mph": 0.44704,
        "kn kt kts knots": 1852 / 3600,
        "ft/s fps": 0.3048,
    }
)
ROTOR_SPEED = spellings({"rad/s rads radps radpers": 1.0, "rpm": math.pi / 30, "hz rps": math.tau})
MASS = spellings({"kg kilograms": 1.0, "g gram grams": 1e-3, "lb lbs": 0.45359237})
VOLTAGE = spellings({"v volt volts": 1.0, "mv millivolts": 1e-3})
CURRENT = spellings({"a amp amps ampere amperes": 1.0, "ma milliamps": 1e-3, "ca": 1e-2})
CHARGE_AH = {"ah": 1.0, "mah": 1e-3}
TEMPERATURE_C = spellings({"c °c degc celsius degreesc k kelvin": 1.0, _FAHRENHEIT: 5 / 9})
# What a unit reads at 0 deg C: si_value = (value - offset) * factor.
OFFSETS = spellings({"k kelvin": 273.15, _FAHRENHEIT: 32.0})
