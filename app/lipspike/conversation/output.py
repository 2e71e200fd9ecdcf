"""The one path to the loudspeaker and the keyboard. Whatever takes it enters the history and the transcript."""

from collections.abc import Callable

from lipspike.conversation.clock import Clock
from lipspike.conversation.effects import Effect, PressKeys, Speak, TypeText
from lipspike.conversation.entry import Channel, Delivery
from lipspike.conversation.history import History, Output
from lipspike.conversation.typing_queue import TypingQueue
from lipspike.conversation.wording import NUMBER_SEPARATORS, is_unspaced, join_outputs


class OutputDispatcher:
    def __init__(
        self, clock: Clock, emit_effect: Callable[[Effect], None], is_other_application_focused: Callable[[], bool]
    ) -> None:
        self._emit_effect, self._is_other_application_focused = emit_effect, is_other_application_focused
        self.speech_enabled, self.typing_enabled = True, False
        self.history, self.typing_queue = History(), TypingQueue(clock)
        self._open_number: list[str] = []  # the texts typed since the last space, while a number may continue

    def send_output(self, output: Output, by_hand: bool, may_type: bool = True) -> None:
        """An urgent word is always spoken, and a whole message if it would otherwise go nowhere."""
        self.history.outputs.append(output)
        word, phrase = output.meaning.word, join_outputs(output.meaning.outputs)
        if self.speech_enabled or word.urgent or (output.is_whole and not self.typing_enabled):
            self._emit_effect(Speak(phrase.text, phrase.speech, word.sound, word.urgent))
            output.entry.deliveries.append(Delivery(Channel.SPOKEN, phrase.text))
        if self.typing_enabled and may_type:
            self._emit_keystrokes(
                self.typing_queue.add_entry(output.entry, self._is_other_application_focused(), by_hand)
            )

    def record_speech_failure(self, speech: str) -> None:
        """The transcript must not claim that it was heard."""
        for output in reversed(self.history.outputs):
            phrase, deliveries = join_outputs(output.meaning.outputs), output.entry.deliveries
            if phrase.speech == speech and (spoken := Delivery(Channel.SPOKEN, phrase.text)) in deliveries:
                deliveries[deliveries.index(spoken)] = Delivery(Channel.SPEECH_FAILED, phrase.text)
                return

    def type_due_text(self) -> None:
        if self.typing_enabled and self.typing_queue.pending_texts:
            self._emit_keystrokes(self.typing_queue.pop_due(self._is_other_application_focused()))

    def set_enabled(self, speech_enabled: bool, typing_enabled: bool) -> None:
        if typing_enabled != self.typing_enabled:
            self._open_number = []
            self.typing_queue.clear()
        self.speech_enabled, self.typing_enabled = speech_enabled, typing_enabled

    def clear(self) -> None:
        self.history.outputs.clear()
        self.typing_queue.clear()

    def _emit_keystrokes(self, deliveries: list[Delivery]) -> None:
        for channel, text in deliveries:
            if channel is Channel.PRESSED:
                self._emit_effect(PressKeys(text))
                self._open_number = []
            else:
                self._emit_effect(TypeText(self._add_spaces(text)))

    def _add_spaces(self, text: str) -> str:
        """A space follows each text. After a number it is deferred, since the next text may continue the number."""
        typed = self._open_number
        joined = join_outputs([*typed, text]).text
        prefix = "" if not typed or joined == join_outputs(typed).text + text else " "
        continues = text.isdecimal() or (bool(typed) and text in NUMBER_SEPARATORS)
        self._open_number = [*typed, text] if continues else []
        return prefix + text + ("" if continues or is_unspaced(text[-1]) else " ")
