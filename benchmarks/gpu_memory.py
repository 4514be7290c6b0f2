"""The most GPU memory that `relief` holds, beside a cache that it can give up, in images of float32.

python benchmarks/gpu_memory.py [SIZE]        needs a display
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import floatscope
from floatscope.bench import cases, rasters
from floatscope.data.dataset import from_array
from floatscope.gl.device.pool import Pool
from floatscope.gl.device.textures import Texture
from floatscope.gl.settings import Settings
from floatscope.ui import stopwatch


@contextmanager
def watching(what: str, image_bytes: int) -> Iterator[None]:
    """Before each new texture, the cache is emptied and free textures are given back."""
    take, peak = Pool.take, 0

    def sparingly(pool: Pool, *shape: Any) -> Texture:
        nonlocal peak
        while pool._evict():
            pass
        pool.trim()
        texture = take(pool, *shape)
        peak = max(peak, pool.allocated)
        return texture

    with mock.patch.object(Pool, "take", sparingly):
        yield
    print(f"{what:32}{peak / image_bytes:6.2f}×", flush=True)


def main(size: int) -> None:
    values = rasters.terrain(size)[0]
    with tempfile.TemporaryDirectory() as folder, watching("an export", values.nbytes):
        floatscope.export(values, Path(folder, "relief.jpg"), recipe="relief")
    with stopwatch.opened(from_array(values), cases.RELIEF.recipe, Settings()) as window:
        stopwatch.run_until(window, window.is_settled)
        with watching("the window, as a slider moves", values.nbytes):
            for move in range(1, 11):
                recipe = window.document.recipe
                window.document.edit(
                    recipe.with_step(0, recipe.steps[0].with_values({"sigma": 1 + move / 10}))
                )
                stopwatch.run_until(window, lambda: True)
            stopwatch.run_until(window, window.is_settled)
        with watching("the window, in continuous mode", values.nbytes):
            stopwatch.continuous_frame_seconds(window, 0.2)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4096)
