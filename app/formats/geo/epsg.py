"""The little of the EPSG registry (version 12) that measuring needs, for a code that is read without GDAL."""

import math

from floatscope.gl import EARTH_RADIUS, Projection

from .crs import DEGREE, WGS84, Body, Crs, cylindrical

# A unit's name and its metres, by its code.
LENGTHS = {
    9001: ("metre", 1.0),
    9002: ("foot", 0.3048),
    9003: ("US survey foot", 1200 / 3937),
    9005: ("Clarke's foot", 0.3047972654),
    9036: ("kilometre", 1000.0),
    9095: ("British foot (1936)", 0.3048007491),
}
RADIANS = {9101: 1.0, 9102: DEGREE, 9103: DEGREE / 60, 9104: DEGREE / 3600, 9105: math.pi / 200}
METRE = 9001

# The longer runs of codes in which every projected CRS is in metres.
_IN_METRES = (
    "2000-2065 2067-2135 2161-2193 2315-2866 2931-2963 2995-3079 3103-3138 3141-3166 3168-3358 3366-3403 "
    "3701-3727 3761-3989 3993-4096 4462-5469 5479-5583 5627-5644 5659-6125 6204-6387 6634-6784 7374-7586 "
    "7692-8032 8677-9741 9761-10480 10626-10899 11012-11118 20004-20049 20064-22293 22307-23240 23433-24048 "
    "24600-26722 26891-27260 27391-29333 29873-30179 30339-32000 32100-32161 32180-32663 32700-32766"
)
# The vertical CRSs that are not in metres, by their unit.
_HEIGHTS = {
    9002: (5614, 6130, 6131, 6132, 8050, 8051, 8228, 8897),
    9003: (5702, 6358, 6359, 6360, 8052, 8053, 10919),
    9095: (5754,),
}
_CYLINDRICAL = {
    code: projection
    for codes, projection in (
        ((3857, 3785, 900913), cylindrical("mercator", 1, Body(EARTH_RADIUS))),
        ((3395, 3832), cylindrical("mercator", 1, WGS84)),
        ((3994,), cylindrical("mercator", 1, WGS84, parallel=-41 * DEGREE)),
        ((3388,), cylindrical("mercator", 1, Body.of(6378245, 298.3), parallel=42 * DEGREE)),
        ((5641,), cylindrical("mercator", 1, WGS84, parallel=-2 * DEGREE, false_northing=1e7)),
        (
            (3000, 3001, 3002, 5329, 5330, 5331),
            cylindrical("mercator", 1, Body.of(6377397.155, 299.1528128), scale=0.997, false_northing=9e5),
        ),
        ((4087, 32662), cylindrical("equirectangular", 1, WGS84)),
    )
    for code in codes
}


def projected(code: int) -> Crs:
    """Its unit is left open where it is not known."""
    runs = (map(int, run.split("-")) for run in _IN_METRES.split())
    metres = float(any(first <= code <= last for first, last in runs))
    return Crs.of_lengths(f"EPSG:{code}", _CYLINDRICAL.get(code, Projection(metres)))


def height_unit(code: int) -> int:
    """The code of a vertical CRS's unit."""
    return next((unit for unit, codes in _HEIGHTS.items() if code in codes), METRE)
