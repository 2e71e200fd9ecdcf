"""The Output menu: speech, typing, and the transcript."""

from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from lipcore.common.i18n import _
from lipspike.conversation.events import HistoryCleared
from lipspike.gui.dialogs.voice import VoiceDialog
from lipspike.gui.setting_actions import add_toggle_action
from lipspike.gui.widgets import add_action, ask_file
from lipspike.services.controller import AppController


class OutputMenu(QMenu):
    def __init__(self, controller: AppController, window: QWidget) -> None:
        super().__init__(_("&Output"), window)
        self._controller, self._output_service, self._window = controller, controller.output_service, window
        self.speak_action = add_toggle_action(self, _("&Speak"), controller.settings.speech_enabled, "Ctrl+T")
        self._voice_action = add_action(self, _("&Voice…"), self._open_voice_dialog)
        self._gather_action = add_action(
            self, _("&Gather words into a message"), self._request_gathering, "Ctrl+G", False
        )
        self.type_action = add_action(self, _("&Type into other programs"), self._toggle_typing, "Ctrl+K", False)
        self.type_action.setIconText(_("Type"))
        self.addSeparator()
        add_action(self, _("&Copy transcript"), self._copy_transcript, "Ctrl+Shift+C")
        add_action(self, _("S&ave transcript…"), self._ask_transcript_path, "Ctrl+S")
        add_action(self, _("C&lear history"), partial(controller.conversation.dispatch, HistoryCleared()))
        self._output_service.changed.connect(self._draw_actions)
        self._draw_actions()

    def _draw_actions(self) -> None:
        profile_service = self._controller.profile_service
        self.type_action.setChecked(self._output_service.is_typing_enabled)
        self._gather_action.setChecked(profile_service.profile.gathers)
        for action in (self._gather_action, self._voice_action):
            action.setEnabled(profile_service.path is not None)

    def _request_gathering(self) -> None:
        """The check mark is the requested value: the profile's is stale while a save is pending."""
        self._output_service.save_gathering(self._gather_action.isChecked())

    def _toggle_typing(self) -> None:
        self._output_service.set_typing_enabled(not self._output_service.is_typing_enabled)

    def _open_voice_dialog(self) -> None:
        words = self._controller.profile_service.profile.words
        sample_text = next((word.output or word.text for word in words if not word.action), "LipSpike")
        VoiceDialog(self._output_service.speaker, sample_text, self._output_service.save_voice, self._window).open()

    def _copy_transcript(self) -> None:
        QApplication.clipboard().setText(self._controller.conversation.state.transcript.format_text())

    def _ask_transcript_path(self) -> None:
        title, file_filter = _("Save the transcript"), _("Text (*.txt)")
        ask_file(self._window, title, file_filter, self._controller.save_transcript, "transcript.txt")
