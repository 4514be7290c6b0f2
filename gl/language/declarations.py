"""A stage's uniforms and formula macros, with their annotations."""

import re
from collections.abc import Iterable

from ..errors import FloatscopeError, unknown
from .expression import Expression
from .parameter import Parameter, declare
from .stage import COMPONENTS, FACTS, RESERVED, Derived
from .text import Line
from .tokens import Tokens, is_name

_FORMULA = re.compile(r"//\s*formula\b(.*)", re.ASCII)


def formula_macro(line: str) -> tuple[str, str, str] | None:
    """The name, the text and the annotation of `#define NAME TEXT // formula ANNOTATION`."""
    if not (remark := _FORMULA.search(line)):
        return None
    code = Tokens.of(line[: remark.start()])
    if code.words[:2] != ["#", "define"] or not (is_name(code[2]) and code[2].isascii() and code.gaps[3]):
        return None
    return code[2], code.text(3, len(code)), remark[1]


class Declarations:
    """`code` is what is left of the stage's, without the lines that the engine writes itself."""

    def __init__(
        self, lines: tuple[Line, ...], code: Tokens, *, plain: bool, facts: Iterable[str] = ()
    ) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.derived: dict[str, Derived] = {}
        self.known = {*FACTS, *facts}  # what a formula may read
        self._lines, self._plain = lines, plain
        rows = str(code).split("\n")
        for row in sorted({code.rows[index] for index in (*code.find("#"), *code.find("uniform"))}):
            with lines[row].blamed():
                if self._take(row, Tokens.of(rows[row])):
                    rows[row] = ""
        self.code = Tokens.of("\n".join(rows))

    def _take(self, row: int, code: Tokens) -> bool:
        """Whether the line is dropped from the code."""
        if code.words[:2] == ["#", "version"]:
            return True
        if macro := formula_macro(self._lines[row].text):
            self.parameters[macro[0]] = declare("formula", *macro)
            self.known.add(macro[0])
            return False
        images = [code[index + 1].startswith(("sampler2D", "image2D")) for index in code.find("uniform")]
        if self._plain and any(images):
            if not all(images):
                raise FloatscopeError("Give each parameter a line of its own.")
            return False
        if images:
            self._uniform(row, code)
        return bool(images)

    def _uniform(self, row: int, code: Tokens) -> None:
        glsl_type, name, table = code[1], code[2], code.words[3:5] == ["[", "]"]
        after, end = 5 if table else 3, len(code) - 1
        if not (
            code[0] == "uniform"
            and all(is_name(word) and word.isascii() for word in (glsl_type, name))
            and code.find(";") == [end]
            and code[after] in ("=", ";")
        ):
            raise FloatscopeError("Declare one uniform a line, as in 'uniform float gain = 2.0;'.")
        annotation = self._lines[row].text.partition(";")[2].partition("//")[2].strip()
        if name in self.parameters or name in self.derived:
            raise FloatscopeError(f"'{name}' is declared twice.")
        if table and self._plain:
            raise FloatscopeError(f"In a shader with its own main(), put '{name}' into a buffer.")
        if annotation.startswith("="):
            if glsl_type not in COMPONENTS:
                raise FloatscopeError(unknown("type", glsl_type, COMPONENTS))
            formula = Expression.parse(self._continued(annotation[1:], row), self.known)
            self.derived[name] = Derived(name, glsl_type, formula, table)
        elif table and not re.search(r"\bfrequencies\s*=", annotation):
            raise FloatscopeError(f"The table '{name}' needs a formula: '// = [...]'.")
        elif name in RESERVED:
            raise FloatscopeError(f"A parameter cannot be called '{name}': a step uses that word.")
        else:
            initial = code.text(after + 1, end) if code[after] == "=" else None
            self.parameters[name] = declare(glsl_type + "[]" * table, name, initial, annotation)
            if table:  # the shader reads it as it does any other
                entries = Expression.parse(f"[pair for pair in {name}]", {name})
                self.derived[name] = Derived(name, glsl_type, entries, table)
            if self.parameters[name].kind in ("range", "colormap"):
                if self._plain:
                    raise FloatscopeError("A range or a colormap belongs to a stage with process().")
                return  # it has no value for formulas
        self.known.add(name)

    def _continued(self, formula: str, row: int) -> str:
        """A formula runs on through comment lines until its brackets close."""
        parts, depth = [formula], 0
        for following in range(row + 1, len(self._lines)):
            depth += sum(map(parts[-1].count, "([")) - sum(map(parts[-1].count, ")]"))
            comment = self._lines[following].text.lstrip()
            if depth <= 0 or not comment.startswith("//"):
                break
            parts.append(comment.removeprefix("//").strip())
        return " ".join(parts)
