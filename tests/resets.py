"""A driver that resets the GPU when told to. As in a real one, all contexts that exist then do nothing."""

import pytest

from floatscope.gl.device import bindings, programs

_DRAWS = ("DrawArrays", "DispatchCompute")
_DEAD = (*_DRAWS, "ReadPixels", "TexSubImage3D", "Clear")


class Driver:
    def __init__(self):
        self.resets = self.draws = 0
        self.guilty = None  # text of a shader that resets the GPU whenever it runs
        self._due, self._notice, self._told = None, "status", set()

    def reset(self, notice):
        """The notice is given by "status", as an "error", or there is "none"."""
        self.resets, self._notice, self._due = self.resets + 1, notice, None

    def reset_after(self, draws, notice):
        self._due = self.draws + draws, notice

    def call(self, gl, name, real, *arguments):
        if name in _DRAWS and gl.born == self.resets:
            if self._due and self._due[0] == self.draws:
                self.reset(self._due[1])
            self.draws += 1
        if gl.born == self.resets:
            return real(*arguments)
        if name in _DEAD:
            return None
        if self._notice == ("error" if name == "GetError" else "status") and gl not in self._told:
            self._told.add(gl)  # only once, which OpenGL allows
            return bindings.CONTEXT_LOST if name == "GetError" else 0x8255
        return real(*arguments)


@pytest.fixture
def driver(monkeypatch):
    """It reaches the contexts that are made from now on, so the headless engine is started afresh."""
    from floatscope.run import headless

    fake, made, use = Driver(), bindings.Functions.__init__, programs.Program.use

    def make(gl, load):
        made(gl, load)
        gl.born = fake.resets
        for name in (*_DEAD, "GetError", "GetGraphicsResetStatusARB"):
            real = getattr(gl, name)
            setattr(gl, name, lambda *given, name=name, real=real: fake.call(gl, name, real, *given))

    def use_guilty(program, *given):
        alive = program._device.gl.born == fake.resets
        if fake.guilty and alive and fake.guilty in programs.source_text(program._code):
            fake.reset_after(0, "status")
        use(program, *given)

    monkeypatch.setattr(bindings.Functions, "__init__", make)
    monkeypatch.setattr(programs.Program, "use", use_guilty)
    monkeypatch.setattr(headless, "_threads", {})
    yield fake
    headless._close()
