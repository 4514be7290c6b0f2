"""A Dataset in a notebook: a thumbnail beside its facts."""

import base64
import html
import io
from dataclasses import replace

from floatscope.gl import FloatscopeError, Settings

from .data import file_locks
from .data.dataset import Dataset
from .data.inputs import NO_INPUTS
from .data.summary import facts
from .exports.thumbnails import thumbnail
from .recipe import Recipe
from .recipe.first_picture import display_for
from .run import headless
from .run.processor import no_progress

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
    """A preview of the middle layer, in the colours that suit the file."""
    from PIL import Image  # importing the package loads no format's library

    header, png = dataset.header, io.BytesIO()
    recipe = Recipe(display=replace(display_for(header, ()), composite=(), channel=None))
    with headless.processor(Settings()) as processor:
        rgba = thumbnail(processor, dataset, recipe, NO_INPUTS, header.layers // 2, _SIDE, no_progress)
    file_locks.let_go()
    Image.fromarray(rgba).save(png, "PNG")
    return png.getvalue()
