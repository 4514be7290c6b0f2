"""Quotes a command line for the system's shell. On Windows one line serves cmd.exe and PowerShell alike."""

import os
import re
import shlex
from collections.abc import Sequence

from floatscope.gl import FloatscopeError

WINDOWS = os.name == "nt"

_LONGEST_LINE = 8191  # that cmd.exe takes
_BARE = re.compile(r"--?[a-z][a-z-]*|\w[\w./\\:=+-]*", re.ASCII)
# Inside double quotes, cmd.exe still acts on %, and PowerShell on $, ` and any kind of double quote.
_ACTIVE_IN_QUOTES = re.compile(r'[%$`"“”„\x00-\x1f]')
_VARIABLE = re.compile(r"%[^%,]+%")


def is_portable(word: str) -> bool:
    """Whether it can be quoted so that each of the system's shells, and a batch file, passes it on intact."""
    return not (WINDOWS and _ACTIVE_IN_QUOTES.search(word))


def join(words: Sequence[str]) -> str:
    """A word that is not portable is quoted for cmd.exe's prompt. Raises FloatscopeError where that fails."""
    if not WINDOWS:
        return shlex.join(words)
    line = " ".join(map(_quoted, words))
    if len(line) > _LONGEST_LINE:
        raise FloatscopeError("The command line would be too long for Windows. Use Copy as Python.")
    if re.search("[\r\n]", line):
        raise FloatscopeError("On Windows a command line cannot hold a line break. Use Copy as Python.")
    return line


def _quoted(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    # No variable has quotes in its name, so %"NAME"% stays as it is.
    parts = word.split("%") if _VARIABLE.search(word) else [word]
    # The C runtime halves the backslashes before a quote. A doubled quote does not end cmd.exe's quoting.
    escaped = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", part).replace('"', '""') for part in parts)
    return "%".join(f'"{part}"' for part in escaped)
