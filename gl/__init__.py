"""The engine: arrays in, arrays and textures out. It knows neither Qt nor file formats.

These names are all that the application may use of it. None of them is public.
"""

from .device import context, system
from .device.context import Device
from .device.image import Image
from .device.tables import Table
from .device.texels import RGBA8, RGBA16, TexelFormat
from .device.timing import Measurement
from .display import composite, limits
from .display.composite import ChooseAxis, ShownPlan, members
from .display.limits import shown_channels
from .display.palette import Palette, quantise, read_picture
from .display.settings import MARKS, MAX_CHANNELS, STRETCHES, TINTS, Display, Range, Tint, rgb
from .errors import CancelledError, FloatscopeError, StepError, UsageError, unknown
from .geometry import Extent, Part, Region
from .graph import tiling
from .graph.arguments import bind, runnable
from .graph.nodes import Drawing, Held, Node, Upload
from .graph.plan import Plan, input_plan
from .graph.source import PLAIN, Floats, Ground, Source, encoding_of
from .language import glsl_scan, library, parser, text
from .language.buffer_layout import Layout
from .language.chain import SECOND, SOURCE, Step, Tap, wire
from .language.expression import Expression
from .language.glsl_scan import split
from .language.parameter import FLOAT32_MAX, Kind, Parameter, Value
from .language.stage import Pass, Stage
from .live.frame import Frame, Request, View
from .live.scene import Scene
from .live.scheduler import Live, Pair
from .live.screen import Placement, Screen
from .mesh.camera import Camera
from .mesh.drawing import mesh_source
from .mesh.model import Animation, Doubles, Mesh, Skin
from .mesh.shot import Shot
from .mesh.view import MAX_SIDE, OUTPUTS, PARAMETERS, MeshView, parse_settings
from .runtime import materialise, pyramid
from .runtime.engine import Engine
from .runtime.materialise import hold
from .runtime.pyramid import REDUCTIONS, Patch
from .runtime.readback import Array, Progress, read_values
from .runtime.thread import EngineThread
from .settings import BACKENDS, Settings, parse_size
from .standalone import buffers
from .standalone.buffers import layouts
from .standalone.nodes import Whole
from .statistics.figures import Analysis, Summary
from .work import T, Work, finish

__all__ = [
    "BACKENDS",
    "FLOAT32_MAX",
    "MARKS",
    "MAX_CHANNELS",
    "MAX_SIDE",
    "OUTPUTS",
    "PARAMETERS",
    "PLAIN",
    "REDUCTIONS",
    "RGBA8",
    "RGBA16",
    "SECOND",
    "SOURCE",
    "STRETCHES",
    "TINTS",
    "Analysis",
    "Animation",
    "Array",
    "Camera",
    "CancelledError",
    "ChooseAxis",
    "Device",
    "Display",
    "Doubles",
    "Drawing",
    "Engine",
    "EngineThread",
    "Expression",
    "Extent",
    "Floats",
    "FloatscopeError",
    "Frame",
    "Ground",
    "Held",
    "Image",
    "Kind",
    "Layout",
    "Live",
    "Measurement",
    "Mesh",
    "MeshView",
    "Node",
    "Pair",
    "Palette",
    "Parameter",
    "Part",
    "Pass",
    "Patch",
    "Placement",
    "Plan",
    "Progress",
    "Range",
    "Region",
    "Request",
    "Scene",
    "Screen",
    "Settings",
    "Shot",
    "ShownPlan",
    "Skin",
    "Source",
    "Stage",
    "Step",
    "StepError",
    "Summary",
    "T",
    "Table",
    "Tap",
    "TexelFormat",
    "Tint",
    "Upload",
    "UsageError",
    "Value",
    "View",
    "Whole",
    "Work",
    "bind",
    "buffers",
    "composite",
    "context",
    "encoding_of",
    "finish",
    "glsl_scan",
    "hold",
    "input_plan",
    "layouts",
    "library",
    "limits",
    "materialise",
    "members",
    "mesh_source",
    "parse_settings",
    "parse_size",
    "parser",
    "pyramid",
    "quantise",
    "read_picture",
    "read_values",
    "rgb",
    "runnable",
    "shown_channels",
    "split",
    "system",
    "text",
    "tiling",
    "unknown",
    "wire",
]
