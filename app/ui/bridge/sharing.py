"""Checks that two OpenGL contexts share their objects.

Where a driver refuses, Qt quietly makes a context that shares nothing. In it, the name of one of the engine's
textures would be that of another texture, or of none. So one context leaves a mark, and the others look for
it. The mark is a shader that is never compiled: unlike a bare name, its text cannot be there by chance.
"""

from PySide6.QtGui import QOpenGLContext

from floatscope.gl import FloatscopeError

_TEXT = "// Floatscope's contexts share this."
_VERTEX_SHADER = 0x8B31

_mark = 0


def leave_mark(context: QOpenGLContext) -> None:
    """`context` must be current."""
    global _mark
    if not _sees_mark(context):
        functions = context.functions()
        _mark = functions.glCreateShader(_VERTEX_SHADER)
        functions.glShaderSource(_mark, _TEXT)
        functions.glFinish()  # only then must other contexts see it


def check(context: QOpenGLContext) -> None:
    """`context` must be current."""
    if not _sees_mark(context):
        raise FloatscopeError(
            "The graphics driver does not share textures between OpenGL contexts, so the window cannot show "
            "a picture. Update the driver or, with two GPUs, run Floatscope on the one that drives this "
            "screen. 'floatscope render' still works."
        )


def _sees_mark(context: QOpenGLContext) -> bool:
    functions = context.functions()
    return bool(functions.glIsShader(_mark)) and str(functions.glGetShaderSource(_mark)) == _TEXT
