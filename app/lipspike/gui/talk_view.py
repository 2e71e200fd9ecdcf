"""The Talk view: the conversation, in text that is legible from a bedside."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QListView, QScroller, QSizePolicy, QWidget

from lipcore.common.i18n import _
from lipcore.profile.actions import PAUSE, SAY, SPELL
from lipspike.conversation.events import CommandPressed, MessageEdited
from lipspike.conversation.keypad import ROW_COUNT
from lipspike.conversation.scanning import ScanCursor
from lipspike.conversation.view_state import BannerState, TalkViewState
from lipspike.gui.list_models import HistoryModel
from lipspike.gui.views.big_text import BigText
from lipspike.gui.views.message_line import MessageLine
from lipspike.gui.views.state_banner import StateBanner, build_status
from lipspike.gui.views.text_delegate import BidiTextDelegate
from lipspike.gui.views.tiles import TILE_SPACING, Tile, TileRow
from lipspike.gui.views.video import VideoView
from lipspike.gui.widgets import create_column, create_panel, create_row, format_as_sentence, set_accessible_name
from lipspike.services.controller import AppController

_MAX_VISIBLE_LETTERS = 20


class TalkView(QWidget):
    def __init__(self, controller: AppController) -> None:
        super().__init__()
        conversation, keypad = controller.conversation, controller.input_service.keypad
        self._controller, self._conversation, self._keypad = controller, conversation, keypad
        self._drawn_inputs: object = None
        self.history_model = HistoryModel(self)
        self.banner, self.utterance_text, self.spelling_text = StateBanner(), BigText(36), BigText(24, share=0.9)
        self.message, self.preview = MessageLine(), VideoView(plain=True)
        self.suggestion_row, self.command_row = TileRow(), TileRow()
        self.board_rows = [TileRow() for _row in range(ROW_COUNT)]
        self.word_board_button = Tile(_("Word board"), "board", captioned=False)
        self.full_screen_button = Tile(_("Full screen"), "fill", captioned=False)
        self.history = set_accessible_name(QListView(), _("History"))
        self.history.setModel(self.history_model)
        self.history.setItemDelegate(BidiTextDelegate(self.history))
        self.history.setWordWrap(True)
        self.history.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.history.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.history.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.history.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.history.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        QScroller.grabGesture(self.history.viewport(), QScroller.ScrollerGestureType.TouchGesture)
        for tile_row in (self.suggestion_row, self.command_row, *self.board_rows):
            tile_row.pressed.connect(keypad.press_key)
        self.message.textEdited.connect(lambda text: conversation.dispatch(MessageEdited(text)))
        self.message.idle_timed_out.connect(self._release_message_focus)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleName(_("Talk"))
        self._create_layout()

    def _create_layout(self) -> None:
        utterance_layout = create_column((self.utterance_text, 1), (self.suggestion_row, 1))
        board_layout = create_column(*((tile_row, 1) for tile_row in self.board_rows))
        self.word_board = create_panel(board_layout)
        self._main_layout = create_column(
            (create_panel(utterance_layout), 1),
            (create_row((self.message, 3), (self.spelling_text, 2)), 11),
            (self.command_row, 16),
            (self.word_board, 1),
        )
        button_layout = create_row((self.word_board_button, 1), (self.full_screen_button, 1))
        right_layout = create_column(button_layout, self.preview, (self.history, 1))
        left_layout = create_column(self.banner, (self._main_layout, 1))
        root_layout = create_row((left_layout, 7), (right_layout, 2))
        for button in (self.word_board_button, self.full_screen_button):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for layout in (
            utterance_layout,
            board_layout,
            self._main_layout,
            button_layout,
            right_layout,
            left_layout,
            root_layout,
        ):
            layout.setSpacing(TILE_SPACING)
        root_layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(root_layout)

    def draw_state(self) -> None:
        """Only what has changed is repainted."""
        controller = self._controller
        view_state, snapshot = controller.view_state, controller.snapshot
        self._draw_conversation(view_state, controller.scan_cursor, controller.is_word_board_visible)
        remark = format_as_sentence(snapshot.error_message) if snapshot.error_message else snapshot.advice or ""
        audio_status = controller.describe_audio_status()
        self.banner.show_status(build_status(view_state, controller.is_mouth_visible, remark, audio_status))

    def _draw_conversation(self, view_state: TalkViewState, cursor: ScanCursor | None, is_board_visible: bool) -> None:
        keypad = self._keypad
        page, commands = keypad.page if is_board_visible else [], keypad.commands
        if (inputs := (view_state, cursor, page, commands, is_board_visible)) == self._drawn_inputs:
            return
        self._drawn_inputs, suggestions = inputs, keypad.suggestions
        hint = _("Say a word") if view_state.letters is None else _("Spell a word")
        large_text = view_state.question or view_state.said
        self.utterance_text.show_text(
            large_text or hint * (view_state.banner is BannerState.LISTENING), muted=not large_text
        )
        self.utterance_text.setVisible(bool(large_text) or not suggestions)
        self.spelling_text.show_text(f"{(view_state.letters or '')[-_MAX_VISIBLE_LETTERS:]}_")
        self.spelling_text.setVisible(view_state.letters is not None)
        selected_keys = suggestions[view_state.choice_index : view_state.choice_index + 1]
        self.suggestion_row.show_keys(
            suggestions, cursor, selected_keys, ["take" if key in selected_keys else "" for key in suggestions]
        )
        if view_state.message != self.message.text():
            self.message.setText(view_state.message)
        paused = self._conversation.state.attention.paused
        active_keys = [key for key in commands if {PAUSE: paused, SPELL: view_state.letters is not None}.get(key.value)]
        icon_names = ["resume" if paused and key.value == PAUSE else key.value for key in commands]
        self.command_row.show_keys(commands, cursor, active_keys, icon_names)
        for row_index, tile_row in enumerate(self.board_rows):
            tile_row.show_keys(page[row_index] if row_index < len(page) else (), cursor)
        self.word_board.setVisible(bool(page))
        self.word_board_button.set_caption_and_icon(self.word_board_button.caption, "board", is_board_visible)
        self._main_layout.setStretch(0, 70 - 12 * len(page))
        self._main_layout.setStretch(3, 12 * len(page))
        if view_state.history != self.history_model.lines:
            self.history_model.set_lines(view_state.history)
            self.history.scrollToBottom()

    def _release_message_focus(self) -> None:
        """A user with a single key cannot move the focus out of the message line."""
        if self.message.hasFocus() and self._controller.needs_exclusive_keys:
            self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Redirect typed characters to the message line. Enter propagates here from the message line too."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not event.isAutoRepeat():
                self.setFocus()
                self._conversation.dispatch(CommandPressed(SAY))
        elif not self.message.hasFocus() and (
            event.key() == Qt.Key.Key_Backspace or (event.text().strip() and event.text().isprintable())
        ):
            self.message.setFocus()
            self.message.end(False)
            self.message.keyPressEvent(event)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        height = max(40, round(min(self.height() * 0.12, self.width() * 0.08)))
        for widget in (self.banner, self.word_board_button, self.full_screen_button):
            widget.setFixedHeight(height)
        self.preview.setFixedHeight(round(min(self.width() / 6, self.height() * 0.3)))
        for text_widget, height_fraction in ((self.message, 0.45), (self.history, 0.26)):
            font = text_widget.font()
            font.setPixelSize(max(13, round(height_fraction * height)))
            text_widget.setFont(font)
        self.history.scrollToBottom()
