"""Puts the text of a step's formula parameters into its stage."""

import functools
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..errors import FloatscopeError
from ..language import declarations, parser
from ..language.chain import SECOND, SOURCE, Step, Visible
from ..language.formula import references
from ..language.formula.meaning import Want, wanted
from ..language.formula.scope import Scope
from ..language.formula.syntax import Formula, FormulaLine
from ..language.formula.translation import Translation
from ..language.stage import OTHER, Stage
from ..language.text import Line
from ..language.tokens import Tokens
from . import bands
from .axis import Axis
from .descriptor import Descriptor

_OWN = "the stage's own"


class Filled(NamedTuple):
    stage: Stage  # its formulas are plain macros now, and no longer parameters
    axis: int  # of the input, along which it works
    notices: tuple[str, ...] = ()


def with_formulas(step: Step, visible: Visible | None = None) -> Step:
    """Bands stay as they are written, which is enough to tell which ports the step reads."""
    if not (texts := _texts(step)):
        return step
    visible = visible or step.visible
    stage, scope = _filled(step.stage, texts, visible).stage, _scope_of(step.stage)
    links = {references.port(word, scope): word for word in formula_names(step, visible)}
    return replace(step, stage=stage, links={**step.links, **links}, visible=visible)


def filled(step: Step, given: Descriptor) -> Filled:
    """In a formula, b1, b2... and the bands' own names read those layers of the input."""
    if texts := _texts(step):
        return _filled(step.stage, texts, step.visible, given.stack, given.extent.axis, OTHER in step.links)
    return Filled(step.stage, given.extent.axis)


def formula_names(step: Step, visible: Visible, given: Descriptor | None = None) -> set[str]:
    """The inputs and labels that a step's formulas read. Only `given` tells which are bands instead."""
    formulas = (Formula.of(*text) for text in _texts(step))
    return {word for one in formulas for word in _references(one, _scope_of(step.stage), visible, given)}


def variables(step: Step) -> set[str]:
    """The names that its formulas use for values."""
    return {word for text in _texts(step) for word in references.variables(*text)}


def formulas_renamed(step: Step, old: str, new: str) -> Step:
    """With another name wherever its formulas have this one for a value."""
    texts = {}
    for name, text in _texts(step):
        if indices := references.variables(name, text).get(old):
            texts[name] = Tokens.of(text).edited((index, index + 1, new) for index in indices)
    return step.with_values(texts)


def _texts(step: Step) -> tuple[tuple[str, str], ...]:
    parameters = step.stage.parameters.values()
    return tuple((one.name, str(step.value(one.name))) for one in parameters if one.kind == "formula")


def _filled(
    stage: Stage,
    texts: tuple[tuple[str, str], ...],
    visible: Visible,
    stack: tuple[Axis, ...] | None = None,
    axis: int = 0,
    wired: bool = False,
) -> Filled:
    # Stages with the same text are equal, but their errors name different files.
    return _remembered(stage, (stage.group, stage.path), texts, visible, stack, axis, wired)


@functools.lru_cache(maxsize=64)
def _remembered(
    stage: Stage,
    origin: object,
    texts: tuple[tuple[str, str], ...],
    visible: Visible,
    stack: tuple[Axis, ...] | None,
    axis: int,
    wired: bool,
) -> Filled:
    formulas, scope = [Formula.of(name, text) for name, text in texts], _scope(stage, origin)
    given = None if stack is None else Descriptor(1, 1, stack, along=axis)
    taps = {one.name: _references(one, scope, visible, given) for one in formulas}
    links = {references.port(word, scope): word for words in taps.values() for word in words}
    known, notices = None, list[str]()
    if given:
        axis = _axis(formulas, scope, given, _filled(stage, texts, visible).stage, links.values(), notices)
        given = replace(given, along=axis)
        known = [name for index in range(len(given.stack)) for name in bands.spelt(given, index).values()]
    codes, wants = {}, wanted(scope)
    for formula in formulas:
        words = taps[formula.name]
        found = bands.of(formula, scope, given, words, wired=wired) if given else bands.Bands()
        # Beside bands, a single layer is read as one, so that the result still loses the bands' axis.
        reads = found.code | {
            word: references.code(word, scope, first_layer=bool(found.code) and word in visible.single)
            for word in words
        }
        codes[formula.name], said = _code(formula, scope, wants[formula.name], reads, known, visible)
        untouched = stage.group and formula.text == stage.parameters[formula.name].default
        notices += [] if untouched else [*found.notices, *said]
        notices += _shadowed(formula, scope, visible, words, given) if words or not untouched else []
    made = _parsed(scope, texts, tuple(codes.items()), tuple(links))
    return Filled(made, axis, tuple(notices))


