"""Colours GLSL, and the comments that mean something to Floatscope."""

import functools
import re

from PySide6.QtGui import QColor, QSyntaxHighlighter

from floatscope.gl import Tokens, is_directive, is_number, symbols

from ..controls import theme

_COMMENT = re.compile(r"//|/\*")
_WORDS = (
    "break buffer case coherent const continue default discard do else false flat for if in inout layout out "
    "precise precision readonly restrict return shared struct switch true uniform volatile while writeonly"
)
KEYWORDS = _WORDS.split()
_TYPE = r"void|bool|u?int|float|double|[iubd]?vec[234]|d?mat[234](?:x[234])?|[iu]?(?:sampler|image)\dD\w*"
_IN_COMMENT = 1


class Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        position = self._comment(text, 0, 0) if self.previousBlockState() == _IN_COMMENT else 0
        if self.previousBlockState() != _IN_COMMENT:
            self.setCurrentBlockState(0)
        while comment := _COMMENT.search(text, position):
            self._code(text, position, comment.start())
            if comment[0] == "//":
                kind = "directive" if is_directive(text[comment.start() :]) else "comment"
                self._paint(text, comment.start(), len(text), kind)
                return
            position = self._comment(text, comment.start(), comment.end())
        self._code(text, position, len(text))

    def _code(self, text: str, start: int, end: int) -> None:
        code = Tokens.of(text[start:end])
        for index, (word, column) in enumerate(zip(code, code.columns, strict=False)):
            known = _kinds().fullmatch(word)
            kind = "number" if is_number(word) else known and known.lastgroup
            if kind := "keyword" if code[0] == "#" and index < 2 else kind:
                self._paint(text, start + column, start + column + len(word), kind)

    def _comment(self, text: str, start: int, inside: int) -> int:
        """Paints a /* comment */ as far as it goes on this line, and returns where that is."""
        close = text.find("*/", inside)
        self.setCurrentBlockState(_IN_COMMENT if close < 0 else 0)
        end = len(text) if close < 0 else close + 2
        self._paint(text, start, end, "comment")
        return end

    def _paint(self, text: str, start: int, end: int, kind: str) -> None:
        if not text.isascii():
            start, end = qt_length(text[:start]), qt_length(text[:end])
        self.setFormat(start, end - start, colour(kind))


@functools.cache
def _kinds() -> re.Pattern[str]:
    """It is matched against one whole token."""
    given = "|".join(one.name for one in symbols.of_engine())
    return re.compile(rf"(?P<keyword>{'|'.join(KEYWORDS)})|(?P<type>{_TYPE})|(?P<given>gl_\w+|{given})")


def qt_length(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def colour(kind: str) -> QColor:
    dark = theme.colour("well").lightness() < 128
    own = {"keyword": "#c9a0ff" if dark else "#7a35c9", "number": "#f2a97f" if dark else "#b0480f"}
    shared = {"comment": "muted", "directive": "warning", "type": "accent", "given": "good"}
    return QColor(own[kind]) if kind in own else theme.colour(shared[kind])
