"""Puts the text of a step's formula parameters into its stage."""

import functools
import re
from dataclasses import replace

from ..errors import FloatscopeError
from ..language import declarations, parser
from ..language.chain import Step
from ..language.stage import Stage
from .descriptor import Descriptor


def with_formulas(step: Step, given: Descriptor | None = None) -> Step:
    """In a formula, b1, b2... and the bands' own names read those layers of the input.

    Without `given` they stay as they are, which is enough to tell which ports the step reads.
    """
    formulas = {
        one.name: str(step.value(one.name)) for one in step.stage.parameters.values() if one.kind == "formula"
    }
    if not formulas:
        return step
    if given:
        formulas = {name: _with_bands(text, step, given) for name, text in formulas.items()}
    return replace(step, stage=_filled(step.stage, tuple(formulas.items())))


@functools.lru_cache(maxsize=64)
def _filled(stage: Stage, formulas: tuple[tuple[str, str], ...]) -> Stage:
    """The stage with these texts in its formula macros: what it reads depends on them."""
    given = dict(formulas)
    lines = [
        replace(line, text=f"#define {macro[0]} ({given[macro[0]]}) // formula")
        if (macro := declarations.formula_macro(line.text)) and macro[0] in given
        else line
        for line in stage.lines
    ]
    return replace(parser.from_lines(stage.name, tuple(lines)), group=stage.group, path=stage.path)


def _with_bands(formula: str, step: Step, given: Descriptor) -> str:
    taken, depth = {"p", *step.stage.parameters, *step.stage.tokens.names}, given.extent.depth
    labels = given.stack[given.extent.axis].labels if given.stack else ()
    bands = {re.sub(r"\W+", "_", label.lower()).strip("_"): index for index, label in enumerate(labels)}

    def read_band(word: re.Match[str]) -> str:
        index = int(word[0][1:]) - 1 if re.fullmatch(r"b[1-9]\d{0,5}", word[0]) else None
        index = None if word[0] in taken else bands.get(word[0].lower(), index)
        if index is not None and index >= depth:
            raise FloatscopeError(f"There is no band {word[0]}: the input has {depth}.")
        return word[0] if index is None else f"at(p, {index})"

    return re.sub(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()", read_band, formula)
