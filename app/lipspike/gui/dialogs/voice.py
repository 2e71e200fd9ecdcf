"""The text-to-speech settings dialog: language, voice, rate and volume."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QSlider, QWidget

from lipcore.common.i18n import _
from lipcore.profile.preferences import Voice
from lipspike.gui.widgets import create_button, create_label, create_row, format_as_sentence
from lipspike.speech.speaker import Speaker

_STEPS_PER_UNIT = 10  # slider steps between the values 0 and 1


class VoiceDialog(QDialog):
    def __init__(self, speaker: Speaker, sample_text: str, on_save: Callable[[Voice], object], parent: QWidget) -> None:
        """Changes apply to `speaker` immediately. On closing, `on_save` receives the voice if it changed."""
        super().__init__(parent)
        self.setWindowTitle(_("Voice"))
        self.setMinimumWidth(420)
        self._speaker, self._on_save = speaker, on_save
        self._initial_voice = self._selected_voice = speaker.voice
        self.language, self.voice = QComboBox(placeholderText=_("Looking for voices…")), QComboBox()
        self.language.activated.connect(lambda: self._update_voice(language=self.language.currentData(), name=""))
        self.voice.textActivated.connect(
            lambda name: self._update_voice(language=self.language.currentData(), name=name)
        )
        self.rate, self.volume = self._create_slider("rate", -1), self._create_slider("volume", 0)
        self.error_label = create_label()
        form = QFormLayout(self)
        form.addRow(_("&Language"), self.language)
        form.addRow(_("&Voice"), self.voice)
        form.addRow(_("&Rate"), self.rate)
        form.addRow(_("V&olume"), self.volume)
        form.addRow(self.error_label)
        form.addRow(
            create_row(
                create_button(_("&Try it"), lambda: speaker.speak_text(sample_text)),
                None,
                create_button(_("Close"), self.accept),
            )
        )
        speaker.voices_listed.connect(self._show_voices)
        speaker.failed.connect(self._show_error)
        speaker.start()

    def done(self, result: int) -> None:
        if self._selected_voice != self._initial_voice:
            self._on_save(self._selected_voice)
        super().done(result)
        self.deleteLater()

    def _create_slider(self, field_name: str, minimum: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(minimum * _STEPS_PER_UNIT, _STEPS_PER_UNIT)
        slider.setPageStep(2)
        slider.setTracking(False)
        slider.setValue(round(getattr(self._selected_voice, field_name) * _STEPS_PER_UNIT))
        slider.valueChanged.connect(lambda value: self._update_voice(**{field_name: value / _STEPS_PER_UNIT}))
        return slider

    def _update_voice(self, **fields: Any) -> None:
        self._selected_voice = replace(self._selected_voice, **fields)
        self._speaker.set_voice(self._selected_voice)

    def _show_error(self, error_message: str) -> None:
        self.error_label.setText(format_as_sentence(error_message))
        self.language.setPlaceholderText(_("No voices"))

    def _show_voices(self, voice_listing: dict[str, Any]) -> None:
        self.language.clear()
        for code, name in sorted(voice_listing["languages"].items(), key=lambda entry: entry[1]):
            self.language.addItem(name, code)
        self.language.setCurrentIndex(self.language.findData(voice_listing["language"]))
        self.voice.clear()
        self.voice.addItems(voice_listing["voices"])
        self.voice.setCurrentText(voice_listing["voice"])
