"""The CRS in a GeoTIFF's key directory, read and made without GDAL wherever that is possible."""

import io
import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tifffile

from floatscope.gl import Descriptor, Projection

from ...data.notes import noting_warnings
from ..failures import not_installed
from ..geo import epsg, wkt
from ..geo.crs import DEGREE, Body, Crs, cylindrical, from_wkt
from ..registry import installed

DIRECTORY, DOUBLES, TEXT = 34735, 34736, 34737  # the tags

_MODEL, _RASTER, _CITATION = 1024, 1025, 1026
_GEOGRAPHIC_CRS, _ANGULAR_UNIT, _ANGULAR_SIZE = 2048, 2054, 2055
_ELLIPSOID = (2057, 2059, 2058)  # as Body.of takes them
_PROJECTED_CRS, _PROJECTED_CITATION, _METHOD, _LINEAR_UNIT, _LINEAR_SIZE = 3072, 3073, 3075, 3076, 3077
_PARALLEL, _ORIGIN, _FALSE_NORTHING, _CENTRE, _SCALE = 3078, 3081, 3083, 3089, 3092
_VERTICAL_CRS, _VERTICAL_UNIT, _VERTICAL = 4096, 4099, range(4096, 5120)
_PROJECTED, _GEOGRAPHIC, _USER_DEFINED = 1, 2, 32767  # values of _MODEL; the last of any key
_AREA, _POINT = 1, 2  # of _RASTER
_MERCATOR, _EQUIRECTANGULAR = 7, 17  # of _METHOD
_WKT = "ESRI PE String = "  # begins a citation that holds a CRS for which there are no keys


