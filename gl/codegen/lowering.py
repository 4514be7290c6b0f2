"""Turns calls into the dispatch that runs them: its kernels, and the uniforms and tables that those take."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary, ref

from ..device.tables import Table
from ..device.texels import FLOATS
from ..geometry import PIXELS, Region, Run
from ..graph.arguments import Binding
from ..graph.calls import ALONG, Call
from ..graph.footprints import OWN_LAYERS, Broadcast, Halo, Mapped, Near, Positions, Shift
from ..graph.nodes import Input, Node
from ..graph.supplied import COLORMAP, GREY, is_grey
from ..language.stage import Pass, Stage
from .dispatch import Dispatch, map_uniforms, move, slot_uniforms
from .kernel import PREVIOUS, Kernel, Member, Slot, interned, prefix_of
from .variants import Candidates

MAX_UNROLLED = 400  # table entries; compile time grows faster than the gain
_SHARED = 8  # roughly how many pixels of a run each read serves
MIN_TILED = 5  # pixels in a neighbourhood that make shared memory worth its barrier

# By the first call's binding, pass and round: what else a dispatch went by, and itself without inputs.
_known = WeakKeyDictionary[Binding, dict[Hashable, tuple[object, Dispatch]]]()


def dispatch(calls: Sequence[Call], nodes: Mapping[Node, Node]) -> Dispatch:
    """Each call after the first takes the result of the one before. `nodes` compute their other inputs."""
    first, last = calls[0], calls[-1]
    outside = tuple(dict.fromkeys(one for call in calls for one in call.inputs if one.node not in calls))
    inputs = tuple(one._replace(node=nodes[one.node]) for one in outside)
    if any(call.numbers for call in calls):
        return _made(calls, outside, inputs)
    # Calls that keep their bindings from one plan to the next differ only in their keys and their inputs.
    wiring = [outside.index(one) if one in outside else None for call in calls for one in call.reads.values()]
    alike = wiring, [ref(call.binding) for call in calls]
    place = first.function.name, first.function.function, first.round
    known = _known.setdefault(first.binding, {})
    if place not in known or known[place][0] != alike:
        made = _made(calls, outside, inputs)
        known[place] = alike, made.varied(inputs=(), spares=None)
        return made
    made = known[place][1]
    return made.varied(
        key=last.key, inputs=inputs, spares=_spares(first), kernels=made.kernels._replace(result=last.key)
    )


def _made(calls: Sequence[Call], outside: tuple[Input, ...], inputs: tuple[Input, ...]) -> Dispatch:
    first, last = calls[0], calls[-1]
    extent, given, function = last.extent, first.given.extent, first.function
    uniforms = first.facts() | slot_uniforms(inputs)
    uniforms |= map_uniforms(first.to_read) if first.to_read else {}
    uniforms["fs_stack"] = (given.stride, extent.layers * given.depth // given.layers)
    tables: dict[str, Table] = {}
    for position, call in enumerate(calls):
        for name, value in call.binding.values.items():
            if not isinstance(value, Table):
                uniforms[prefix_of(position) + name] = value
            elif not call.function.names.isdisjoint((name, f"{name}_at", f"{name}_count")) and (
                name not in _switches(call.stage) or f"{name}_at" in call.function.names
            ):
                uniforms[f"{prefix_of(position)}{name}_count"] = len(value)
                tables[f"{prefix_of(position)}{name}_entries"] = value

    around = {read.image for read in first.function.reads if read.around}  # only the first can look around
    looked_around = [one for image, one in first.reads.items() if image.removesuffix(ALONG) in around]
    slots = tuple(
        Slot(
            one.node.extent.channels,
            one in looked_around,
            bool(function.run) or _is_far(one, *uniforms["image_size"]),
            one.mapping != (1, 0),
            move(one.along)[0],
            one.node.descriptor.packed,
        )
        for one in outside
    )
    members = tuple(_member(call, outside, _switches(call.stage)) for call in calls)
    ground, (across, down) = first.ground.kind, uniforms["fs_ground"][:2]
    square = "fs_square" in function.names and across == down and not (ground.projection or ground.turned)
    general = Kernel(members, slots, extent.channels, ground, square)
    entries, specialised = sum(map(len, tables.values())), None
    if around and entries <= MAX_UNROLLED and _has_tiles(first) and not first.pinned:
        # A compiler's quotients and roots of constants can differ from the device's, and so from a run's.
        pixel_size = (across, down) if tables and first.measures_ground and not function.run else None
        spare = first.stage.has_forms and not _has_values(first.stage, function)  # compiled before a drag
        brief = first.interactive and not spare
        specialised = replace(_specialised(general, first, outside, pixel_size), brief=brief)
    if function.run:
        general = replace(general, form="run")
    if function.team:
        width, height = first.binding.pair(function.team.size, "A team's side")
        uniforms["fs_team_size"] = max(1, width), max(1, height)

    counts = (
        value
        for call in calls
        for name, value in call.binding.values.items()
        if isinstance(value, int) and name in call.stage.values_read and name not in _structure(call.stage)
    )
    neighbours = max(map(_window, inputs), default=1) * max(map(_depth, inputs), default=1)
    neighbours //= _SHARED if function.run else 1
    colormap = next(filter(None, (call.binding.colormap for call in calls)), None)
    uniforms |= {GREY: is_grey(colormap)} if colormap else {}
    return Dispatch(
        key=last.key,
        descriptor=last.descriptor,
        cells=first.cells,
        keep=last.keep,
        inputs=inputs,
        numbers=tuple(numbers for call in calls for numbers in call.numbers),
        blame=first.blame,
        label=" + ".join(map(_label, calls)),
        steps=tuple(call.blame.step for call in calls),
        kernels=Candidates(
            general=interned(general),
            team=interned(replace(general, form="team")) if function.team else None,
            specialised=specialised and interned(specialised),
            has_values=_has_values(first.stage, function),
            same_bits=bool(function.run or (first.stage.has_forms and first.stage.group)),
            format=FLOATS[general.components],
            interactive=first.interactive,
            result=last.key,
            area=first.whole.region.area,
            layers=extent.layers,
            entries=entries,
            cost_key=(*((member.stage.digest, member.function.function) for member in members), *counts),
            taps=4 + (entries or neighbours),
        ),
        uniforms=uniforms,
        iteration=first.round.iteration or 0,
        clock=next((call.binding.clock for call in calls if call.stage.reads_clock), None),
        tables=tables | {COLORMAP: colormap} if colormap else tables,
        statistics=first.statistics,
        found=tuple(
            one._replace(name=prefix_of(position) + one.name)
            for position, call in enumerate(calls)
            for one in call.found
        ),
        spares=_spares(first),
    )


def _spares(call: Call) -> Callable[[], list[Candidates]] | None:
    calls = call.spares
    return calls and (lambda: [_made([one], one.inputs, one.inputs).kernels for one in calls()])


def _regrids(one: Input) -> bool:
    return one.node.cells != PIXELS or (isinstance(one.across, Halo) and one.across.reader != PIXELS)


def _is_far(one: Input, width: int, height: int) -> bool:
    """Whether a read may lie more than one image's size outside."""
    halo = one.across
    if isinstance(halo, Mapped):
        near = one.node.whole.region
        read = halo.to_input.covering(Region(0, 0, width, height)).grown(halo.x, halo.y)
        return halo.reflects and not near.grown(near.width - 1, near.height - 1).contains(read)
    if not isinstance(halo, Halo):
        return not isinstance(halo, Shift)
    return halo.x >= width or halo.y >= height or _regrids(one)


