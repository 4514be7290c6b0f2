"""Floatscope runs GLSL stages over float rasters. These names are its whole public interface."""

from floatscope.gl import FloatscopeError

from .api import export, load, process, rasterize, submit, view
from .data.dataset import Dataset

__all__ = ["Dataset", "FloatscopeError", "export", "load", "process", "rasterize", "submit", "view"]
