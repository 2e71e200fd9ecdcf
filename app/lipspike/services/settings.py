"""Typed, observable application settings, stored in `settings.ini`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from lipcore.profile.store import get_data_directory
from lipspike.conversation.scanning import DEBOUNCE_CHOICES_S, DEBOUNCE_S, DEFAULT_STEP_INTERVAL_S, STEP_INTERVALS_S

TALK_VIEW, SIGNALS_VIEW = "talk", "signals"
SPACE_SWITCH, ENTER_SWITCH, MOUSE_SWITCH = "space", "enter", "mouse"
Value = TypeVar("Value")


class Setting(QObject, Generic[Value]):
    """One key of the settings file. It is read once, so another process's write cannot change a running instance."""

    changed = Signal()

    def __init__(self, storage: QSettings, key: str, value: Value) -> None:
        super().__init__(storage)
        self._storage, self._key, self._value = storage, key, value

    @property
    def value(self) -> Value:
        return self._value

    def set_value(self, value: Value) -> None:
        """Store `value`, and emit `changed` if it differs from the current value. An empty string removes the key."""
        if value == "":
            self._storage.remove(self._key)
        else:
            self._storage.setValue(self._key, value if isinstance(value, bool) else str(value))
        if value != self._value:
            self._value = value
            self.changed.emit()


class AppSettings(QObject):
    """Every key of `settings.ini`. Settings that belong to a user are in the profile instead."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.path: Path = get_data_directory() / "settings.ini"
        self._storage = QSettings(str(self.path), QSettings.Format.IniFormat, self)
        self.view = self._load_choice("view", (TALK_VIEW, SIGNALS_VIEW), TALK_VIEW)
        self.theme = self._load_text("theme", "system")
        self.launch_in_talk = self._load_flag("launch_in_talk", True)
        self.last_camera = self._load_text("source")
        self.last_profile = self._load_text("profile")
        self.speech_enabled = self._load_flag("speak", True)
        self.adaptation_enabled = self._load_flag("learn", True)
        self.hold_to_talk = self._load_flag("hold", False)
        self.word_board_visible = self._load_flag("board", False)
        self.video_alarm_enabled = self._load_flag("call_when_blind", True)
        self.scanning_enabled = self._load_flag("scan", False)
        self.switch = self._load_choice("switch", (SPACE_SWITCH, ENTER_SWITCH, MOUSE_SWITCH), SPACE_SWITCH)
        self.step_interval_s = self._load_choice("pace", STEP_INTERVALS_S, DEFAULT_STEP_INTERVAL_S)
        self.debounce_s = self._load_choice("debounce", DEBOUNCE_CHOICES_S, DEBOUNCE_S)
        # Version 0.1 stored one voice for all profiles. It is the default for a profile that has none.
        self.default_language = self._load_text("language")
        self.default_voice_name = self._load_text("voice")

    def flush(self) -> None:
        """Write pending changes to disk."""
        self._storage.sync()

    def _load_flag(self, key: str, default: bool) -> Setting[bool]:
        # QSettings returns a Boolean as a string once it has been through the file.
        return Setting(self._storage, key, self._storage.value(key, default) in (True, "true"))

    def _load_text(self, key: str, default: str = "") -> Setting[str]:
        return Setting(self._storage, key, str(self._storage.value(key, default)))

    def _load_choice(self, key: str, choices: Sequence[Value], default: Value) -> Setting[Value]:
        """A stored value that is not in `choices` gives `default`."""
        stored_text = str(self._storage.value(key))
        return Setting(self._storage, key, next((choice for choice in choices if str(choice) == stored_text), default))