def _window(one: Input) -> int:
    """At most how many of an input's cells one value reads. Where nothing bounds that, a guess."""
    if isinstance(one.across, Shift):
        return 1
    if isinstance(one.across, Mapped):
        return one.across.to_input.covering(Region(0, 0, 1, 1)).grown(one.across.x, one.across.y).area
    halo, own = one.across if isinstance(one.across, Halo) else Halo(2, 2), one.node.cells
    return -(-(halo.reader.width + 2 * halo.x) // own.width) * -(
        -(halo.reader.height + 2 * halo.y) // own.height
    )


def _depth(one: Input) -> int:
    """At most how many of an input's layers one value reads."""
    along = one.along
    if isinstance(along, Positions):
        return along.last - along.first + 1
    return 2 * along.reach + 1 if isinstance(along, Near) else 1


def _label(call: Call) -> str:
    name = call.stage.name
    return name if call.function.name == "process" else f"{name} ({call.function.name})"


def _member(call: Call, inputs: tuple[Input, ...], constants: frozenset[str]) -> Member:
    slots = tuple(
        (image, inputs.index(one) if one in inputs else PREVIOUS) for image, one in call.reads.items()
    )
    values = tuple((name, value) for name, value in call.binding.values.items() if name in constants)
    # Beside colour without alpha, there is none to compute with.
    opaque = any(one.node.extent.channels == 3 for one in call.inputs) and "at" in call.reads
    keeps_alpha = call.given.has_alpha and (call.stage.keeps_alpha or opaque)
    return Member(call.stage, call.function, slots, values, keeps_alpha)


