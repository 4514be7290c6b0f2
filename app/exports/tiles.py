"""Cuts the result of a mosaic into one output for each of its tiles."""

import math
from pathlib import Path

from floatscope.gl import Affine, Descriptor, FloatscopeError, Region

from ..data.dataset import Content
from ..formats.mosaic.raster import Mosaic
from . import targets


def tile_outputs(dataset: Content, pattern: Path) -> dict[Path, Region]:
    """Each tile's output, with where the tile lies. Empty unless it is a mosaic, and `pattern` has {stem}."""
    if not isinstance(dataset, Mosaic) or targets.STEM not in str(pattern):
        return {}
    jobs = [(tile.path, targets.named_after(tile.path, str(pattern))) for tile in dataset.tiles]
    targets.check_distinct(jobs)
    return {output: tile.place.region for (_, output), tile in zip(jobs, dataset.tiles, strict=True)}


def in_result(
    outputs: dict[Path, Region], mosaic: Descriptor, result: Descriptor, wanted: Region
) -> tuple[dict[Path, Region], list[str]]:
    """The same in a result's pixels, less the tiles outside `wanted`; and a note if there are any."""
    to_result = mosaic.pixels_in(result)
    if to_result is None:
        raise FloatscopeError(
            "The result no longer lies on the tiles' plane, so it cannot be cut into them. "
            f"Leave out {targets.STEM} to write it as one file."
        )
    regions = {path: _centred_in(to_result, region).within(wanted) for path, region in outputs.items()}
    if not (kept := {path: region for path, region in regions.items() if region.area}):
        raise FloatscopeError("The result lies in a gap between the tiles, so there is nothing to write.")
    outside = len(outputs) - len(kept)
    note = f"The result leaves out {outside} of the {len(outputs)} tiles, which get no file."
    return kept, [note] if outside else []


def _centred_in(to_result: Affine, region: Region) -> Region:
    """The pixels whose centres lie in the box around the region's image. Tiles that adjoin then still do."""
    xs, ys = zip(*(to_result(x, y) for x in region[::2] for y in region[1::2]), strict=True)
    return Region(*(math.ceil(round(edge, 6) - 0.5) for edge in (min(xs), min(ys), max(xs), max(ys))))
