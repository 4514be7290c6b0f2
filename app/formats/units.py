"""One spelling for each unit of length, angle or time that files spell in many."""

import re

from floatscope.gl import length_symbol, metres_in

METRES = {unit: metres_in(unit) for unit in ("km", "m", "cm", "mm", "µm", "nm", "Å", "pm")}
_SPELLINGS = {
    "deg": "deg(rees?)?",
    "d": "days?",
    "h": "hours?|hrs?",
    "min": "minutes?",
    "s": "sec(onds?)?",
    "ms": "millisec(onds?)?|msec",
    "µs": "microsec(onds?)?|[uμ]s(ec)?",
    "ns": "nanosec(onds?)?|nsec",
    "": "pixels?|px|unknown|none",
}


def canonical(unit: object) -> str:
    text = str(unit or "").strip()
    if (symbol := length_symbol(text).removesuffix("US")) in (*METRES, "ft"):
        return symbol
    return next(
        (name for name, forms in _SPELLINGS.items() if re.fullmatch(forms, text, re.IGNORECASE)), text
    )


def in_unit(length: float, unit: str, wanted: str) -> float:
    """Unchanged unless both units are in METRES."""
    return length * (METRES[unit] / METRES[wanted]) if unit in METRES and wanted in METRES else length
