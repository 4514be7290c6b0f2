"""Colours GLSL, and the comments that mean something to Floatscope."""

import re

from PySide6.QtGui import QColor, QSyntaxHighlighter

from ..controls import theme

_TOKEN = re.compile(
    r"""(?P<opening>/\*)
    |(?P<directive>//\s*(?:halo|edge|offset|layers|repeat|channels|filter|invocations|length|require
        |(?:pass|cells|offset)\s+\w+)\s*:.*)
    |(?P<comment>//.*)
    |(?P<keyword>^\s*\#\s*\w+|\b(?:break|buffer|case|coherent|const|continue|default|discard|do|else|false|flat
        |for|if|in|inout|layout|out|precise|precision|readonly|restrict|return|shared|struct|switch|true|uniform
        |volatile|while|writeonly)\b)
    |(?P<type>\b(?:void|bool|u?int|float|double|[iubd]?vec[234]|d?mat[234](?:x[234])?|[iu]?(?:sampler|image)\dD\w*)\b)
    |(?P<given>\b(?:gl_\w+|at|colour_at|other|original|valid|present|missing|NO_DATA|INFINITY|image_size|pixel_size
        |up|layer|layer_count|channels?|iterations?|input_(?:min|max|mean|std|count))\b)
    |(?P<number>(?:\b0[xX][\da-fA-F]+|(?:\b\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[uUfFlL]*)""",
    re.VERBOSE,
)
_IN_COMMENT = 1


class Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        position = self._comment(text, 0, 0) if self.previousBlockState() == _IN_COMMENT else 0
        if self.previousBlockState() != _IN_COMMENT:
            self.setCurrentBlockState(0)
        while token := _TOKEN.search(text, position):
            if token.lastgroup == "opening":
                position = self._comment(text, token.start(), token.end())
            else:
                position = token.end()
                self._paint(text, token.start(), position, token.lastgroup or "")

    def _comment(self, text: str, start: int, inside: int) -> int:
        """Paints a /* comment */ as far as it goes on this line, and returns where that is."""
        close = text.find("*/", inside)
        self.setCurrentBlockState(_IN_COMMENT if close < 0 else 0)
        end = len(text) if close < 0 else close + 2
        self._paint(text, start, end, "comment")
        return end

    def _paint(self, text: str, start: int, end: int, kind: str) -> None:
        if not text.isascii():  # Qt counts in UTF-16
            start, end = (len(text[:at].encode("utf-16-le", "surrogatepass")) // 2 for at in (start, end))
        self.setFormat(start, end - start, colour(kind))


def colour(kind: str) -> QColor:
    dark = theme.colour("well").lightness() < 128
    own = {"keyword": "#c9a0ff" if dark else "#7a35c9", "number": "#f2a97f" if dark else "#b0480f"}
    shared = {"comment": "muted", "directive": "warning", "type": "accent", "given": "good"}
    return QColor(own[kind]) if kind in own else theme.colour(shared[kind])