def _references(formula: Formula, scope: Scope, visible: Visible, given: Descriptor | None) -> list[str]:
    """A shader with its own `main` has no pixel at which to read them."""
    return [
        word
        for word in references.variables(formula.name, formula.text)
        if not scope.stage.plain
        and references.refers(word, formula, scope, visible)
        and (word in visible.inputs or not (given and bands.is_band(word, given)))
    ]


def _shadowed(
    formula: Formula, scope: Scope, visible: Visible, taps: list[str], given: Descriptor | None
) -> Iterator[str]:
    """A note for each name that has two meanings."""
    for word, indices in references.variables(formula.name, formula.text).items():
        band, start = given and bands.is_band(word, given), f"{formula.place(indices[0])}: '{word}'"
        if word in taps and word in visible.inputs and (band or scope.offers(word)):
            yield f"{start} is the input of that name here, and not {'the band' if band else _OWN}."
        elif word not in taps and word in (*visible.inputs, *visible.labels):
            kind = "input" if word in (*visible.inputs, SOURCE, SECOND) else "step"
            yield f"{start} is {'the band' if band else _OWN} here. To read the {kind}, give it another name."


@functools.lru_cache(maxsize=16)
def _parsed(
    scope: Scope,
    texts: tuple[tuple[str, str], ...],
    codes: tuple[tuple[str, str], ...],
    ports: tuple[str, ...],
) -> Stage:
    """A formula without bands gives the same stage on any input."""
    stage, lines = scope.stage, _lines(scope, [Formula.of(*text) for text in texts], dict(codes))
    lines += tuple(Line(f"// input: {port}", lines[-1].file, lines[-1].number) for port in ports)
    made = replace(parser.from_lines(stage.name, lines), group=stage.group, path=stage.path)
    if stage.plain and made.plain and stage.plain.contents:  # from Python, which only the digest tells apart
        plain = replace(made.plain, contents=stage.plain.contents)
        return replace(made, plain=plain, digest=made.digest + stage.digest)
    return made


def _scope_of(stage: Stage) -> Scope:
    return _scope(stage, (stage.group, stage.path))


@functools.lru_cache(maxsize=16)
def _scope(stage: Stage, origin: object) -> Scope:
    return Scope(stage)


def _axis(
    formulas: list[Formula],
    scope: Scope,
    given: Descriptor,
    stage: Stage,
    taps: Container[str],
    notices: list[str],
) -> int:
    """A step has one axis. `stage` lacks the bands, so it shows whether anything else depends on that."""
    usual, (axis, by_name) = given.extent.axis, bands.axis_of(formulas, scope, given, taps)
    counts = "layer_count" in stage.values_read or any("layer" in one.names for one in stage.passes)
    if axis == usual or not (stage.layers or counts or stage.repeat or stage.plain):
        return axis
    own, other = given.stack[usual].name, given.stack[axis].name
    text = f"The step works along '{own}', so it cannot read bands along '{other}'"
    if by_name:
        raise FloatscopeError(f"{text}. Read them in a step of their own.")
    notices.append(f"{text}: b1, b2… count along '{own}'.")
    return usual


def _code(
    formula: Formula,
    scope: Scope,
    want: Want,
    reads: dict[str, str],
    known: list[str] | None,
    visible: Visible,
) -> tuple[str, list[str]]:
    """The GLSL, and the notes on it."""
    try:
        terms = formula.terms()
    except FloatscopeError:
        # With the stage's macros, anything may come to be an expression.
        code, macros = formula.tokens, scope.stage.names.macros
        if "//" in formula.text or all(scope.is_value(name) for name in code.names if name in macros):
            raise
        return code.edited((i, i + 1, text) for name, text in reads.items() for i in code.uses(name)), []
    translation = Translation(formula, terms, scope, want, reads, known, visible)
    return translation.code, translation.notices


def _lines(scope: Scope, formulas: list[Formula], codes: dict[str, str]) -> tuple[Line, ...]:
    stage, by_name = scope.stage, {formula.name: (formula,) for formula in formulas}
    lines, every, using = list(stage.lines), tuple(formulas), dict[int, tuple[Formula, ...]]()
    for name in sorted(scope.expanders):
        for row in {stage.tokens.rows[index] for index in stage.tokens.uses(name)}:
            using[row] = by_name[name] if name in by_name and row not in using else every
    for row, used in using.items():
        line, macro = lines[row], declarations.formula_macro(lines[row].text)
        text = f"#define {macro[0]} ({codes[macro[0]]})" if macro and macro[0] in codes else line.text
        lines[row] = FormulaLine(text, line.file, line.number, used, stage.name if stage.group else "")
    return tuple(lines)
