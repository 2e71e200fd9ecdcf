"""Selects, configures and drives a QTextToSpeech engine. It runs in the speech process."""

from typing import Any

from PySide6.QtCore import QLocale, QObject, Qt, Signal
from PySide6.QtTextToSpeech import QTextToSpeech, QVoice

from lipspike.speech import errors
from lipspike.speech.language import FALLBACK_LOCALE, select_language, select_voice
from lipspike.speech.player import get_output_id

# In order of preference. availableEngines() is in hash order, and includes the silent "mock" engine.
ENGINE_NAMES = ("winrt", "sapi", "darwin", "speechd", "flite")
# These play to the device that was the default at their construction, and report its loss as a normal end.
DEVICE_BOUND_ENGINE_NAMES = ("winrt",)
BASE_DURATION_S, DURATION_S_PER_CHARACTER = 10.0, 0.4  # an upper bound, at the slowest rate


def create_engine() -> QTextToSpeech | None:
    """Return the first engine of ENGINE_NAMES that initializes."""
    available_names = QTextToSpeech.availableEngines()
    for locale in (
        QLocale.system(),
        QLocale(FALLBACK_LOCALE),
    ):  # an engine fails to initialize in a language that it lacks
        QLocale.setDefault(locale)
        for engine in (QTextToSpeech(name) for name in ENGINE_NAMES if name in available_names):
            if engine.state() == QTextToSpeech.State.Ready:
                return engine
    return None


class Synthesizer(QObject):
    """`speak_text` is followed by one `finished` or `failed`, with `started` first if speech begins."""

    started = Signal(float)  # the maximum duration in seconds
    finished = Signal()
    failed = Signal(str)  # an error code, or the engine's error string

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._engine: QTextToSpeech | None = None
        self._system_voice = QVoice()
        self._output_id: bytes | None = None  # when a device-bound engine was created
        self._language, self._voice_name, self._rate = "", "", 0.0
        self._text: str | None = None  # while an utterance is in progress
        self._has_started = self._is_interrupted = False

    def configure_voice(self, language: str, voice_name: str, rate: float) -> dict[str, Any] | None:
        """Return the languages and voices, available and selected, or None if no engine works."""
        self._language, self._voice_name, self._rate = language, voice_name, rate
        if self._engine:
            self._apply_settings(self._engine)
        if not (engine := self._get_engine()):
            return None
        locales = engine.availableLocales()
        return {
            "languages": {
                locale.name(): f"{QLocale.languageToString(locale.language())} ({locale.name()})" for locale in locales
            },
            "voices": sorted({voice.name() for voice in engine.availableVoices()}),
            "language": engine.locale().name(),
            "voice": engine.voice().name(),
        }

    def speak_text(self, text: str, volume: float) -> None:
        if not (engine := self._get_engine()):
            self.failed.emit(errors.NO_ENGINE)
        elif engine.engine() in DEVICE_BOUND_ENGINE_NAMES and self._output_id is None:
            self.failed.emit(errors.NO_OUTPUT)
        else:
            self._text, self._has_started, self._is_interrupted = text, False, False
            engine.setVolume(volume)
            engine.say(text.replace("<", "‹").replace(">", "›"))  # some engines interpret XML tags

    def interrupt_output(self) -> None:
        """An engine that has not started is stopped once it has: until then, it reports no state change."""
        self._is_interrupted = True
        if self._engine and self._text is not None and self._has_started:
            self._engine.stop(QTextToSpeech.BoundaryHint.Immediate)

    def _get_engine(self) -> QTextToSpeech | None:
        """Return the engine, which is created anew if it has failed or its output device is no longer the default."""
        if self._engine and self._engine.state() != QTextToSpeech.State.Error and not self._has_output_changed():
            return self._engine
        engine = self._engine = create_engine()
        if engine:
            self._system_voice = engine.voice()
            self._output_id = get_output_id() if engine.engine() in DEVICE_BOUND_ENGINE_NAMES else None
            engine.stateChanged.connect(self._handle_state, Qt.ConnectionType.QueuedConnection)
            engine.errorOccurred.connect(self._handle_error)
            self._apply_settings(engine)
        return engine

    def _has_output_changed(self) -> bool:
        is_device_bound = self._engine is not None and self._engine.engine() in DEVICE_BOUND_ENGINE_NAMES
        return is_device_bound and get_output_id() != self._output_id

    def _apply_settings(self, engine: QTextToSpeech) -> None:
        locales = {locale.name(): locale for locale in engine.availableLocales()}
        system_language = self._system_voice.locale().name()
        ui_languages = [QLocale(tag).name() for tag in QLocale.system().uiLanguages()]
        language = select_language(list(locales), self._language, ui_languages, system_language)
        if language == system_language:
            engine.setVoice(self._system_voice)
        else:
            engine.setLocale(locales[language])
        voices = {voice.name(): voice for voice in engine.availableVoices()}
        preferred_languages = [*([self._language] if self._language else ui_languages), language]
        voice_name = select_voice(list(voices), self._voice_name, preferred_languages, engine.voice().name())
        if voice_name in voices:
            engine.setVoice(voices[voice_name])
        engine.setRate(self._rate)

    def _handle_state(self, state: QTextToSpeech.State) -> None:
        if self._text is None:
            return
        if state == QTextToSpeech.State.Speaking and not self._has_started:
            self._has_started = True
            self.started.emit(BASE_DURATION_S + DURATION_S_PER_CHARACTER * len(self._text))
            if self._is_interrupted:
                self.interrupt_output()
        elif state == QTextToSpeech.State.Ready and self._has_started:
            self._text = None
            if self._has_output_changed():
                self.failed.emit(errors.PLAYBACK_FAILED)
            else:
                self.finished.emit()

    def _handle_error(self, _reason: QTextToSpeech.ErrorReason, error_string: str) -> None:
        if self._text is not None:
            self._text = None
            self.failed.emit(error_string)
