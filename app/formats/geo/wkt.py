"""What a CRS's well-known text says at a glance, for formats that are read without GDAL."""

import re


def crs_name(wkt: str) -> str:
    """Its EPSG code if it ends with one, or else the text itself."""
    code = re.search(r'(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*\]\s*$', wkt)
    return f"EPSG:{code[1]}" if code else wkt


def in_metres(wkt: str) -> bool:
    """Whether the last unit that it names, which is that of its axes, is the metre."""
    return re.findall(r'unit\["([^"]*)"', wkt.lower())[-1:] in (["metre"], ["meter"])


def is_geographic(wkt: str) -> bool:
    return wkt.lstrip().upper().startswith(("GEOGCS", "GEOGCRS"))
