"""Which utterances the conversation attends to."""

import math
from enum import Enum, auto

from lipcore.grammar.patterns import strip_punctuation
from lipspike.conversation.clock import Timeline

AWAKE_TIMEOUT_S = 10.0  # after the wake word, and after each accepted word that follows


class Attention(Enum):
    LISTENING = auto()
    ASLEEP = auto()  # until the wake word
    PAUSED = auto()
    TALK_KEY_RELEASED = auto()
    RECORDING = auto()  # a dialog is prompting for a take


class InputClass(Enum):
    PRIORITY = auto()  # `call`, or an urgent word
    REVERSAL = auto()  # `undo` of a recent pause or priority word
    PAUSE = auto()
    WAKE_WORD = auto()
    ORDINARY = auto()


_ALWAYS = frozenset({InputClass.PRIORITY, InputClass.REVERSAL})
ADMITTED_INPUTS = {
    Attention.LISTENING: frozenset(InputClass),
    Attention.ASLEEP: _ALWAYS | {InputClass.WAKE_WORD},
    Attention.PAUSED: _ALWAYS | {InputClass.PAUSE},
    Attention.TALK_KEY_RELEASED: _ALWAYS,
    Attention.RECORDING: _ALWAYS,
}


class AttentionGate:
    def __init__(self) -> None:
        self.wake_word: str | None = None
        self.paused = False
        self.pause_toggled_at = -math.inf
        self.prompts = Timeline[tuple[str, ...]](())
        self.talk_key_released = Timeline(False)
        self._awake_until = -math.inf

    def get_state(self, time: float) -> Attention:
        if self.prompts.get_value(time):
            return Attention.RECORDING
        if self.talk_key_released.get_value(time):
            return Attention.TALK_KEY_RELEASED
        if self.paused:
            return Attention.PAUSED
        return Attention.ASLEEP if self.wake_word and time > self._awake_until else Attention.LISTENING

    def is_prompted(self, text: str, time: float) -> bool:
        """Whether `text` was a prompt, or a part of one, at `time`."""
        return any(_delimit_words(text) in _delimit_words(prompt) for prompt in self.prompts.get_value(time))

    def keep_awake(self, now: float) -> None:
        self._awake_until = now + AWAKE_TIMEOUT_S

    def toggle_pause(self, now: float) -> None:
        self.paused, self.pause_toggled_at = not self.paused, now
        self.keep_awake(now)

    def revert_pause(self, now: float) -> None:
        self.toggle_pause(now)
        self.pause_toggled_at = -math.inf


def _delimit_words(text: str) -> str:
    return f" {strip_punctuation(text).casefold()} "