def _specialised(
    kernel: Kernel, call: Call, inputs: tuple[Input, ...], pixel_size: tuple[float, float] | None
) -> Kernel:
    """With the neighbourhood compiled in, loops unroll and offsets into shared memory are constants."""
    used = {name for name in _structure(call.stage) if name in call.function.names}
    width, height, _ = call.function.run or Run(1, 1)
    member = _member(call, inputs, _switches(call.stage) | used)

    def tile(one: Input) -> tuple[int, int] | None:
        one_plane = one.along in (OWN_LAYERS, Broadcast()) and not (
            call.function.sees_colour
            and kernel.channels * (one.node.descriptor.packed or one.node.extent.channels) > 1
        )
        if isinstance(one.across, Halo) and one_plane and _window(one) >= MIN_TILED and not _regrids(one):
            return one.across.x - width + 1, one.across.y - height + 1
        return None

    size = call.whole.region
    slots = tuple(
        replace(
            slot, tile=tile(one), far=_is_far(one, size.width, size.height) if call.function.run else slot.far
        )
        for slot, one in zip(kernel.slots, inputs, strict=True)
    )
    return replace(kernel, members=(member, *kernel.members[1:]), slots=slots, pixel_size=pixel_size)


def _has_tiles(call: Call) -> bool:
    """Whether a specialised kernel could be faster than the pass's own best form."""
    function = call.function
    return (
        function.per_pixel
        and not (function.team or function.grid)
        and not (function.cells and call.stage.has_forms)
    )


def _has_values(stage: Stage, function: Pass) -> bool:
    shaping = (
        _structure(stage).intersection(function.names).union(function.halo.names if function.halo else ())
    )
    return not shaping <= _switches(stage) | stage.fixed


@functools.lru_cache(maxsize=256)
def _switches(stage: Stage) -> frozenset[str]:
    """Always compiled in: they change by a click, never by a drag, and software GL runs every branch. A run's
    arrays stay in registers only where the loops over them are unrolled, so its fixed tables count too."""
    clicked = frozenset(one.name for one in stage.parameters.values() if one.kind in ("bool", "choice"))
    return clicked | stage.fixed if stage.has_forms else clicked


@functools.lru_cache(maxsize=256)
def _structure(stage: Stage) -> frozenset[str]:
    """The tables, and the values that shape the neighbourhood."""
    names = {name for one in stage.passes if one.halo for name in one.halo.names}
    for derived in reversed(stage.derived):
        if derived.table or derived.name in names:
            names |= {derived.name, *derived.formula.names}
    for derived in stage.derived:
        if derived.formula.names <= names:
            names.add(derived.name)
    return frozenset(names)
