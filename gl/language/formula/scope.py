"""The names that a stage offers to its formulas, and their types."""

import functools
from typing import Literal

from ...errors import FloatscopeError
from .. import reads, symbols, text
from ..glsl_scan import TYPES, macro_parameters
from ..stage import Stage
from ..tokens import Tokens, is_name
from .syntax import Formula

# As much of a type as a formula's arithmetic depends on. Nothing is any other type, or one that is not known.
Kind = Literal["int", "float", "bool", "ivec", "vec", ""]

LAYER_FACTS = frozenset(("layer", "layer_count", "channel", "channels", "iteration", "iterations", "frame"))
SHORTHANDS = (
    "v",
    "w",
    "x",
    "y",
)  # of the `expression` stage and its copies: a band or an input can take these
_KEYWORDS = frozenset((*TYPES, "const", "precise", "in", "out", "inout", "return", "for", "while", "do"))
_ENGINE_PREFIXES = ("gl_", "GL_", "fs_", "FS_", "__")


def kind_of(glsl_type: str) -> Kind:
    kinds: dict[str, Kind] = {"int": "int", "float": "float", "bool": "bool", "ivec": "ivec", "vec": "vec"}
    return kinds.get(glsl_type.rstrip("234"), "") if glsl_type in TYPES else ""


@functools.cache
def _engine() -> dict[str, Kind]:
    """Without `PI`, which yields to a band or a label of that name."""
    constants = {"NO_DATA": "float", "INFINITY": "float", "true": "bool", "false": "bool"}
    return {name: kind_of(glsl_type) for name, glsl_type in (symbols.facts() | constants).items()}


