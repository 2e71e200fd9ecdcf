"""The inputs of the conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lipcore.data.clip import Clip
from lipcore.data.result import Result
from lipcore.data.span import Span
from lipcore.profile.model import Profile, Take
from lipspike.conversation.alarm import VideoState
from lipspike.conversation.corrections import Correction
from lipspike.conversation.entry import TranscriptEntry


class Event:
    """`machine.TRANSITIONS` has one function for each subclass."""


@dataclass(frozen=True)
class RecognitionEvent(Event):
    result: Result
    elapsed_s: float  # since `result.start`
    clip: Clip | None = None
    adaptation_takes: Mapping[Span, Take] = field(default_factory=dict)  # of this utterance and of an earlier try


@dataclass(frozen=True)
class CommandPressed(Event):
    """By key, touch or switch."""

    action: str  # any action that a word can have


@dataclass(frozen=True)
class SuggestionPressed(Event):
    index: int


@dataclass(frozen=True)
class WordPressed(Event):
    text: str  # a word of the vocabulary, enrolled or not


@dataclass(frozen=True)
class SwitchPressed(Event):
    """The user is scanning towards a key."""


@dataclass(frozen=True)
class MessageEdited(Event):
    text: str


@dataclass(frozen=True)
class AlarmAcknowledged(Event):
    pass


@dataclass(frozen=True)
class EntryCorrected(Event):
    entry: TranscriptEntry
    word: str | None  # may be a new word; None if the movement was no word


@dataclass(frozen=True)
class CorrectionUndone(Event):
    """Reverts the last stored correction."""


@dataclass(frozen=True)
class CorrectionStored(Event):
    """The profile holds `correction`."""

    entry: TranscriptEntry
    correction: Correction


@dataclass(frozen=True)
class CorrectionDiscarded(Event):
    """The profile does not hold `correction`, because it was undone or because saving it failed."""

    entry: TranscriptEntry
    correction: Correction
    save_failed: bool = False


@dataclass(frozen=True)
class SpeechFailed(Event):
    speech: str  # of the `Speak` effect


@dataclass(frozen=True)
class ProfileUpdated(Event):
    """A later state of the same person's profile."""

    profile: Profile
    word_counts: Mapping[str, int] | None = None  # of the user's past messages, if they have changed


@dataclass(frozen=True)
class ProfileSwitched(Event):
    """Another person's profile was opened."""


@dataclass(frozen=True)
class HistoryCleared(Event):
    pass


@dataclass(frozen=True)
class OutputsChanged(Event):
    speech_enabled: bool
    typing_enabled: bool


@dataclass(frozen=True)
class PromptChanged(Event):
    prompts: tuple[str, ...]  # the texts that a dialog is recording now; empty while it records nothing


@dataclass(frozen=True)
class TalkKeyChanged(Event):
    released: bool  # hold-to-talk is on, and its key is up


@dataclass(frozen=True)
class VisibilityChanged(Event):
    visible: bool  # false while the window is minimized or behind a dialog


@dataclass(frozen=True)
class VideoChanged(Event):
    video: VideoState


@dataclass(frozen=True)
class VideoAlarmArmed(Event):
    armed: bool


@dataclass(frozen=True)
class TimerTicked(Event):
    """To be sent at least twice a second."""
