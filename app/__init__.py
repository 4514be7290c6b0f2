"""Floatscope runs GLSL stages over float rasters. These names are its whole public interface.

>>> blurred = floatscope.process(np.eye(64), "gaussian:sigma=2")
>>> blurred.shape
(64, 64)
"""

from floatscope.gl import FloatscopeError

from . import notebook as _notebook
from .api import export, load, process, rasterize, stages, submit, view
from .data.dataset import Dataset

Dataset.as_html = _notebook.as_html

__all__ = ["Dataset", "FloatscopeError", "export", "load", "process", "rasterize", "stages", "submit", "view"]
