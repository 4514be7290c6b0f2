"""Just enough GLSL parsing to know a stage's global names and what each function can reach."""

import functools
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from .tokens import Tokens, is_name

TYPES = frozenset(
    ["float", "int", "uint", "bool", *(f"{kind}vec{size}" for kind in ("", *"iub") for size in "234")]
)


@dataclass(frozen=True)
class Function:
    returns: str
    arguments: Tokens
    body: Tokens

    @functools.cached_property
    def parameters(self) -> list[list[str]]:
        """The words of each, less the qualifiers that mean "by value"."""
        spans = self.arguments.split(range(len(self.arguments)))
        return [
            [self.arguments[i] for i in span if self.arguments[i] not in ("const", "in")] for span in spans
        ]

    def position(self, index: int) -> str | None:
        """The name of that parameter, if it is a plain ivec2."""
        match self.parameters[index : index + 1]:
            case [["ivec2", name]] if is_name(name):
                return name
        return None


@dataclass
class Globals:
    functions: dict[str, list[Function]] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)
    macros: dict[str, list[Tokens]] = field(default_factory=dict)  # what follows the name in each #define
    structs: set[str] = field(default_factory=set)

    def bodies(self, name: str) -> list[Tokens]:
        """Of the functions and the macros of that name."""
        return [*(overload.body for overload in self.functions.get(name, ())), *self.macros.get(name, ())]

    def type(self, word: str) -> str:
        """What a macro stands for, where that is one word."""
        match self.macros.get(word):
            case [macro] if len(macro) == 1:
                return macro[0]
        return word

    def names_in(self, functions: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(body.names for name in functions for body in self.bodies(name)))

    def reach(self, function: str) -> set[str]:
        """`function`, and all the functions and macros that it can get to."""
        return _closure({function} & self._callees.keys(), self._callees.__getitem__)

    def reaching(self, names: Iterable[str], among: Iterable[str]) -> set[str]:
        """Those functions and macros of `among` that mention one of `names`, or can get to one that does."""
        callers: dict[str, list[str]] = {}
        direct, wanted = set(), set(names)
        for caller in among:
            if any(not wanted.isdisjoint(body.names) for body in self.bodies(caller)):
                direct.add(caller)
            for callee in self._callees[caller]:
                callers.setdefault(callee, []).append(caller)
        return _closure(direct, lambda name: callers.get(name, ()))

    @functools.cached_property
    def _callees(self) -> dict[str, set[str]]:
        """A function counts wherever it is named, since it may be given to a macro, unless a variable that is
        never called has that name."""
        callees, defined = {}, {*self.functions, *self.macros}
        for name in defined:
            named, hidden, called = defined & self.names_in([name]), set(), set()
            for body in self.bodies(name):
                for other in named & body.names:
                    for index in body.uses(other):
                        if body[index + 1] == "(" or other in self.macros:
                            called.add(other)
                        elif body[index - 1] in TYPES and body[index + 1] in ("=", ";", "["):
                            hidden.add(other)
            callees[name] = named - (hidden - called)
        return callees


def _closure(start: set[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    found, waiting = set(start), list(start)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def macro_parameters(macro: Tokens) -> list[str] | None:
    """None for a macro that is used without brackets."""
    return macro.words[1 : macro.closing(0)] if macro[0] == "(" and not macro.gaps[0] else None


def structs(code: Tokens) -> list[tuple[str, range]]:
    """The name of each, and the span of its members. One that lies inside another is passed over."""
    found: list[tuple[str, range]] = []
    for index in code.find("struct"):
        if is_name(code[index + 1]) and code[index + 2] == "{" and not (found and index in found[-1][1]):
            found.append((code[index + 1], code.inside(index + 2)))
    return [(name, members) for name, members in found if members.stop < len(code)]


def macros(code: Tokens) -> dict[str, list[Tokens]]:
    found: dict[str, list[Tokens]] = {}
    for line in code.directives:
        if len(line) > 2 and code[line[1]] == "define" and is_name(code[line[2]]):
            found.setdefault(code[line[2]], []).append(code.part(line.start + 3, line.stop))
    return found


def scan(code: Tokens) -> Globals:
    found = Globals(macros=macros(code))
    code = code.without(code.directives)
    defined = structs(code)
    found.structs = {name for name, _ in defined}
    code = code.without(
        span
        for _, members in defined
        for span in (range(members.start - 3, members.start - 2), range(members.start - 1, members.stop + 1))
    )
    start, index, assigns = 0, 0, False
    while index < len(code):
        word = code.words[index]
        assigns = assigns or word == "="
        if word in (";", "{"):
            signature = None if assigns else _signature(code, start, index)
            end = code.closing(index) if word == "{" else index
            if signature and word == "{":
                name, returns, arguments = signature
                function = Function(returns, arguments, code.part(index + 1, end))
                found.functions.setdefault(name, []).append(function)
            elif word == ";" and not signature and code[start] != "precision":
                found.variables.update(_variables(code.part(start, index)))
            if signature or word == ";":
                start, assigns = end + 1, False
            index = end
        index += 1
    return found


def pruned(code: Tokens, dropped: Container[str], *, shared: bool) -> Tokens:
    """Without these functions, and without its shared variables unless `shared`. Lines keep their numbers."""
    spans, start = [], 0
    directives = {index: line for line in code.directives for index in line}
    for index in code.outermost(range(len(code))):
        if index in directives:
            start = directives[index].stop
        elif code[index] == ";":
            if code[start] == "shared" and not shared:
                spans.append(range(start, index + 1))
            start = index + 1
        elif code[index] == "{" and (signature := _signature(code, start, index)):
            if signature[0] in dropped:
                spans.append(range(start, code.closing(index) + 1))
            start = code.closing(index) + 1
    return code.without(spans)


def _signature(code: Tokens, start: int, stop: int) -> tuple[str, str, Tokens] | None:
    """The name, the result's type and the arguments, where the tokens up to `stop` end as a function's do."""
    bracket = code.opening(stop - 1) if code[stop - 1] == ")" else -1
    result = bracket - 2
    if code[result] == "]":
        result = code.opening(result) - 1
    if result < start or code[bracket] != "(" or not (is_name(code[result]) and is_name(code[bracket - 1])):
        return None
    return code[bracket - 1], code[result], code.part(bracket + 1, stop - 1)


def _variables(statement: Tokens) -> Iterable[str]:
    for number, declarator in enumerate(statement.split(range(len(statement)))):
        words = [statement[index] for index in statement.outermost(statement.split(declarator, "=")[0])]
        if len(names := list(filter(is_name, words))) > (number == 0):  # the first begins with the type
            yield names[-1]


@dataclass(frozen=True)
class Renaming:
    """New names for global ones. A variable may share its name with a built-in function, such as `min`."""

    functions: dict[str, str]
    variables: dict[str, str]
    anywhere: dict[str, str]  # macros and types

    def of(self, name: str, *, called: bool = False) -> str:
        return self.anywhere.get(name) or (self.functions if called else self.variables).get(name, name)

    def applied(self, code: Tokens) -> Tokens:
        members = {index for _, span in structs(code) for index in code.outermost(span)}
        words = code.words.copy()
        for name in code.names & {*self.functions, *self.variables, *self.anywhere}:
            for index in code.uses(name):
                if index not in members or name in self.anywhere:
                    words[index] = self.of(name, called=code[index + 1] == "(")
        return Tokens(words, code.gaps)
