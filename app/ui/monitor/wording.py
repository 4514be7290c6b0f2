"""The monitor's figures as text."""

from ..controls import digits

UNKNOWN = "–"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else digits.significant(value, 3 if value >= 10 else 2)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{figure(seconds)} s" if seconds >= 10 else f"{figure(1000 * seconds)} ms"


def rate(per_second: float | None) -> str:
    return UNKNOWN if per_second is None else f"{figure(per_second)} fps"


def size(count: int) -> str:
    return f"{figure(count / 2**30)} GiB" if count >= 2**30 else f"{figure(count / 2**20)} MiB"
