"""The GLSL tokenizer, on which all analysis and rewriting of code works.

It takes any text whose comments are blanked, in linear time and without recursion, and loses nothing of it.
Faulty code is left for the driver to report, so a rewrite keeps every line's number.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

_TOKEN = re.compile(
    r"""(
        [A-Za-z_]\w*
        | [(){}\[\],;]
        | 0[xX]\w* | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*
        | <<=? | >>=? | \+\+ | -- | && | \|\| | \^\^ | \#\# | [-+*/%&|^<>=!]=
        | [^\s\\] | \\(?!\n)
    )""",
    re.VERBOSE,
)
_BREAK = re.compile(r"\\?\n")
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
ASSIGNMENTS = frozenset(f"{sign}=" for sign in ("", *"+-*/%&|^", "<<", ">>"))

Edit = tuple[int, int, str]  # the tokens from one index up to another, and the text that takes their place


def is_name(word: str) -> bool:
    return word.isidentifier() and word[0].isascii()


def is_number(word: str) -> bool:
    return word.removeprefix(".")[:1].isdecimal()


def line_breaks(text: str) -> list[str]:
    """Each with the backslash that continues a macro, where it has one."""
    return _BREAK.findall(text)


class Tokens:
    """`gaps` has the white space before each word, and then that after the last."""

    def __init__(self, words: list[str], gaps: list[str]) -> None:
        self.words, self.gaps = words, gaps

    @classmethod
    def of(cls, code: str) -> "Tokens":
        parts = _TOKEN.split(code)
        return cls(parts[1::2], parts[::2])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getitem__(self, index: int) -> str:
        """Nothing beyond either end, so that looking around needs no check."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def __str__(self) -> str:
        return "".join(chain.from_iterable(zip(self.gaps, self.words, strict=False))) + self.gaps[-1]

    def part(self, start: int, stop: int) -> "Tokens":
        """With the white space on both sides."""
        start = min(start, len(self))
        stop = max(start, min(stop, len(self)))
        return Tokens(self.words[start:stop], self.gaps[start : stop + 1])

    def text(self, start: int, stop: int) -> str:
        """Without the white space on either side."""
        part = self.part(start, stop)
        part.gaps[0] = part.gaps[-1] = ""
        return str(part)

    def find(self, *words: str) -> list[int]:
        """Each index at which these words follow one another."""
        return [i for i in self._places.get(words[0], ()) if tuple(self.words[i : i + len(words)]) == words]

    def uses(self, name: str) -> list[int]:
        """The indices of a name, but for those where it is a member of something."""
        return [index for index in self._places.get(name, ()) if self[index - 1] != "."]

    @functools.cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, word in enumerate(self.words):
            places.setdefault(word, []).append(index)
        return places

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """Keywords too, but not members."""
        words = {word for before, word in zip(["", *self.words], self.words, strict=False) if before != "."}
        return frozenset(filter(is_name, words))

    @functools.cached_property
    def rows(self) -> list[int]:
        """The line of each token, from 0."""
        return list(accumulate(gap.count("\n") for gap in self.gaps))

    @functools.cached_property
    def columns(self) -> list[int]:
        """The offset of each token in the text, and then that of its end."""
        return list(accumulate(len(a) + len(b) for a, b in zip(["", *self.words], self.gaps, strict=True)))

    def closing(self, index: int) -> int:
        """The index of the bracket, of whatever shape, that closes the one at `index`, or else the length."""
        return self._partners.get(index, len(self))

    def opening(self, index: int) -> int:
        """The reverse of `closing`, or else -1."""
        return self._partners.get(index, -1)

    def unclosed(self) -> int | None:
        """The index of an opening bracket that no bracket of its own shape closes."""
        indices = [index for index, word in enumerate(self.words) if word in OPENING]
        faulty = (
            index for index in indices if self[index] + self[self.closing(index)] not in ("()", "[]", "{}")
        )
        return min(faulty, key=lambda index: (self.closing(index), -index), default=None)

    @functools.cached_property
    def _partners(self) -> dict[int, int]:
        partners, open_ones = {}, []
        for index, word in enumerate(self.words):
            if word in OPENING:
                open_ones.append(index)
            elif word in CLOSING and open_ones:
                partners[index] = first = open_ones.pop()
                partners[first] = index
        return partners

    def outermost(self, span: range) -> Iterator[int]:
        """The indices in `span` that lie outside brackets. An opening bracket stands for its whole group."""
        index = span.start
        while index < span.stop:
            yield index
            index = (self.closing(index) if self.words[index] in OPENING else index) + 1

    def split(self, span: range, separator: str = ",") -> list[range]:
        """At the separators outside brackets."""
        cuts = [index for index in self.outermost(span) if self.words[index] == separator]
        return [range(a + 1, b) for a, b in zip([span.start - 1, *cuts], [*cuts, span.stop], strict=True)]

    def inside(self, bracket: int) -> range:
        return range(bracket + 1, self.closing(bracket))

    def calls(self, function: str) -> Iterator[list[range]]:
        """The arguments of each call. One that has none has a single empty one."""
        return (self.split(self.inside(index + 1)) for index in self.find(function, "("))

    @functools.cached_property
    def directives(self) -> list[range]:
        """The preprocessor's lines, each from its `#`."""
        found = []
        for start in self.find("#"):
            if start == 0 or self._begins_line(start):
                stop = next((i for i in range(start + 1, len(self)) if self._begins_line(i)), len(self))
                found.append(range(start, stop))
        return found

    def _begins_line(self, index: int) -> bool:
        gap = self.gaps[index]
        return "\n" in gap and "\n" in line_breaks(gap)

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after these edits, which must not overlap. Line breaks that one drops are put after it."""
        words, gaps = self.words.copy(), self.gaps.copy()
        for start, stop, text in edits:
            stop = min(stop, len(words))
            lost = line_breaks("".join(gaps[start + 1 : stop]))[text.count("\n") :]
            words[start + 1 : stop] = gaps[start + 1 : stop] = [""] * (stop - start - 1)
            words[start] = text + "".join(lost)
        return str(Tokens(words, gaps))

    def without(self, spans: Iterable[range]) -> "Tokens":
        edits = [(span.start, span.stop, "") for span in spans if span]
        return Tokens.of(self.edited(edits)) if edits else self
