"""Rewrites `for (TYPE item : table) {...}` as GLSL, keeping every line's number."""

from bisect import bisect
from collections.abc import Mapping

from ..language import reads
from ..language.glsl_scan import Renaming
from ..language.tokens import Tokens, line_breaks

_MAX_UNROLLED = 2**23  # characters in all: nested loops multiply


def rewritten(code: Tokens, tables: Mapping[str, list[str] | None], renaming: Renaming) -> str:
    """The renamed code. A table that is compiled in has its rows as literals, and is unrolled here, because
    drivers unroll long loops only sometimes."""
    renamed = renaming.applied(code)
    words, gaps, room = renamed.words, renamed.gaps.copy(), _MAX_UNROLLED
    obstacles = sorted(index for word in ("#", "##", "break", "continue") for index in code.find(word))
    for start in reversed(code.find("for")):  # inner loops first
        name, brace = code[start + 5], start + 7
        if not (
            reads.is_table_loop(code, start) and name in tables and code[brace - 1] + code[brace] == "){"
        ):
            continue
        item, rows, end = f"{words[start + 2]} {words[start + 3]}", tables[name], code.closing(brace)
        counter = f"fs_{code[start + 3]}_index"
        count, entry = renaming.of(f"{name}_count"), renaming.of(f"{name}_at", called=True)
        text = f"for (int {counter} = 0; {counter} < {count}; ++{counter}) {{ {item} = {entry}({counter});"
        stop = brace + 1
        if rows is not None and room > 0 and bisect(obstacles, brace) == bisect(obstacles, end):
            body = str(Tokens(words[stop:end], gaps[stop : end + 1]))
            flat = " ".join(body.replace("\\\n", " ").split())
            room -= len(body) + len(flat) * len(rows)
            if room > 0:
                text = "{" + " ".join(f"{{ {item} = {row}; {flat} }}" for row in rows)
                text, stop, gaps[end] = text + "".join(line_breaks(body)), end, ""
        words[start] = "".join(line_breaks("".join(gaps[start + 1 : brace + 1]))) + text
        words[start + 1 : stop] = gaps[start + 1 : stop] = [""] * (stop - start - 1)
    return str(Tokens(words, gaps))
