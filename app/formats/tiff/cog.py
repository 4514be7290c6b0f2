"""Cloud-optimised GeoTIFF. GDAL makes the overviews and the layout, from a plain GeoTIFF beside the file."""

import tempfile
from dataclasses import replace
from pathlib import Path

from floatscope.gl import Descriptor

from ..access import parallel
from ..access.bands import Bands
from ..geo import gdal
from ..integers import INTEGERS
from . import writing


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    with tempfile.TemporaryDirectory(prefix=".floatscope-", suffix=".part", dir=path.parent) as folder:
        plain, made = Path(folder, "plain.tif"), Path(folder, "made.tif")
        writing.write(plain, replace(header, flavour="cog"), bands, "")
        gdal.copy_as_cog(
            plain,
            made,
            {writing.RECIPE_ITEM: recipe.encode().hex()} if recipe else {},
            BLOCKSIZE=256,
            COMPRESS="DEFLATE",
            PREDICTOR="YES",
            BIGTIFF="IF_SAFER",
            NUM_THREADS=parallel.cores(),
            # Whole numbers may be classes, of which a mean is none.
            OVERVIEW_RESAMPLING="NEAREST" if INTEGERS in header.native else "AVERAGE",
        )
        made.replace(path)


def omissions(header: Descriptor) -> list[str]:
    placed = header.grid.transform or header.native.get("control points") or header.native.get("rpcs")
    return [*writing.omissions(header), *["It has no place on a map, as its source has none."] * (not placed)]
