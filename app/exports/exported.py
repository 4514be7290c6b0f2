"""A recipe that has been planned on its data, and the pictures that an export makes of it."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from floatscope.gl import (
    BATCH,
    INPUT,
    RGBA8,
    RGBA16,
    SOURCE,
    Array,
    Descriptor,
    Node,
    Part,
    Plan,
    Progress,
    Region,
    TexelFormat,
    Use,
    heights_layer,
    heights_plan,
    limits,
    shown,
)

from ..data.dataset import Content
from ..data.meshes import MeshContent
from ..formats.captions import image_name
from ..recipe import Recipe
from ..run.inputs import require
from ..run.processor import Processor, between, selected
from . import pictures
from .options import INSIDE, ExportOptions
from .pictures import Drawing, Grade
from .surfaces import DEFAULT_SIZE, SurfacePictures

Picture = tuple[Descriptor, Iterator[Array]]  # a header, and RGBA bands from the top down
_LEGIBLE_BARS = 150  # the width in pixels


@dataclass(frozen=True)
class Exported:
    processor: Processor
    dataset: Content  # a mesh as it was opened, whatever the recipe's view
    recipe: Recipe  # as the file stores it
    options: ExportOptions
    plan: Plan
    surfaces: SurfacePictures
    notes: dict[str, None]  # for the user, each once; its variants add to the same
    use: Use = BATCH

    @classmethod
    def of(
        cls,
        processor: Processor,
        dataset: Content,
        recipe: Recipe,
        options: ExportOptions,
        progress: Progress,
    ) -> "Exported":
        require(recipe, options.inputs)
        viewed = dataset.viewed(recipe.mesh)
        plan = processor.plan(viewed, recipe.steps, lambda _: progress(0), options.inputs, recipe.align)
        recipe = replace(
            recipe.taking(options.inputs),
            steps=plan.steps,
            mesh=viewed.shot.view if isinstance(viewed, MeshContent) else None,
            export=options.stored(),
        )
        notes: dict[str, None] = {}
        surfaces = SurfacePictures(_format(options), notes, opaque=options.opaque)
        return cls(processor, dataset, recipe, options, plan, surfaces, notes)

    def varied(self, recipe: Recipe, use: Use) -> "Exported":
        """With other values for the same stages."""
        if recipe.mesh == self.recipe.mesh:
            plan = Plan(self.plan.sources, recipe.steps, use, earlier=self.plan)
        else:
            viewed, inputs = self.dataset.viewed(recipe.mesh), self.options.inputs
            plan = self.processor.plan(viewed, recipe.steps, inputs=inputs, align=recipe.align, use=use)
        return replace(self, recipe=recipe, plan=plan, use=use)

    @functools.cached_property
    def root(self) -> Node:
        """Of what is shown."""
        return shown(self.processor.result(self.plan), self.recipe.display)

    @property
    def region(self) -> Region:
        return selected(self.root.extent, None, self.options.region).region

    @property
    def own_size(self) -> tuple[int, int]:
        """Of its picture, before any output size."""
        return DEFAULT_SIZE if self.recipe.surface else (self.region.width, self.region.height)

    @property
    def runs_in_time(self) -> bool:
        surface = self.recipe.surface
        return self.plan.runs_in_time or bool(
            surface and heights_plan(self.plan, surface.heights, self.use).runs_in_time
        )

    def quantity(self, layer: int | None) -> str:
        """What a bar is called that has no title of its own."""
        header, result = self.root.descriptor, self.plan.wiring.result
        if not (header.same_quantity or header.painted) and isinstance(result, int):
            return self.plan.steps[result].name or self.plan.steps[result].stage.name
        return image_name(header.of_layer(layer)) or self._selected or "value"

    @property
    def variable(self) -> str:
        """The values' name: the last step's label, or else the source's while they are its quantity."""
        tap = self.plan.wiring.result
        if isinstance(tap, int) and self.plan.steps[tap].name:
            return self.plan.steps[tap].name
        while isinstance(tap, int):
            tap = self.plan.wiring.inputs[tap][INPUT]
        return self._selected if tap == SOURCE and self.plan.result.descriptor.same_quantity else ""

    @property
    def _selected(self) -> str:
        variable = self.dataset.selection.rpartition("/")[2]
        return variable if variable.isidentifier() else ""

    def note(self, text: str) -> None:
        self.notes[text] = None

    def one_layer(self) -> int:
        """For an export that shows only one."""
        layer = selected(self.root.extent, self.options.layer or 0).layers.start
        if self.options.layer is None and self.root.extent.layers > 1:
            self.note(f"It shows layer 0 of {self.root.extent.layers}. Pick another with --layer.")
        return layer

    def graded(self, layers: range, progress: Progress, *, on_disk: bool = False) -> tuple[Node, Grade]:
        """By the whole of these layers. A sheet of a region goes by that, which spares computing the rest."""
        region = self.region if self.options.sweep and not self.recipe.surface else self.root.whole.region
        scope, display = Part(layers, region), self.recipe.display
        if display.takes_as_painted(self.root.descriptor):
            followed = any(step.colormap and step.follows_display for step in self.recipe.steps)
            for name in (name for name in self.recipe.asked if not (name == "colormap" and followed)):
                self.note(f"--{name} changes nothing, since the result is painted. Give {name}= to 'paint'.")
        work = partial(pictures.graded, self.root, scope, display, self.plan.paints(), on_disk=on_disk)
        return self.processor.run(work, progress)

    def ranged_layers(self, layers: range) -> range:
        """Those that the range for a picture of `layers` comes from."""
        whole = self.options.stack_range and not self.recipe.display.per_layer
        return self.root.whole.layers if whole else layers

    def drawing(self, node: Node, grade: Grade, layer: int, region: Region, size: tuple[int, int]) -> Drawing:
        """`node` has the values of `root`. A surface takes no notice of the region."""
        reduction = self.recipe.display.reduction
        if surface := self.recipe.surface:
            heights = heights_plan(self.plan, surface.heights, self.use).root()
            layers = heights_layer(heights, shown(self.plan.result, self.recipe.display), layer), layer
            drawing = self.surfaces.drawing(surface, (heights, node), layers, grade, size, reduction)
        else:
            drawing = pictures.flat(node, grade, layer, region, size, _format(self.options), reduction)
        if grade.limits.as_painted:
            name = self.quantity(None)
            drawing = replace(
                drawing, bars=tuple(replace(bar, title=bar.title or name) for bar in grade.bars)
            )
        if not self.options.stamp:
            return drawing
        from .overlay import layer_caption

        return replace(drawing, caption=layer_caption(self.root.descriptor, layer))

    def stills(
        self, layers: range, regions: Sequence[Region], progress: Progress
    ) -> Iterator[tuple[Drawing, Iterator[Array]]]:
        """Each region of each layer in turn. The range is that of the whole image."""
        display = self.recipe.display
        own = (DEFAULT_SIZE if self.recipe.surface else (one.width, one.height) for one in regions)
        sizes = [self.options.size.of(*sides) for sides in own]
        # The range's share of the time.
        first = 0.6 if limits.needs_values(display, self.root.descriptor) and not display.per_layer else 0.0
        share, found = (1 - first) / (len(layers) * len(regions)), None
        for index, (layer, (place, region)) in enumerate(itertools.product(layers, enumerate(regions))):
            if found is None or (display.per_layer and not place):
                ranged = self.ranged_layers(range(layer, layer + 1) if display.per_layer else layers)
                found = self.graded(ranged, between(progress, index * share, first))
            drawing = self.drawing(*found, layer, region, sizes[place])
            reading = between(progress, first + index * share, share)
            yield drawing, self.processor.each(drawing.bands, len(drawing.bands), reading)

    def dressed(self, drawing: Drawing, bands: Iterable[Array]) -> Picture:
        """With the stamp and the bars that the options ask for."""
        options, header, bands = self.options, drawing.header, iter(bands)
        if not (options.colour_bar or options.scale_bar or options.stamp or options.title):
            return header, bands
        from . import legend, overlay

        scaled = replace(header, grid=drawing.measured) if options.scale_bar and drawing.measured else None
        if options.scale_bar and not scaled:
            self.note("A surface has no one scale, so it gets no scale bar.")
        if options.stamp and not drawing.caption:
            self.note("It has no stamp, since it has neither layers nor an animation.")
        if options.colour_bar and len(drawing.bars) > 1 and header.width < _LEGIBLE_BARS:
            self.note(
                "The picture has no room for the names of its colour bars. Give a larger --output-size."
            )
        patches = {}
        if lines := [text for text in (options.title, options.stamp and drawing.caption) if text]:
            patches["stamp"] = overlay.stamp(header.width, header.height, lines)
        if scaled and options.scale_bar == INSIDE:
            patches["scale bar"] = overlay.scale_bar(scaled)
        for name in (name for name, patch in patches.items() if not patch):
            self.note(f"The picture has no room for its {name}. Give a larger --output-size.")
        taller, bands = legend.add_legend(
            scaled or header,
            overlay.laid_over(bands, list(filter(None, patches.values()))),
            bars=drawing.bars if options.colour_bar else (),
            scale_bar=bool(scaled) and options.scale_bar != INSIDE,
        )
        return replace(header, height=taller.height), bands


def whole(bands: Iterable[Array]) -> Array:
    pieces = list(bands)
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _format(options: ExportOptions) -> TexelFormat:
    return RGBA16 if options.bits == 16 else RGBA8
