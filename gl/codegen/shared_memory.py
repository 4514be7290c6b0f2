"""How a work group shares its pixels' neighbourhoods, as tiles in shared memory."""

from typing import NamedTuple

from ..device.programs import Code, engine_code, filled, generated
from ..device.work_groups import WIDTH, Block, repeated
from ..language.stage import COMPONENTS
from .kernel import PREVIOUS, Kernel

_ROOM = 32768 - 16  # bytes of shared memory that every device has, less the flags for holes
_MAX_WINDOW = 33  # the most pixels that one value reads, in a kernel that is worth unrolling
_MAX_LOOPS = 2  # drivers unroll these too, which multiplies the code
_HALF, _QUARTER = 23 * 1024, 11 * 1024  # bytes with which two work groups, or four, share an H100's core


class Tile(NamedTuple):
    halo: tuple[int, int]
    type: str

    def size(self, block: Block) -> tuple[int, int]:
        return WIDTH + 2 * self.halo[0], block.height + 2 * self.halo[1]

    def bytes(self, block: Block) -> int:
        width, height = self.size(block)
        return (width | 1) * height * 4 * COMPONENTS[self.type]


def tiles(kernel: Kernel, block: Block) -> dict[int, Tile]:
    """By slot, those that fit into shared memory."""
    member, room, found = kernel.members[0], _ROOM, {}
    for image, index in member.slots:
        if index != PREVIOUS and index not in found and (halo := kernel.slots[index].tile):
            tile = Tile(halo, member.stage.image_types[image].replace("vec3", "vec4"))
            if tile.bytes(block) <= room:
                room -= tile.bytes(block)
                found[index] = tile
    return found


def watched(kernel: Kernel, shared: dict[int, Tile]) -> int | None:
    """The slot whose tile is scanned for holes, so that rows without any can run the hole-free variant."""
    first = kernel.members[0]
    slot = dict(first.slots).get("at")
    return slot if slot in shared and "present" in first.function.names and not kernel.brief else None


def has_few_loops(kernel: Kernel) -> bool:
    return kernel.members[0].function.loops <= _MAX_LOOPS


def block_for(kernel: Kernel) -> Block:
    shared = tiles(kernel, Block())
    size = sum(tile.bytes(Block()) for tile in shared.values())
    small = all(
        index in shared and (2 * shared[index].halo[0] + 1) * (2 * shared[index].halo[1] + 1) <= _MAX_WINDOW
        for index, slot in enumerate(kernel.slots)
        if slot.around
    )
    if kernel.brief or not small or (shared and not has_few_loops(kernel)):
        return Block(run=1, marches=size > _QUARTER or bool(kernel.inner))
    if not shared:
        return Block()
    # Smaller groups wait for each other less, but load more halo.
    height = 16 if all(tile.halo[1] <= 2 for tile in shared.values()) else 24 if size > _HALF else 32
    return Block(height, marches=True, depth=height // 4)


def declarations(kernel: Kernel, block: Block, shared: dict[int, Tile]) -> Code:
    """Defines `fs_slotN_near(offset)` for each tile."""
    checked = not kernel.members[0].stage.group  # the tests prove the built-in stages' halos
    lines = []
    for index, tile in shared.items():
        names = {"slot": f"fs_slot{index}", "type": tile.type, "halo": f"ivec2{tile.halo}"}
        lines += filled("tile", **names, components=COMPONENTS[tile.type], checked=int(checked))
        if index != kernel.inner_slot:
            width, height = tile.size(block)
            count = -(-width // WIDTH) * -(-height // block.depth)
            each = {f"{step}s": repeated(f"FS_{step.upper()}", count) for step in ("load", "blank", "share")}
            lines += filled("tile_loader", **names, **each)
    return lines


def teamwork(kernel: Kernel, block: Block, shared: dict[int, Tile]) -> Code:
    """The cooperative loading of tiles, which engine/compute_main.glsl runs before each block."""
    inner, searched = kernel.inner_slot, watched(kernel, shared)
    loaded = [index for index in shared if index != inner]
    lead = 0 if inner is None else shared[inner].halo[1]
    reach = lead or (0 if searched is None else shared[searched].halo[1])
    lines = [
        *generated(FS_SHARES=1, FS_WATCHES=searched is not None, FS_LEAD=lead, FS_REACH=reach),
        *engine_code("holes"),
        *generated("void fs_point(ivec2 cell) {"),
        *generated(*(f"    fs_slot{index}_here = fs_slot{index}_index(cell);" for index in shared), "}"),
    ]
    if inner is not None:
        moves = -(-2 * lead // block.depth)
        lines += filled(
            "inner_pass",
            slot=f"fs_slot{inner}",
            type=shared[inner].type,
            takes=repeated("FS_TAKE", moves),
            leaves=repeated("FS_LEAVE", moves),
        )
    return lines + generated(
        "void fs_load(ivec2 corner) {",
        *(f"    fs_slot{index}_load(corner);" for index in loaded),
        "}",
        "uint fs_share() {",
        "    uint found = 0u;",
        *(f"    {'found = ' * (index == searched)}fs_slot{index}_share();" for index in loaded),
        "" if inner is None else f"    fs_slot{inner}_scroll();",
        "    return found;",
        "}",
    )
