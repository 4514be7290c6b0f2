"""One spelling for each unit of length, angle or time that files spell in many."""

import re

METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "Å": 1e-10, "pm": 1e-12}
_SPELLINGS = {
    "km": "kilomet(er|re)s?",
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "µm": "[uμ]m|microns?|micromet(er|re)s?",
    "nm": "nanomet(er|re)s?",
    "Å": "angstroms?|å",
    "pm": "picomet(er|re)s?",
    "ft": "foot|feet|us survey foot",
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
    return next(
        (name for name, forms in _SPELLINGS.items() if re.fullmatch(forms, text, re.IGNORECASE)), text
    )


def in_unit(length: float, unit: str, wanted: str) -> float:
    """Unchanged unless both units are in METRES."""
    return length * (METRES[unit] / METRES[wanted]) if unit in METRES and wanted in METRES else length
