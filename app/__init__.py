"""Floatscope runs GLSL stages over float rasters. These names are its whole public interface."""

from floatscope.api import export, load, process, rasterize, submit, view
from floatscope.dataset import Dataset
from floatscope.gl.errors import FloatscopeError

__all__ = ["Dataset", "FloatscopeError", "export", "load", "process", "rasterize", "submit", "view"]