@dataclass(frozen=True)
class Keys:
    tags: Mapping[int, Any]  # the values of the three tags

    @classmethod
    def of(cls, page: tifffile.TiffPage) -> "Keys":
        return cls({tag: page.tags.valueof(tag) for tag in (DIRECTORY, DOUBLES, TEXT) if tag in page.tags})

    @classmethod
    def of_codes(cls, codes: Mapping[int, int]) -> "Keys":
        entries = [(key, 0, 1, value) for key, value in sorted({_RASTER: _AREA, **codes}.items())]
        return cls({DIRECTORY: (1, 1, 0, len(entries), *itertools.chain(*entries))})

    @property
    def at_centres(self) -> bool:
        """Whether the file's coordinates are those of pixel centres, and not of corners."""
        return self._number(_RASTER) == _POINT

    def crs(self) -> Crs:
        model = self._number(_MODEL)
        code = int(self._number(_GEOGRAPHIC_CRS if model == _GEOGRAPHIC else _PROJECTED_CRS))
        known = 0 < code < _USER_DEFINED
        name = f"EPSG:{code}" if known else "user-defined" if _MODEL in self._entries else None
        body = Body.of(*map(self._number, _ELLIPSOID))
        if self._wkt and not known:
            crs = from_wkt(self._wkt)._replace(name=name)
        elif model == _GEOGRAPHIC:
            radians = epsg.RADIANS.get(int(self._number(_ANGULAR_UNIT)), self._number(_ANGULAR_SIZE))
            crs = Crs.of_angles(name, body.radius, radians)
        else:
            crs = Crs.of_lengths(name, self._projection(code, body) if name else Projection())
        unit, vertical = int(self._number(_VERTICAL_UNIT)), int(self._number(_VERTICAL_CRS))
        unit = unit or (epsg.height_unit(vertical) if 0 < vertical < _USER_DEFINED else 0)
        return crs._replace(height_unit=epsg.LENGTHS[unit][0]) if unit in epsg.LENGTHS else crs

    def horizontal(self, name: str | None) -> "Keys":
        """Without the vertical CRS, from which GDAL would take the unit of values that are not heights.

        `name` is that of the horizontal one. Some files have a compound CRS's code in its place.
        """
        kept = {key: entry for key, entry in self._entries.items() if key not in _VERTICAL}
        if len(kept) < len(self._entries):  # the citation names the compound CRS
            kept.pop(_CITATION, None)
        code = re.fullmatch(r"EPSG:(\d+)", name or "")
        coded = self._number(_MODEL) == _PROJECTED and 0 < self._number(_PROJECTED_CRS) < _USER_DEFINED
        if code and int(code[1]) < _USER_DEFINED and coded:
            kept[_PROJECTED_CRS] = (0, 1, int(code[1]))
        keys = self._with(kept)
        flat = wkt.horizontal(keys._wkt)
        return keys if flat == keys._wkt else keys._citing(flat)

    def _projection(self, code: int, body: Body) -> Projection:
        listed = epsg.projected(code).projection
        if listed.kind != "flat":
            return listed
        metres, method = self._metres() or listed.metres, self._number(_METHOD)
        if method not in (_MERCATOR, _EQUIRECTANGULAR):
            return Projection(metres)
        return cylindrical(
            "mercator" if method == _MERCATOR else "equirectangular",
            metres,
            body,
            parallel=self._number(_PARALLEL) * DEGREE,
            scale=self._number(_SCALE),
            false_northing=self._number(_FALSE_NORTHING),
            origin=(self._number(_CENTRE) or self._number(_ORIGIN)) * DEGREE,
        )

    def _metres(self) -> float:
        """In the unit of x and y; 0 if the keys do not say."""
        if unit := int(self._number(_LINEAR_UNIT)):
            return epsg.LENGTHS[unit][1] if unit in epsg.LENGTHS else max(self._number(_LINEAR_SIZE), 0.0)
        # Of a compound CRS, GDAL gives only the codes and the name, as in "NAD83 / Ohio North (ftUS) + ...".
        name = self._text(_CITATION).partition(" + ")[0]
        return epsg.LENGTHS[9003 if name.endswith("(ftUS)") else 9002][1] * name.endswith(("(ft)", "(ftUS)"))

    @property
    def _entries(self) -> dict[int, tuple[int, ...]]:
        """By key: the tag that holds its value or 0, a count, and the value or its offset in that tag."""
        words = [int(word) for word in np.ravel(self.tags.get(DIRECTORY, ()))]
        return {words[i]: tuple(words[i + 1 : i + 4]) for i in range(4, len(words) - 3, 4)}

    def _number(self, key: int) -> float:
        """0 where there is no finite one."""
        tag, _, value = self._entries.get(key, (0, 0, 0))
        found = (
            np.ravel(self.tags.get(DOUBLES, ()))[value : value + 1] if tag == DOUBLES else [value * (not tag)]
        )
        return next((float(one) for one in found if math.isfinite(one)), 0.0)

    def _text(self, key: int) -> str:
        tag, count, start = self._entries.get(key, (0, 0, 0))
        text = self._bytes[start : start + count] if tag == TEXT else b""
        return text.decode(errors="replace").rstrip("|\0")

    @property
    def _bytes(self) -> bytes:
        text = self.tags.get(TEXT, b"")
        return text if isinstance(text, bytes) else str(text).encode()

    @property
    def _wkt(self) -> str:
        return self._text(_PROJECTED_CITATION).partition(_WKT)[2]

    def _with(self, entries: Mapping[int, tuple[int, ...]]) -> "Keys":
        if not entries:
            return Keys({})
        words = itertools.chain(*((key, *entry) for key, entry in sorted(entries.items())))
        return Keys({**self.tags, DIRECTORY: (*self.tags[DIRECTORY][:3], len(entries), *words)})

    def _citing(self, text: str) -> "Keys":
        citation = f"{_WKT}{text}|".encode()
        keys = self._with({**self._entries, _PROJECTED_CITATION: (TEXT, len(citation), len(self._bytes))})
        return Keys({**keys.tags, TEXT: self._bytes + citation})

    @classmethod
    def for_header(cls, header: Descriptor) -> "Keys":
        """Its file's own, or else those for its CRS."""
        if own := header.native.get("geokeys"):
            return cls(own)
        text = header.native.get("wkt") or header.grid.crs
        if not text:
            return cls({})
        if text == "EPSG:4326":
            return cls.of_codes({_MODEL: _GEOGRAPHIC, _GEOGRAPHIC_CRS: 4326})
        if not installed("rasterio"):
            return cls._for_code(header.grid.crs or "", text)
        from ..geo import gdal

        with noting_warnings(), tifffile.TiffFile(io.BytesIO(gdal.sample_geotiff(text))) as sample:
            keys = cls.of(sample.pages.first)
        # GDAL has no keys for a rotated pole, and drops a satellite's sweep axis. It does read them as WKT.
        if _MODEL in keys._entries and not re.search("sweep[= ]x", text, re.IGNORECASE):
            return keys
        return cls.of_codes({_MODEL: _USER_DEFINED})._citing(gdal.wkt_of(gdal.parse_crs(text), "WKT2_2019"))

    @classmethod
    def _for_code(cls, name: str, text: str) -> "Keys":
        code, crs = re.fullmatch(r"EPSG:(\d+)", name), from_wkt(text)
        if not (code and int(code[1]) < _USER_DEFINED and re.match("PROJ|GEOG", text)):
            raise not_installed("putting this CRS into a GeoTIFF", "rasterio")
        if crs.geographic:
            return cls.of_codes({_MODEL: _GEOGRAPHIC, _GEOGRAPHIC_CRS: int(code[1])})
        codes = {_MODEL: _PROJECTED, _PROJECTED_CRS: int(code[1])}
        for unit, (_, metres) in epsg.LENGTHS.items():
            if math.isclose(metres, crs.projection.metres):
                codes[_LINEAR_UNIT] = unit
        return cls.of_codes(codes)
