"""How a pass whose invocations each compute a run of pixels is laid out on the device."""

import numpy as np
from numpy.typing import NDArray

from ..geometry import Region, Run
from .pool import Pool
from .programs import Code, generated
from .texels import TexelFormat
from .textures import Texture
from .work_groups import WIDTH, repeated


def in_group(run: Run) -> tuple[int, int]:
    """The runs of a work group, across and down. Both are powers of two, and 64 or more in all."""
    across = max(1, WIDTH >> (run.width - 1).bit_length())
    if run.margin:
        # The block that shares it is 32 pixels wide. Wide runs need more registers, and get fewer rows.
        rows = 64 if run.width == 1 else 32
        return across, max(64 // across, min(rows >> (run.height - 1).bit_length(), 256 // across))
    # Runs along a row lie one below the other, so that neighbouring invocations read neighbouring texels.
    return (2, WIDTH) if run.height == 1 else (across, 64 // across)


def stacked(run: Run, software: bool) -> int:
    """How many runs that lie side by side are drawn as fragments one below the other.

    llvmpipe computes 4×4 fragments together. Four rows of tall runs would touch more pages of memory than a
    processor keeps the addresses of, so it gets 16 runs of one row.
    """
    return 4 if software and run.height > 4 * run.width else 1


def packed_size(run: Run, format: TexelFormat, region: Region, stack: int) -> tuple[int, int, int]:
    """Of the RGBA texture into which the fragment back end draws runs: a texel of each layer for each.

    It serves all bands of a region, wherever that lies, so that the pool has it at hand.
    """
    width, height = region.width + 2 * run.width - 2, region.height + 2 * run.height - 2
    return -(-(width // run.width) // stack), height // run.height * stack, _texels(run, format)


def unpacked(pool: Pool, packed: Texture, run: Run, format: TexelFormat, band: Region) -> NDArray[np.float32]:
    """What engine/run_unpack.glsl would draw, as (row, column, component).

    Floats that stay together are moved as one item, which NumPy does five times as fast.
    """
    covering, stack = run.covering(band), stacked(run, True)
    layers = np.empty(
        (_texels(run, format), covering.height * stack, -(-covering.width // stack), 4), np.float32
    )
    for index, layer in enumerate(layers):
        pool.read(packed, 0, 0, index, layer)
    texels = layers.view("V16").reshape(len(layers), covering.height, stack, -1).transpose(1, 3, 2, 0)
    by_run = np.ascontiguousarray(texels).view(np.uint8).reshape(covering.height, -1, 16 * len(layers))
    line = run.width * format.bytes
    lines = np.ascontiguousarray(by_run[..., : run.height * line].view(f"V{line}").transpose(0, 2, 1))
    values = lines.view(np.float32).reshape(covering.height * run.height, -1, format.components)
    return values[band.top % run.height :, band.left % run.width :][: band.height, : band.width]


def macros(run: Run, format: TexelFormat) -> Code:
    """For engine/run*.glsl. FS_EACH_…(action) unrolls a loop."""
    area, (across, down) = run.width * run.height, in_group(run)
    # Each 64 invocations load a share of the held rows. Both come in fours.
    fours = -(-(down * run.height + run.margin) // 4)
    share = 4 * -(-fours // (across * down // 64)) if run.margin else 0
    counts = {"PIXEL": area, "DEALT": area, "QUAD": area // 4, "COLUMN": run.width, "ROW": run.height}
    counts |= {"HELD": share, "OUTPUT": _texels(run, format)}
    return generated(
        *(f"#define FS_EACH_{name}(action) {repeated('action', count)}" for name, count in counts.items()),
        FS_RUN_WIDTH=run.width,
        FS_RUN_HEIGHT=run.height,
        FS_AREA=area,
        FS_PARTS=format.components,
        FS_MARGIN=run.margin,
        FS_HELD_HEIGHT=4 * fours,
        FS_HELD_ROWS=share,
        FS_WIDTH=across,
        FS_DEPTH=down,
        FS_MEMBERS=across * down,
    )


def _texels(run: Run, format: TexelFormat) -> int:
    return -(-run.width * run.height * format.components // 4)
