"""Quantities as the report writes them."""


def percent(soc: float) -> str:
    return f"{100 * soc:.1f} %"


def clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02}"


def distance_text(distance_m: float) -> str:
    if distance_m >= 1000:
        return f"{distance_m / 1000:,.2f} km"
    return f"{distance_m:.{int(distance_m < 100)}f} m"
