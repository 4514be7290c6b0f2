"""What a CRS's well-known text says at a glance, for formats that are read without GDAL."""

import re


def crs_name(wkt: str) -> str:
    """Its EPSG code if it ends with one, or else the text itself."""
    code = re.search(r'(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*\]\s*$', wkt)
    return f"EPSG:{code[1]}" if code else wkt


def is_geographic(wkt: str) -> bool:
    return wkt.lstrip().upper().startswith(("GEOGCS", "GEOGCRS"))
