"""A viewer for the bundled manual. It ignores external links."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextBlockFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QComboBox, QDialog, QTextBrowser, QWidget

from lipcore.common.assets import MANUAL_DIRECTORY
from lipcore.common.i18n import _
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.widgets import create_button, create_column, create_row, set_accessible_name

_LEADING_PAGES = ("guide", "conversation", "sentences", "troubleshooting")
_IMAGE_WIDTH = 680


class ManualDialog(QDialog):
    def __init__(self, page: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Manual"))
        self.page_combo = set_accessible_name(QComboBox(), _("Page"))
        self.browser = set_accessible_name(QTextBrowser(openLinks=False), _("Manual"))
        for path in dict.fromkeys(
            [*(MANUAL_DIRECTORY / f"{stem}.md" for stem in _LEADING_PAGES), *sorted(MANUAL_DIRECTORY.glob("*.md"))]
        ):
            self.page_combo.addItem(path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "), path.name)
        self.browser.document().setDocumentMargin(16)
        self.browser.anchorClicked.connect(self._open_link)
        self.page_combo.activated.connect(lambda _index: self._open_link(QUrl(self.page_combo.currentData())))
        self.setLayout(
            create_column(create_row((self.page_combo, 1), create_button(_("Close"), self.accept)), (self.browser, 1))
        )
        fit_to_screen(self, 780, 680)
        self.finished.connect(self.deleteLater)
        self._open_link(QUrl(page))

    def _open_link(self, link: QUrl) -> None:
        page = link.path() or self.page_combo.currentData()
        if link.isRelative() and (index := self.page_combo.findData(page)) >= 0:
            self.page_combo.setCurrentIndex(index)
            self.browser.setMarkdown((MANUAL_DIRECTORY / page).read_text(encoding="utf-8"))
            self._format_document()
            self.browser.scrollToAnchor(link.fragment())

    def _format_document(self) -> None:
        """Add anchors and top margins to headings, and scale images: Qt's Markdown import does neither."""
        block = self.browser.document().begin()
        while block.isValid():
            cursor = QTextCursor(block)
            cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
            char_format = cursor.charFormat()
            if block.blockFormat().headingLevel():
                char_format.setAnchor(True)
                char_format.setAnchorNames([re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")])
                cursor.setCharFormat(char_format)
                heading_format = QTextBlockFormat()
                heading_format.setTopMargin(18)
                cursor.mergeBlockFormat(heading_format)
            elif char_format.isImageFormat():
                image_name = char_format.toImageFormat().name()
                image = QImage(str(MANUAL_DIRECTORY / image_name)).scaledToWidth(
                    _IMAGE_WIDTH, Qt.TransformationMode.SmoothTransformation
                )
                self.browser.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(image_name), image)
                self.browser.document().markContentsDirty(block.position(), block.length())
            block = block.next()