class Scope:
    def __init__(self, stage: Stage) -> None:
        self.stage, names = stage, stage.names
        self.formulas = {one.name for one in stage.parameters.values() if one.kind == "formula"}
        self.expanders = (
            names.reaching(self.formulas, names.macros) | self.formulas
        )  # macros that bring one in
        # With the declarations that `stage.tokens` lacks, and without the formulas' defaults.
        written = Tokens.of(text.blank_comments(stage.text))
        defaults = (one for one in written.directives if written[one.start + 2] in stage.parameters)
        self._written = written.without(defaults)
        self._functions = [
            function
            for overloads in names.functions.values()
            for function in overloads
            if self.expanders & function.body.names
        ]

    @functools.cached_property
    def own(self) -> frozenset[str]:
        """The stage's own names that mean something where a formula stands."""
        stage, names = self.stage, self.stage.names
        parts = [part for function in self._functions for part in (function.arguments, function.body)]
        parts += [body for name in self.expanders - self.formulas for body in names.macros[name]]
        local = {word for part in parts for word in part.names if not part.find(word, "(")} - _KEYWORDS
        members = (*stage.plain.members, *stage.plain.sizes) if stage.plain else ()
        return frozenset(("p", *local, *self._declared, *names.variables, *names.macros, *members))

    @functools.cached_property
    def position(self) -> str:
        """What the pixel is called where a formula stands."""
        names = {name for function in self._functions if (name := function.position(0))}
        return names.pop() if len(names) == 1 else "p"

    @functools.cached_property
    def _declared(self) -> dict[str, Kind]:
        """The names that the engine declares for the stage."""
        kinds: dict[str, Kind] = {}
        for one in self.stage.parameters.values():
            kinds[one.name] = kind_of(one.glsl_type)
            kinds |= dict.fromkeys((f"{one.name}_{choice}" for choice in one.choices), "int")
        for derived in self.stage.derived:
            kinds[derived.name + "_count" * derived.table] = (
                "int" if derived.table else kind_of(derived.glsl_type)
            )
        return kinds

    def offers(self, name: str) -> bool:
        return name in self.own or name in _engine()

    def may_offer(self, name: str) -> bool:
        """In doubt, the driver decides."""
        written = name in self._written.names or bool(self._written.find("##"))
        return written or self.offers(name) or name in symbols.CLOCK or name.startswith(_ENGINE_PREFIXES)

    def suggestions(self) -> list[str]:
        declared = (name for name in self.own if name in self._kinds or name in self.stage.names.macros)
        return sorted({*declared, *self._declared, *_engine()} - self.formulas)

    def defines(self, function: str) -> bool:
        names = self.stage.names
        return function in names.functions or function in names.macros or function in names.structs

    @functools.cached_property
    def readers(self) -> dict[str, Kind]:
        """The engine's functions that take a pixel or an index, and what each gives."""
        stage = self.stage
        types = {name: stage.image_types[image] for name, image in reads.readers(()).items()}
        types |= {f"{image}_at": glsl_type for image, glsl_type in stage.image_types.items()}
        types |= {f"{one.name}_at": one.glsl_type for one in stage.derived if one.table}
        return {
            name: kind_of(one) for name, one in (types | {"colour_at": "vec3", "at_channel": "float"}).items()
        }

    def result(self, function: str) -> Kind:
        """Of a function of the stage's own."""
        return _agreed({kind_of(one.returns) for one in self.stage.names.functions.get(function, ())})

    def parameter(self, function: str, place: int) -> Kind:
        overloads = self.stage.names.functions.get(function, ())
        words = (one.parameters[place] for one in overloads if place < len(one.parameters))
        return _agreed({kind_of(one[0]) if len(one) == 2 else "" for one in words})

    def replacement(self, name: str) -> Tokens | None:
        """The text of a macro that has one definition and no parameters."""
        match self.stage.names.macros.get(name):
            case [body] if macro_parameters(body) is None and name not in self.stage.parameters:
                return body
        return None

    def is_value(self, macro: str) -> bool:
        """Whether a macro stands for a whole expression, and so cannot complete a formula's syntax."""
        body = self.replacement(macro)
        try:
            return macro in self.stage.parameters or bool(body and Formula(macro, "", body).terms())
        except FloatscopeError:
            return False

    def variable(self, name: str) -> Kind:
        if name in self.stage.names.macros:
            return ""
        engine = _engine().get(name, kind_of(symbols.CLOCK.get(name, "")))
        return self._kinds.get(name, self._declared.get(name, engine))

    @functools.cached_property
    def _kinds(self) -> dict[str, Kind]:
        """Of the global variables, and of those in the functions that use a formula."""
        everywhere = _variables(self._written)
        local: dict[str, set[Kind]] = {}
        for function in self._functions:
            for name, kinds in (*_variables(function.arguments).items(), *_variables(function.body).items()):
                local.setdefault(name, set()).update(kinds)
        members = self.stage.plain.members if self.stage.plain else ()
        kinds_of = {name: everywhere.get(name, set()) for name in (*self.stage.names.variables, *members)}
        return {name: _agreed(kinds) for name, kinds in (kinds_of | local).items()}


def _agreed(kinds: set[Kind]) -> Kind:
    return next(iter(kinds)) if len(kinds) == 1 else ""


def _variables(code: Tokens) -> dict[str, set[Kind]]:
    """The kinds with which each name is declared. An array has none."""
    found: dict[str, set[Kind]] = {}
    declaring = [""]  # in each of the open brackets, the type of the declaration that is under way
    for index, word in enumerate(code):
        before, after = code[index - 1], code[index + 1]
        if word in ("(", "[", "{"):
            declaring.append("")
        elif word in (")", "]", "}", ";"):
            declaring[-1:] = [""] if word == ";" or len(declaring) == 1 else []
        elif is_name(word) and after != "(" and not is_name(after):
            if is_name(before) and before not in ("return", "else", "case", "define"):
                declaring[-1] = before
            elif before != "," or not declaring[-1]:
                continue
            found.setdefault(word, set()).add("" if after == "[" else kind_of(declaring[-1]))
    return found
