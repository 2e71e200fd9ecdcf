"""The state of manual input: the on-screen keypad, single-switch scanning and hold-to-talk."""

from PySide6.QtCore import QObject, Signal

from lipspike.conversation.events import TalkKeyChanged
from lipspike.conversation.keypad import Keypad
from lipspike.conversation.machine import Conversation
from lipspike.conversation.scanning import Scanner
from lipspike.services.settings import SPACE_SWITCH, AppSettings


class InputService(QObject):
    changed = Signal()  # an input setting has changed, and has been applied

    def __init__(self, settings: AppSettings, conversation: Conversation, parent: QObject) -> None:
        super().__init__(parent)
        self._settings, self._conversation = settings, conversation
        self.keypad = Keypad(conversation)
        self.scanner = Scanner(conversation, self.keypad)
        self.is_talk_key_held = False
        for setting in (
            settings.word_board_visible,
            settings.scanning_enabled,
            settings.switch,
            settings.step_interval_s,
            settings.debounce_s,
        ):
            setting.changed.connect(self._apply_scan_settings)
        settings.hold_to_talk.changed.connect(self._reset_talk_key)
        self._apply_scan_settings()
        self._reset_talk_key()

    @property
    def is_hold_to_talk_available(self) -> bool:
        """Space cannot be both the scanning switch and the talk key."""
        return not self.is_scanning_switch(SPACE_SWITCH)

    def is_scanning_switch(self, switch: str) -> bool:
        """Return whether scanning is enabled, with `switch` as its input."""
        return self._settings.scanning_enabled.value and self._settings.switch.value == switch

    def set_talk_key_held(self, is_held: bool) -> None:
        self.is_talk_key_held = is_held
        self._conversation.dispatch(TalkKeyChanged(released=self._settings.hold_to_talk.value and not is_held))

    def _reset_talk_key(self) -> None:
        if self._settings.hold_to_talk.value and not self.is_hold_to_talk_available:
            self._settings.hold_to_talk.set_value(False)
        self.set_talk_key_held(False)

    def _apply_scan_settings(self) -> None:
        self.scanner.step_interval_s = self._settings.step_interval_s.value
        self.scanner.debounce_s = self._settings.debounce_s.value
        self.scanner.restart()
        if not self.is_hold_to_talk_available:
            self._reset_talk_key()
        self.changed.emit()
