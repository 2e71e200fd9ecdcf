"""Proposes marking a profile's care words as urgent. It is non-modal, so it does not block the conversation."""

from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import _
from lipcore.formats.shipped import suggest_urgent_words
from lipspike.gui.widgets import create_button, create_label, create_row
from lipspike.services.profile_service import ProfileService

_MAX_LIST_CHARACTERS = 120


class UrgentWordsPrompt(QWidget):
    def __init__(self, profile_service: ProfileService) -> None:
        super().__init__()
        self._profile_service, self._suggested_texts = profile_service, list[str]()
        self.label = create_label()
        self.accept_button = create_button(_("Make them urgent"), lambda: self._store_decision(self._suggested_texts))
        self.decline_button = create_button(_("Not these"), lambda: self._store_decision([]))
        layout = create_row((self.label, 1), self.accept_button, self.decline_button)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()
        profile_service.changed.connect(self._draw_suggestions)

    def _draw_suggestions(self) -> None:
        self._suggested_texts = suggest_urgent_words(self._profile_service.profile)
        words = ", ".join(f"“{text}”" for text in self._suggested_texts)
        words = words if len(words) <= _MAX_LIST_CHARACTERS else f"{words[:_MAX_LIST_CHARACTERS]}…"
        self.label.setText(_("Say these at once, even when paused or spelling? {words}").format(words=words))
        self.setVisible(bool(self._suggested_texts))

    def _store_decision(self, texts: list[str]) -> None:
        self._profile_service.edit_profile(lambda profile: profile.with_urgent_words(texts))
