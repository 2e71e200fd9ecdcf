"""Non-modal messages above and below the views. Unlike a message box, they need no input to close."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel

from lipcore.common.i18n import _
from lipspike.conversation.output import OutputDispatcher
from lipspike.gui.widgets import BANNER_STYLE, format_as_sentence

_NOTICE_TIMEOUT_MS = 20_000
_MAX_NOTICE_LENGTH = 240  # a longer message would push the view off a small screen


class Notice(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()
        self._hide_timer = QTimer(self, interval=_NOTICE_TIMEOUT_MS, singleShot=True)
        self._hide_timer.timeout.connect(self.hide)

    def show_message(self, text: str, style_sheet: str = "") -> None:
        self.setStyleSheet(style_sheet)
        self.setText(text if len(text) <= _MAX_NOTICE_LENGTH else f"{text[:_MAX_NOTICE_LENGTH]}…")
        self.show()
        self._hide_timer.start()

    def show_warning(self, error_message: str) -> None:
        self.show_message(format_as_sentence(error_message), BANNER_STYLE)


class TypingBanner(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setStyleSheet(BANNER_STYLE)

    def draw_state(self, output: OutputDispatcher) -> None:
        if texts := output.typing_queue.pending_texts:
            template = _("“{text}” will be typed into the next program that you switch to.")
            self.setText(template.format(text=f"{' '.join(texts):.80}"))
        else:
            self.setText(_("Typing is on: sure words go to the program that has the focus."))
        self.setVisible(output.typing_enabled)
