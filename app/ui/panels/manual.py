"""The pages of docs/, which are installed with the program, in a window of their own."""

import re
from importlib import resources
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextTable,
    QTextTableFormat,
)
from PySide6.QtWidgets import QDialog, QPushButton, QTextBrowser, QWidget

from ..controls import theme
from ..controls.layout import column, padded, row

_WIDTH = 900


class Pages(QTextBrowser):
    """Qt's Markdown has no anchors at headings, and shows a picture at its own size."""

    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.setSearchPaths([str(resources.files("floatscope.docs"))])
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self.follow)
        self.sourceChanged.connect(self._dress)

    def follow(self, link: QUrl) -> None:
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
            return
        self.setSource(QUrl(link.path() or self.source().path()), QTextDocument.ResourceType.MarkdownResource)
        self.scrollToAnchor(link.fragment())

    def loadResource(self, type: int, name: QUrl | str) -> Any:
        found = super().loadResource(type, name)
        if type != QTextDocument.ResourceType.ImageResource.value or found is None:
            return found
        image, ratio = QImage.fromData(found), self.devicePixelRatioF()
        width = round(min(image.width(), _WIDTH - 110) * ratio)
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def _dress(self) -> None:
        block = self.document().begin()
        while block.isValid():
            cursor, anchor, spacing = QTextCursor(block), QTextCharFormat(), block.blockFormat()
            if spacing.headingLevel():
                anchor.setAnchor(True)
                anchor.setAnchorNames([slug(block.text())])
                cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            if not (cursor.currentTable() or spacing.nonBreakableLines()):
                spacing.setTopMargin(18 if spacing.headingLevel() else 7)
                spacing.setBottomMargin(7)
                cursor.setBlockFormat(spacing)
            block = block.next()
        for table in (
            one for one in self.document().rootFrame().childFrames() if isinstance(one, QTextTable)
        ):
            look: QTextTableFormat = table.format()
            look.setCellPadding(5)
            look.setBorderCollapse(True)
            look.setBorderBrush(theme.colour("muted"))
            look.setBottomMargin(10)
            table.setFormat(look)


def slug(heading: str) -> str:
    """As links spell it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class Manual(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Floatscope Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.pages = Pages()
        self.back, self.contents = (QPushButton(text, autoDefault=False) for text in ("Back", "Contents"))
        self.back.clicked.connect(self.pages.backward)
        self.pages.backwardAvailable.connect(self.back.setEnabled)
        self.contents.clicked.connect(lambda: self.pages.follow(QUrl("index.md")))
        padded(self, column(row(self.back, self.contents, None), self.pages), 8, 8)
        self.resize(_WIDTH, min(900, window.height()))
        self.contents.click()
        self.pages.setFocus()
