"""Units of length and of angle, in the spellings that files use."""

import functools
import re

# By symbol: the metres in one, and its other spellings. Only these ignore case, since mM and Mm are not mm.
_UNITS = {
    "km": (1e3, "km|kilomet(er|re)s?"),
    "m": (1.0, "met(er|re)s?"),
    "dm": (1e-1, "decimet(er|re)s?"),
    "cm": (1e-2, "centimet(er|re)s?"),
    "mm": (1e-3, "millimet(er|re)s?"),
    "µm": (1e-6, "(?-i:[uμ]m|UM)|microns?|micromet(er|re)s?"),
    "nm": (1e-9, "nanomet(er|re)s?"),
    "Å": (1e-10, "angstroms?|å"),
    "pm": (1e-12, "picomet(er|re)s?"),
    "mi": (1609.344, "(statute )?miles?"),
    "fathom": (1.8288, "fathoms?|fath"),
    "yd": (0.9144, "yards?"),
    "ftUS": (1200 / 3937, r"(u\.?s\.? ?(survey )?|survey )(ft|foot|feet)|(ft|foot|feet) ?\(?us\)?"),
    "ft": (
        0.3048,
        r"(international |intl |british |clarke'?s? )?(ft|foot|feet)( intl| international| \(.*)?",
    ),
    "in": (0.0254, "inch(es)?"),
}
ANGLES = {"deg": 3_600_000, "arcmin": 60_000, "arcsec": 1000, "mas": 1}  # the milliarcseconds in one
_ANGLE_FORMS = {
    "deg": "°|deg(rees?)?",
    "arcmin": "['′]|arc ?min(ute)?s?",
    "arcsec": "[\"″]|''|arc ?sec(ond)?s?",
    "mas": "mas|milliarcsec(ond)?s?",
}
SYMBOLS = (*_UNITS, *ANGLES)
_DATUM = re.compile(r"(?i) ?(a\.?m?\.?s\.?l\.?|msl| above .*| \(?(navd|ngvd|egm).*)$")  # as in "m a.s.l."


@functools.lru_cache(maxsize=256)
def length_symbol(unit: str) -> str:
    """Nothing for a unit that is not a length."""
    text = re.sub(r"[\s_-]+", " ", unit[:80].strip())
    found = (name for name, (_, forms) in _UNITS.items() if text == name or re.fullmatch(forms, text, re.I))
    return next(found, "")


def height_symbol(unit: str) -> str:
    """The same, where the unit may also say what a height is measured from."""
    return length_symbol(_DATUM.sub("", unit[:80].replace("_", " ").strip()))


def metres_in(unit: str) -> float:
    """0 for a unit that is not a length."""
    symbol = height_symbol(unit)
    return _UNITS[symbol][0] if symbol else 0.0


def angle_symbol(unit: str) -> str:
    """Nothing for a unit that is not an angle."""
    text = unit[:80].strip()
    return next((name for name, forms in _ANGLE_FORMS.items() if re.fullmatch(forms, text, re.I)), "")


def converted(size: float, unit: str, wanted: str) -> float:
    """0 unless both are lengths, or both angles. 39 nm is 0.039 µm, with no stray last digit."""
    have, want = metres_in(unit), metres_in(wanted)
    if not (have and want):
        have, want = (ANGLES.get(angle_symbol(one), 0) for one in (unit, wanted))
    if not (have and want):
        return 0.0
    return size if have == want else float(f"{size * have / want:.15g}")
