"""What an export will be, quickly enough for a dialog. It takes the export's own way, at a smaller size."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from floatscope.gl import Array, Progress

from ..data.dataset import Content
from ..recipe import Recipe
from ..run.processor import Processor, selected
from .exported import Exported, whole
from .movies import Movie
from .options import ExportOptions, check_movie_size, settled
from .sizes import OutputSize

_LONGEST = 1200  # the side beyond which a preview is smaller than the export


class Preview(NamedTuple):
    rgba: Array  # of one picture or frame; for values, the picture that they make
    facts: str  # the file's size and what else cannot be seen


def preview(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    path: Path,
    options: ExportOptions,
    progress: Progress,
) -> Preview:
    """Raises what the export would, as far as that shows without all the values."""
    kind, options = settled(path, recipe, options)
    if kind == "data":
        recipe = replace(recipe, surface=None)
    exported = Exported.of(processor, dataset, recipe, replace(options, bits=8), progress)
    if kind == "figure":
        from .figures import Figure

        figure = Figure(exported, progress)
        dpi, rgba = figure.dpi, figure.pixels(_LONGEST)
        facts = "{:.0f} × {:.0f} mm at {:g} dpi".format(*(25.4 * side for side in figure.inches), dpi)
    elif kind == "sheet":
        from . import sheets

        sheet = sheets.draw(exported, progress)
        rgba, facts = sheet.rgba, f"{len(sheet.cells)} cells, {_sides(*sheet.rgba.shape[1::-1])}"
    else:
        size = options.size.of(*exported.own_size)
        if kind in ("movie", "frames"):
            movie = Movie(_reduced(exported, size))
            size = options.size.of(*movie.own_size)
            if kind == "movie":
                check_movie_size(*size)
            rgba = whole(movie.frames(progress, [movie.count // 2])[1])
            facts = f"{movie.count:,} frames of {_sides(*size)}"
            facts += f", {movie.count / movie.rate:.3g} s" * (kind == "movie")
        else:
            rgba, facts = _still(_reduced(exported, size), progress, values=kind == "data"), _sides(*size)
            facts = _of_values(exported) if kind == "data" else facts
        facts += ", and the bars below" * bool(options.colour_bar or options.scale_bar in (True, "below"))
    return Preview(rgba, " ".join((f"{facts}.", *exported.notes)))


def _reduced(exported: Exported, size: tuple[int, int]) -> Exported:
    if max(size) <= _LONGEST:
        return exported
    smaller = OutputSize(*(max(1, round(side * _LONGEST / max(size))) for side in size))
    return replace(exported, options=replace(exported.options, output_size=smaller))


def _still(exported: Exported, progress: Progress, *, values: bool) -> Array:
    layer = 0 if values and exported.root.extent != exported.plan.result.extent else exported.options.layer
    layers = selected(exported.root.extent, layer or 0).layers
    return whole(exported.dressed(*next(exported.stills(layers, [exported.region], progress)))[1])


def _of_values(exported: Exported) -> str:
    header = exported.plan.result.descriptor.of_layer(exported.options.layer).cropped(exported.region)
    dtype = exported.options.integers or header.dtype
    megabytes = header.extent.whole().pixels * header.channels * dtype.itemsize / 1e6
    return f"{str(header.extent).replace('×', ' × ')}, {dtype}, {megabytes:,.{int(megabytes < 10) * 2}f} MB"


def _sides(width: int, height: int) -> str:
    return f"{width:,} × {height:,} pixels"
