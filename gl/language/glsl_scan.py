"""Just enough GLSL parsing to know a stage's global names and what each function can reach.

Everything here takes code whose comments are blanked. Faulty code is left for the driver to report.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_NAME = r"[A-Za-z_]\w*"
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_FUNCTION = re.compile(rf"({_NAME})(?:\s*\[[^\]]*\])?\s+({_NAME})\s*\(([^()]*)\)\s*$")
_STRUCT = re.compile(rf"\bstruct\s+({_NAME})\s*\{{[^}}]*\}}")
_USE = re.compile(rf"(\.\s*)?\b({_NAME})(\s*\()?")


@dataclass(frozen=True)
class Function:
    returns: str
    arguments: str
    body: str


@dataclass
class Globals:
    functions: dict[str, list[Function]] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)
    macros: dict[str, str] = field(default_factory=dict)
    structs: set[str] = field(default_factory=set)

    def reach(self, function: str) -> dict[str, str]:
        """The bodies of `function` and of all the functions and macros that it can get to, by name."""
        found: dict[str, str] = {}
        waiting = [function]
        while waiting:
            name = waiting.pop()
            if name not in found and (name in self.functions or name in self.macros):
                bodies = [overload.body for overload in self.functions.get(name, [])]
                found[name] = "\n".join([*bodies, self.macros.get(name, "")])
                waiting += names_in(found[name]) - (_locals(found[name]) - self.macros.keys())
        return found


def names_in(code: str) -> set[str]:
    return {name for member, name, _ in _USE.findall(code) if not member}


def _locals(body: str) -> set[str]:
    """Variables that the body declares and never calls. Any other name may be a function given to a macro."""
    declared = re.findall(rf"\b(?:float|u?int|bool|[iub]?vec[234])\s+({_NAME})\s*[=;\[]", body)
    return set(declared) - {name for _, name, call in _USE.findall(body) if call}


def closing(code: str, start: int) -> int:
    """The offset of the bracket that closes the one at `start`, or the end of the code."""
    depth = 0
    for bracket in re.compile(r"[(){}\[\]]").finditer(code, start):
        depth += 1 if bracket[0] in "({[" else -1
        if depth == 0:
            return bracket.start()
    return len(code)


def split(text: str) -> list[str]:
    """Splits at the commas outside brackets and quotes."""
    parts, depth, quote = [""], 0, ""
    for character in text:
        if quote:
            quote = "" if character == quote else quote
        elif character in "\"'" and not parts[-1][-1:].isalnum():
            quote = character
        elif character == "," and depth == 0:
            parts.append("")
            continue
        else:
            depth += (character in "([{") - (character in ")]}")
        parts[-1] += character
    return [part.strip() for part in parts]


def calls(code: str, function: str) -> Iterator[list[str]]:
    """The arguments of each call of `function`."""
    for call in re.finditer(rf"\b{function}\s*\(", code):
        yield split(code[call.end() : closing(code, call.end() - 1)])


def scan(code: str) -> Globals:
    found = Globals()
    for directive in _DIRECTIVE.findall(code):
        if macro := re.match(rf"\s*#\s*define\s+({_NAME})(.*)", directive, re.DOTALL):
            found.macros[macro[1]] = found.macros.get(macro[1], "") + macro[2]
    found.structs = set(_STRUCT.findall(code))
    code = _STRUCT.sub(r"\1", _DIRECTIVE.sub("", code))
    start = position = 0
    while mark := re.compile(r"[;{]").search(code, position):
        head = code[start : mark.start()]
        function = None if "=" in head else _FUNCTION.search(head)
        position = mark.end()
        if mark[0] == "{":
            position = closing(code, mark.start()) + 1
            if not function:
                continue
            body = code[mark.end() : position - 1]
            found.functions.setdefault(function[2], []).append(Function(function[1], function[3], body))
        elif not function and not head.strip().startswith("precision"):
            for index, declarator in enumerate(split(head)):
                words = re.findall(_NAME, re.sub(r"\[[^\]]*\]|\([^)]*\)", " ", declarator.split("=")[0]))
                if len(words) > (index == 0):
                    found.variables.add(words[-1])
        start = position
    return found


def rename(code: str, prefix: str, functions: set[str], variables: set[str], either: set[str]) -> str:
    """Prefixes global names. A variable may share its name with a built-in function, such as `min`."""
    members = [range(struct.end(1), struct.end()) for struct in _STRUCT.finditer(code)]

    def replace(use: re.Match[str]) -> str:
        member, name, call = use.groups()
        if member or (name not in either and name not in (functions if call else variables)):
            return use[0]
        declares_member = name not in either and any(use.start() in span for span in members)
        if declares_member and not code[: use.start()].rstrip().endswith("["):
            return use[0]
        return prefix + use[0]

    return _USE.sub(replace, code)
