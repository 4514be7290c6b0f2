"""The engine: arrays in, arrays and textures out. It knows neither Qt nor file formats.

These names are all that the application may use of it. None of them is public.
"""

from .affine import IDENTITY, Affine
from .copying import in_parallel
from .decoding import decode_text
from .device import context, cuda, gpus, system
from .device.context import Device
from .device.cuda import CudaArray
from .device.cuda_memory import CudaMemory
from .device.image import Image
from .device.ledger import COMPILE, COMPUTE, READ, UPLOAD, Item, Ledger, Measurement, Positions
from .device.tables import Table
from .device.texels import RGBA8, RGBA16, TexelFormat
from .display import bars, limits
from .display.composite import channel_axis, channel_colours, channel_names, result_layers, shown
from .display.limits import Limits, shown_channels
from .display.palette import Palette, quantise, read_picture
from .display.resizing import MAX_OUTPUT_SIDE, resized
from .display.section import Section, coloured
from .display.settings import (
    FAULTS,
    MARKS,
    MAX_CHANNELS,
    STRETCHES,
    TINTS,
    Display,
    Tint,
    first_tints,
    is_palette,
    marking,
    rgb,
)
from .display.spanning import spanning
from .errors import CancelledError, FloatscopeError, ResetError, StepError, UsageError, unknown
from .geometry import Extent, Part, Region
from .graph.axis import Axis
from .graph.calls import Call
from .graph.choices import axis_index, axis_names, channel_choices
from .graph.choices import channels as chosen_channels
from .graph.descriptor import RESLICED, Descriptor
from .graph.encoding import PLAIN, Floats
from .graph.formulas import formula_names, formulas_renamed, with_formulas
from .graph.grid import DEGREES, EARTH_RADIUS, Grid, Projection
from .graph.lengths import ANGLES, angle_symbol, length_symbol, metres_in
from .graph.nodes import Context, Node
from .graph.operations.weights import Weights
from .graph.plan import BATCH, INTERACTIVE, Plan, before, wired
from .graph.ranged import Paint
from .graph.rebasing import Loss, merged, sample_of, sizable
from .graph.source import ArraySource, Reader, Source, Upload, sample_bands, sampled_regions
from .graph.step_inputs import step_inputs
from .graph.steps import Use
from .graph.summary import Summary
from .graph.tiling import needs
from .graph.typed_size import PixelSize, TypedSize
from .language import library, parser, reserved, symbols, text
from .language.buffer_layout import Layout
from .language.chain import SECOND, SOURCE, Colormap, Step, Tap, Visible, Wiring, name_problem
from .language.clock import DEFAULT_RATE, Clock
from .language.commas import split
from .language.directives import is_directive
from .language.insides import Inside, inside_of, insides, with_debug
from .language.parameter import FLOAT32_MAX, Kind, Parameter, Value
from .language.stage import INPUT, INTENSITIES, OTHER, Stage
from .language.tokens import Tokens, is_number
from .live.frame import Computed, Frame, Request, SurfacePicture, View
from .live.readings import Readings
from .live.scene import rough_analysis, rough_figures
from .live.scheduler import Activity, Live, Pair
from .live.screen import Placement, Screen
from .mesh.camera import Camera
from .mesh.model import Animation, Doubles, Mesh, Skin
from .mesh.shot import Shot
from .mesh.source import MeshSource, describe
from .mesh.view import MAX_SIDE, OUTPUTS, PARAMETERS, MeshView, parse_settings
from .objects.sums import Intensities, Shapes
from .ranges import Range
from .runtime import halo_check, precision_check, pyramid
from .runtime.defaults import settle
from .runtime.engine import Engine
from .runtime.materialise import hold
from .runtime.object_sums import Labels
from .runtime.pyramid import REDUCTIONS, Patch
from .runtime.readback import Array, Progress, read_into, read_stored, read_values
from .runtime.schedule import schedule
from .runtime.thread import EngineThread, is_driver_busy
from .settings import BACKENDS, Settings, parse_size
from .standalone.buffers import filled
from .standalone.shader import BufferContents
from .statistics.figures import Analysis, ColourBar
from .surface.camera import SurfaceCamera, Vector
from .surface.drawing import SAMPLES, Draped
from .surface.heights import check_heights, heights_layer, heights_plan, tapped
from .surface.settings import RESULT, SURFACE_PARAMETERS, Surface
from .surface.still import drape
from .work import T, Work, finish

