"""What a stage's code reads: which images, where, and which facts of its rounds. In doubt, it reads more."""

from collections.abc import Mapping

from .glsl_scan import Globals, macro_parameters
from .stage import Read
from .tokens import ASSIGNMENTS, Tokens, is_name

_STEPS = ("++", "--")
_LAST_ROUND = ("iteration", "==", "iterations", "-", "1")
# What binds more loosely than `==`, on either side of it.
_BEFORE = frozenset(("(", ",", "?", ":", "&&", "||", "return", *ASSIGNMENTS))
_AFTER = frozenset((")", ",", "?", ":", "&&", "||", ";"))


def readers(ports: tuple[str, ...]) -> dict[str, str]:
    """The functions that read a stage's inputs, and the image of each."""
    own = {"at": "at", "colour_at": "at", "other": "other", "original": "original"}
    return own | {f"{port}_at": port for port in ports}


def images(
    function: str, position: str, names: Globals, readers: Mapping[str, str], *, forms: bool = False
) -> tuple[Read, ...]:
    """A read is at the pixel itself only where the pass hands on its own argument, `position`."""
    reached = names.reach(function)
    own = {name for name in reached if name == function or name in names.macros}
    moved = _may_move(position, own, reached, names)
    calls: dict[str, list[tuple[bool, str | None]]] = {image: [] for image in readers.values()}
    for name in reached:
        for body in names.bodies(name):
            for reader in filter(readers.__contains__, body.names):
                for where, *more in body.calls(reader):
                    here = name in own and not moved and _sole_word(body, where) == position
                    calls[readers[reader]].append((here, _sole_word(body, more[0]) if more else None))
                # A stage with forms can hand a reader to a macro.
                if forms and any(body[index + 1] != "(" for index in body.uses(reader)):
                    calls[readers[reader]].append((False, None))
    return tuple(_read(image, found) for image, found in calls.items() if found)


def _sole_word(code: Tokens, span: range) -> str:
    return code[span.start] if len(span) == 1 else ""


def _read(image: str, calls: list[tuple[bool, str | None]]) -> Read:
    """Each call says whether it reads the pixel itself, and which layer it names."""
    layers = [layer for _, layer in calls if layer is not None]
    constant = all(one.isdecimal() and len(one) < 10 and str(int(one)) == one for one in layers)
    return Read(
        image,
        around=not all(here for here, _ in calls),
        across=bool(layers),
        own_layer=len(layers) < len(calls),
        positions=tuple(sorted(set(map(int, layers)))) if constant else (),
    )


def _may_move(position: str, own: set[str], reached: set[str], names: Globals) -> bool:
    """Whether that name may come to mean another pixel."""
    bodies = (body for name in own for body in names.bodies(name))
    macros = (macro for name in own for macro in names.macros.get(name, ()))
    signatures = (one.arguments for name in reached for one in names.functions.get(name, ()))
    return (
        any(_is_written(body, index) for body in bodies for index in body.uses(position))
        or any(position in (macro_parameters(macro) or ()) for macro in macros)
        or any(one.find("out", "ivec2") or one.find("inout", "ivec2") for one in signatures)
    )


def _is_written(code: Tokens, index: int) -> bool:
    after = index + 1
    while code[after] in (".", "["):
        after = after + 2 if code[after] == "." else code.closing(after) + 1
    return code[index - 1] in (*_STEPS, "ivec2") or code[after] in _STEPS or code[after] in ASSIGNMENTS


def loop_count(code: Tokens) -> int:
    """But for those over a table."""
    return len(code.find("while")) + sum(not is_table_loop(code, index) for index in code.find("for"))


def is_table_loop(code: Tokens, index: int) -> bool:
    """Whether the `for` at `index` begins `for (TYPE item :`."""
    bracket, kind, item, colon = (code[index + offset] for offset in range(1, 5))
    return (bracket, colon) == ("(", ":") and is_name(kind) and is_name(item)


def round_count(code: Tokens) -> bool:
    """Whether it uses `iterations` for more than to recognise the last round."""
    declaring = False
    for index, word in enumerate(code):
        before = code[index - 1]
        if word == "iteration" and (before in ("int", "define") or (declaring and before == ",")):
            return True  # it may have an `iteration` of its own
        declaring = word not in (";", "{") and (declaring or (before == "int" and is_name(word)))
    tests = [i for i in code.find(*_LAST_ROUND) if code[i - 1] in _BEFORE and code[i + 5] in _AFTER]
    return len(code.uses("iterations")) > len(tests)


def only_copies(names: Globals, reader: str = "at") -> bool:
    """Whether `process` returns what that function reads, as it is."""
    process = [(one.returns, *one.arguments, *one.body) for one in names.functions.get("process", ())]
    copy = ("float", "ivec2", "p", "return", reader, "(", "p", ")", ";")
    return process == [copy] and names.reach("process") == {"process"}
