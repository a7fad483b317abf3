"""Quantities as the report writes them."""


def percent(soc: float) -> str:
    """Format a fraction as a percentage."""
    return f"{100 * soc:.1f} %"


def clock(time_s: float) -> str:
    """Format seconds as minutes:seconds."""
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02}"
