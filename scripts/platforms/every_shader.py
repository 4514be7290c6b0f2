"""Compiles the shaders of all the self-test's cases as for a GPU, and runs none. Mesa saves their text."""

import dataclasses
import re

from floatscope.gl.device import bindings, context
from floatscope.selftest import cases, computing

_function = bindings.Functions.__getattr__


def _unless_it_draws(functions, name):
    return (lambda *_: None) if name.startswith(("Dispatch", "Draw")) else _function(functions, name)


context._SOFTWARE = re.compile("no renderer is called so")
bindings.Functions.__getattr__ = _unless_it_draws

with computing.processor_for(cases.Case("", "", 0)) as processor:
    compute = processor.thread.info.compute
for case, _ in cases.load():
    for backend in ("compute", "fragment") if compute else ("fragment",):
        if computing.applies(case, compute):
            computing.result(dataclasses.replace(case, backend=backend))