__all__ = [
    "ANGLES",
    "BACKENDS",
    "BATCH",
    "COMPILE",
    "COMPUTE",
    "DEFAULT_RATE",
    "DEGREES",
    "EARTH_RADIUS",
    "FAULTS",
    "FLOAT32_MAX",
    "IDENTITY",
    "INPUT",
    "INTENSITIES",
    "INTERACTIVE",
    "MARKS",
    "MAX_CHANNELS",
    "MAX_OUTPUT_SIDE",
    "MAX_SIDE",
    "OTHER",
    "OUTPUTS",
    "PARAMETERS",
    "PLAIN",
    "READ",
    "REDUCTIONS",
    "RESLICED",
    "RESULT",
    "RGBA8",
    "RGBA16",
    "SAMPLES",
    "SECOND",
    "SOURCE",
    "STRETCHES",
    "SURFACE_PARAMETERS",
    "TINTS",
    "UPLOAD",
    "Activity",
    "Affine",
    "Analysis",
    "Animation",
    "Array",
    "ArraySource",
    "Axis",
    "BufferContents",
    "Call",
    "Camera",
    "CancelledError",
    "Clock",
    "Colormap",
    "ColourBar",
    "Computed",
    "Context",
    "CudaArray",
    "CudaMemory",
    "Descriptor",
    "Device",
    "Display",
    "Doubles",
    "Draped",
    "Engine",
    "EngineThread",
    "Extent",
    "Floats",
    "FloatscopeError",
    "Frame",
    "Grid",
    "Image",
    "Inside",
    "Intensities",
    "Item",
    "Kind",
    "Labels",
    "Layout",
    "Ledger",
    "Limits",
    "Live",
    "Loss",
    "Measurement",
    "Mesh",
    "MeshSource",
    "MeshView",
    "Node",
    "Paint",
    "Pair",
    "Palette",
    "Parameter",
    "Part",
    "Patch",
    "PixelSize",
    "Placement",
    "Plan",
    "Positions",
    "Progress",
    "Projection",
    "Range",
    "Reader",
    "Readings",
    "Region",
    "Request",
    "ResetError",
    "Screen",
    "Section",
    "Settings",
    "Shapes",
    "Shot",
    "Skin",
    "Source",
    "Stage",
    "Step",
    "StepError",
    "Summary",
    "Surface",
    "SurfaceCamera",
    "SurfacePicture",
    "T",
    "Table",
    "Tap",
    "TexelFormat",
    "Tint",
    "Tokens",
    "TypedSize",
    "Upload",
    "UsageError",
    "Use",
    "Value",
    "Vector",
    "View",
    "Visible",
    "Weights",
    "Wiring",
    "Work",
    "angle_symbol",
    "axis_index",
    "axis_names",
    "bars",
    "before",
    "channel_axis",
    "channel_choices",
    "channel_colours",
    "channel_names",
    "check_heights",
    "chosen_channels",
    "coloured",
    "context",
    "cuda",
    "decode_text",
    "describe",
    "drape",
    "filled",
    "finish",
    "first_tints",
    "formula_names",
    "formulas_renamed",
    "gpus",
    "halo_check",
    "heights_layer",
    "heights_plan",
    "hold",
    "in_parallel",
    "inside_of",
    "insides",
    "is_directive",
    "is_driver_busy",
    "is_number",
    "is_palette",
    "length_symbol",
    "library",
    "limits",
    "marking",
    "merged",
    "metres_in",
    "name_problem",
    "needs",
    "parse_settings",
    "parse_size",
    "parser",
    "precision_check",
    "pyramid",
    "quantise",
    "read_into",
    "read_picture",
    "read_stored",
    "read_values",
    "reserved",
    "resized",
    "result_layers",
    "rgb",
    "rough_analysis",
    "rough_figures",
    "sample_bands",
    "sample_of",
    "sampled_regions",
    "schedule",
    "settle",
    "shown",
    "shown_channels",
    "sizable",
    "spanning",
    "split",
    "step_inputs",
    "symbols",
    "system",
    "tapped",
    "text",
    "unknown",
    "wired",
    "with_debug",
    "with_formulas",
]
