"""The axes of a figure's picture, in the raster's own coordinates, and the way north."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from floatscope.gl import RESLICED, Descriptor

from ..data import coordinates
from ..data.prefixes import Prefixed, prefixed
from ..formats.captions import printable
from ..formats.geo.crs import is_rotated_pole
from ..formats.registry import installed
from .figure_keys import text_length

Direction = tuple[float, float]  # on the page: to the right, and up

_AGREEING = math.cos(math.radians(25))  # north at the corners, and at the centre
_TICK_SPACING = 0.45  # inches


class MapAxes:
    """Of a raster as it is stored. Its picture is seen the way up that the grid says."""

    def __init__(self, figure: Figure, header: Descriptor) -> None:
        self._header, self._system = header, coordinates.world(header) or coordinates.PIXELS
        grid = header.grid
        # The edges of the picture, in columns and rows that are counted by their centres.
        self._sides = (-0.5, header.width - 0.5)[:: -1 if grid.right_to_left else 1]
        self._ends = (-0.5, header.height - 0.5)[:: 1 if grid.bottom_up else -1]  # the bottom first
        sky = isinstance(self._system, coordinates.Sky)
        self.axes = self._of_sky(figure) if sky else self._of_plane(figure)

    def fit_ticks(self, width: float, height: float) -> None:
        """To a picture of this size in inches."""
        if isinstance(self._system, coordinates.Sky):
            for coordinate in self.axes.coords:  # type: ignore[attr-defined]
                coordinate.set_ticks(number=max(2, round(min(width, height) / _TICK_SPACING / 1.5)))
            return
        whole = self._system is coordinates.PIXELS
        for axis, length in ((self.axes.xaxis, width), (self.axes.yaxis, height)):
            for count in range(max(2, round(length / _TICK_SPACING)), 0, -1):
                axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
                step = np.diff(axis.get_majorticklocs()).min(initial=math.inf) / np.ptp(
                    axis.get_view_interval()
                )
                widest = max(
                    (text_length(label.get_text()) for label in axis.get_majorticklabels()), default=0
                )
                if axis is self.axes.yaxis or widest + 0.05 < step * length:
                    break

    def compass(self) -> dict[str, Direction]:
        """Empty where the raster lies on neither a map nor the sky, or north differs too much across it."""
        columns = np.array([self._header.width / 2, *np.repeat(self._sides, 2)])
        rows = np.array([self._header.height / 2, *self._ends, *self._ends])
        found = {name: self._on_page(steps) for name, steps in self._steps(columns, rows).items()}
        agree = all((ways @ ways[0] > _AGREEING).all() for ways in found.values())
        return {name: (float(ways[0, 0]), float(ways[0, 1])) for name, ways in found.items() if agree}

    def _steps(self, columns: Any, rows: Any) -> dict[str, Any]:
        """At each pixel, the (column, row) step towards each point of the compass."""
        system, grid = self._system, self._header.grid
        sky = isinstance(system, coordinates.Sky)
        if not (sky or (grid.transform and grid.crs)):
            return {}
        here, *beside = (
            np.array(system.places(columns + x, rows + y)).T for x, y in ((0, 0), (1, 0), (0, 1))
        )
        slopes = np.stack([place - here for place in beside], axis=2)
        if not np.isfinite(slopes).all():
            return {}
        ways: dict[str, Any] = {"N": (0.0, 1.0)}
        if sky:
            slopes[:, 0] = (slopes[:, 0] + 180) % 360 - 180
            ways["E"] = (1.0, 0.0)
        elif (text := self._header.native.get("wkt") or grid.crs or "") and not _has_plain_degrees(
            self._header
        ):
            ways = {"Grid N": ways["N"]}
            if installed("rasterio") and not grid.geographic:
                from ..formats.geo import gdal

                north = gdal.true_north(text, *here.T.tolist())
                ways = {"N": north} if np.isfinite(north).all() else {}
        to_pixels = np.linalg.pinv(slopes)
        return {name: (to_pixels @ np.asarray(way)[..., None])[..., 0] for name, way in ways.items()}

    def _on_page(self, steps: Any) -> Any:
        signs = np.sign([np.diff(self._sides)[0], np.diff(self._ends)[0]])
        ways = steps * signs * (pixel_proportions(self._header), 1)
        return ways / np.maximum(np.hypot(*ways.T), 1e-300)[:, None]

    def _of_plane(self, figure: Figure) -> Axes:
        """Along an edge, a coordinate is linear. On a turned grid each edge has the one that changes most."""
        system, axes = self._system, figure.add_axes((0, 0, 1, 1))
        (left, right), (bottom, top) = self._sides, self._ends
        along = np.array(system.places([left, right], [bottom, bottom]))
        up = np.array(system.places([left, left], [bottom, top]))
        (a, d), (b, e) = np.abs(np.diff(along).ravel()), np.abs(np.diff(up).ravel())
        order = (0, 1) if a * e >= b * d else (1, 0)
        unit, names = Prefixed(system.unit), list(system.names)
        if isinstance(system, coordinates.Globe):
            names = (
                ["Longitude", "Latitude"]
                if _has_plain_degrees(self._header)
                else ["Grid longitude", "Grid latitude"]
            )
        elif self._header.grid.crs and self._header.grid.transform:
            names = ["Easting", "Northing"]
        elif system is coordinates.PIXELS:
            unit = Prefixed("px")
        else:
            unit = prefixed(
                max(np.abs(along).max(), np.abs(up).max()), system.unit, eager=not self._header.grid.transform
            )
        if RESLICED in self._header.native and system is not coordinates.PIXELS:
            before, columns = self._header.native[RESLICED]
            names = ["y" if columns else "x", f"distance along {before.stack[before.extent.axis].name}"]
        axes.set_xlim(*map(unit.number, along[order[0]].tolist()))
        axes.set_ylim(*map(unit.number, up[order[1]].tolist()))
        for axis, which in zip((axes.xaxis, axes.yaxis), order, strict=True):
            axis.set_label_text(printable(f"{names[which]} ({unit.unit})" if unit.unit else names[which]))
            formatter = ScalarFormatter(useOffset=False)
            formatter.set_powerlimits((-5, 9))
            axis.set_major_formatter(formatter)
        return axes

    def _of_sky(self, figure: Figure) -> Axes:
        from astropy.visualization.wcsaxes import WCSAxes
        from astropy.wcs import WCS

        from ..formats.fits_cards import cards_of

        axes = WCSAxes(figure, (0, 0, 1, 1), wcs=WCS(cards_of(self._header), naxis=2))
        figure.add_axes(axes)
        axes.set_xlim(*self._sides)
        axes.set_ylim(*self._ends)
        for coordinate in axes.coords:
            name = self._system.names[coordinate.coord_type == "latitude"]
            coordinate.set_axislabel(printable(name), minpad=0.6)
            coordinate.set_ticklabel(exclude_overlapping=True)
            # The usual ones are written as maths, which would not stay text.
            coordinate.set_separator(("ʰ", "ᵐ", "ˢ") if name == "RA" else ("°", "′", "″"))
        found: Axes = axes
        return found


def pixel_proportions(header: Descriptor) -> float:
    """A pixel's width over its height on the ground, at the centre."""
    columns, rows = header.width / 2 + np.array([0.0, -1, -1]), header.height / 2 + np.array([0.0, 0, -1])
    width, height = np.diff(coordinates.distances(header.grid, columns, rows)[0])
    return float(width / height) if 0 < width < math.inf and 0 < height < math.inf else 1.0


def _has_plain_degrees(header: Descriptor) -> bool:
    return header.grid.geographic and not is_rotated_pole(header)
