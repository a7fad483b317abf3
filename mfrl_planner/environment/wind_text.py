"""Reading a wind as forecasts and airport reports write it."""

import re

from mfrl_planner.environment.wind import WindProfile
from mfrl_planner.errors import OptionError

KNOT_MPS = 1852 / 3600
_UNITS_MPS = {
    r"kts?|kn|knots?": KNOT_MPS,
    r"km/hr?|kmh|kph|kmph": 1 / 3.6,
    r"m/s(?:ec)?|mps|ms": 1.0,
    r"mph": 0.44704,
}
_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw".split()  # noqa: SIM905
_WORD = r"(?:north|south|east|west)"
_COMPASS_WORDS = re.compile(rf"\b{_WORD}(?:[ -]?{_WORD}){{0,2}}(?:erly)?\b")
_NUMBER, _UNIT = r"\d+(?:\.\d+)?(?![\d.])", "|".join(_UNITS_MPS)
_FROM = r"(?:from |out of )?(?:the )?"
_DIRECTION = (
    rf"{_FROM}(?:(?P<degrees>{_NUMBER}) ?(?:°|deg|degrees)? ?(?:t|true)?|(?P<point>[nesw]{{1,3}}))"
)
_SPEED = rf"(?P<speed>{_NUMBER}) ?(?P<unit>{_UNIT})?"
_GUST = (
    r"(?:,? ?(?:with )?(?:g|gusts?|gusting)(?: up to| to| of| at)? ?"
    rf"(?P<gust>{_NUMBER}) ?(?P<gust_unit>{_UNIT})?)?"
)
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<degrees>\d{{3}})(?=\d{{2,3}}(?![\d.])){_SPEED}{_GUST}",  # METAR
        rf"{_DIRECTION}(?: winds?)?(?: ?[@/] ?|,? at |, | |(?<=[nesw°])){_SPEED}{_GUST}",
        rf"{_SPEED}{_GUST},? (?=from|out|[nesw]){_DIRECTION}",
        rf"{_SPEED},? (?=from|out|[nesw]){_DIRECTION}{_GUST}",
    )
]
_AMBIGUITIES = {
    r"vrb|variable|\dv\d": "its direction varies; give the one that is worst for the mission",
    r"ward|(?<!gusts )(?<!gusting )(?<!gust )(?<!up )(?<!\d )\bto\b": (
        "a forecast names where the wind comes from, and this says where it goes"
    ),
    r"\d ?(?:-|\u2013|to) ?\d": "it gives a range; give one mean speed, and the gust after G",
    r"mag|\d ?°?m\b(?!/)": "its direction is magnetic; give it from true north",
    r"bft|beaufort|force": "a Beaufort force is a range of speeds; give one speed",
    r"\d,\d": "a comma could be a decimal mark or a separator; EAST,NORTH takes no unit",
}
EXAMPLES = "270@15kt, 'NW 8 m/s' or 27015G25KT"


def read_wind(text: str) -> WindProfile:
    """Read a forecast's wind, such as "270@15kt", "from NW at 20 km/h" or "27015G25KT".

    Raises:
        OptionError: The text is not such a wind, or could mean more than one.
    """
    words = re.sub(r"^winds?:? ", "", " ".join(text.lower().replace("º", "°").split()))
    if words == "calm":
        return WindProfile(speed_mps=0.0, from_deg=0.0)
    words = _COMPASS_WORDS.sub(
        lambda found: "".join(word[0] for word in re.findall(_WORD, found[0])), words
    )

    def refusal(cause: str) -> OptionError:
        return OptionError(f"wind is {text!r}, but {cause}")

    match = next(filter(None, (form.fullmatch(words) for form in _FORMS)), None)
    if match is None:
        causes = (cause for sign, cause in _AMBIGUITIES.items() if re.search(sign, words))
        raise refusal(next(causes, f"must give a direction, a speed and a unit, as in {EXAMPLES}"))
    parts = match.groupdict()
    unit, point, gust = parts["unit"] or parts["gust_unit"], parts.get("point"), parts["gust"]
    if unit is None:
        raise refusal("its speed has no unit; add kt, km/h, m/s or mph")
    if point and point not in _POINTS:
        raise refusal(f"{point.upper()} is not a point of the compass")
    try:
        return WindProfile(
            speed_mps=_in_mps(parts["speed"], unit),
            from_deg=22.5 * _POINTS.index(point) if point else float(parts["degrees"]),
            gust_mps=_in_mps(gust, parts["gust_unit"] or unit) if gust else None,
        )
    except OptionError as error:
        field, rest = str(error).split(" ", 1)
        name = {"speed_mps": "speed in m/s", "from_deg": "direction", "gust_mps": "gust"}[field]
        raise refusal(f"its {name} {rest.replace(', but must', ' and must')}") from None


def _in_mps(number: str, unit: str) -> float:
    return next(float(number) * mps for name, mps in _UNITS_MPS.items() if re.fullmatch(name, unit))
