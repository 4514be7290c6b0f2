"""The kinds of range that the window offers."""

from floatscope.gl import Range

RANGE_MODES = {
    "percentile": "Percentiles",
    "minmax": "Min to max",
    "zscale": "ZScale",
    "symmetric": "Symmetric",
    "fixed": "Numbers",
}


def modes_with(mode: str, auto: bool = False) -> list[tuple[str, str]]:
    """Their names and words. `auto` is listed only where it is asked for, or is the `mode` in use."""
    modes = RANGE_MODES | ({"auto": "Auto"} if auto or mode == "auto" else {})
    return [(name, word) for word, name in modes.items()]


def in_mode(mode: str, limits: tuple[float, float]) -> Range:
    """Numbers start from the `limits` that are in force."""
    if mode == "fixed":
        return Range("fixed", *limits)
    return Range() if mode == "percentile" else Range.parse(mode)
