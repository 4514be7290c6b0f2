"""A Dataset in a notebook: a thumbnail beside its facts."""

import base64
import html
import math
import tempfile
from dataclasses import replace
from pathlib import Path

from floatscope.gl import Affine, FloatscopeError, Settings

from .data import file_locks
from .data.dataset import Dataset, from_array
from .data.summary import facts
from .exports import files
from .recipe import Recipe
from .run import headless

_SIDE = 256  # pixels, at most


def as_html(dataset: Dataset) -> str:
    grid = dataset.header.grid
    size = " × ".join(f"{side:.7g}" for side in grid.pixel_size or ())
    rows = [
        *facts(dataset),
        ("Shape", str(dataset.shape)),
        ("Pixel size", size and f"{size} {grid.unit}"),
        *(("Note", one) for one in dataset.notes),
    ]
    left = 'style="text-align:left"'
    cells = "".join(
        f"<tr><th {left}>{key}</th><td {left}>{html.escape(value)}</td></tr>" for key, value in rows if value
    )
    try:
        png = base64.b64encode(_thumbnail(dataset)).decode()
        style = f"width:{_SIDE}px;max-height:{_SIDE}px;object-fit:contain;image-rendering:pixelated"
        picture = f'<img alt="thumbnail" style="{style}" src="data:image/png;base64,{png}">'
    except FloatscopeError as error:
        picture = f"<p>No thumbnail. {html.escape(str(error))}</p>"
    # MathJax would take the text between two dollar signs for a formula.
    outer = 'class="tex2jax_ignore mathjax_ignore" style="display:flex;gap:1em;align-items:flex-start"'
    return f"<div {outer}>{picture}<table>{cells}</table></div>"


def _thumbnail(dataset: Dataset) -> bytes:
    """A preview of the middle layer, as an export would colour it."""
    header = dataset.header
    step = 2 ** max(0, math.ceil(math.log2(max(header.width, header.height) / _SIDE)))
    values = dataset.read(header.layers // 2, slice(0, header.height, step), slice(0, header.width, step))
    file_locks.let_go()
    colour = header.channels > 1 and not header.channel_names
    small = from_array(values if colour else values[..., 0], colour=colour)
    grid = header.grid.through(Affine(a=step, e=step))
    small = replace(small, header=replace(small.header, grid=grid))
    with tempfile.TemporaryDirectory() as folder, headless.processor(Settings()) as processor:
        path = Path(folder, "thumbnail.png")
        files.export(processor, small, Recipe(), path, files.ExportOptions())
        return path.read_bytes()
