"""What the Talk view shows. Only what is current is large, so an old "yes" cannot answer a new question."""

from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from lipcore.common.i18n import _
from lipcore.profile.actions import UNDO
from lipspike.conversation.alarm import ALARM_TITLES, AlarmCause
from lipspike.conversation.attention import Attention
from lipspike.conversation.history import HistoryItem
from lipspike.conversation.state import ConversationState, Mode
from lipspike.conversation.undo import is_reversal_pending

_MAX_LINE_COUNT = 50
RELEASE_WARNING_S = 15.0  # before a held message is said
_REASON_WINDOW_S = 60.0  # what was said this long before an alarm is its reason
_MAX_REASON_COUNT = 3


class BannerState(Enum):
    LISTENING = auto()
    ASLEEP = auto()
    SUSPENDED = auto()
    NO_MOUTH = auto()
    NO_PICTURE = auto()


class HistoryLine(NamedTuple):
    time: str
    text: str
    retracted: bool
    is_alarm: bool


class AlarmViewState(NamedTuple):
    cause: AlarmCause
    title: str
    reason: str  # what the user has said or composed, from shortly before the alarm onwards
    hint: str  # how to cancel a false call, while that is possible


class TalkViewState(NamedTuple):
    """Equal values look the same, so one that has not changed need not be drawn."""

    banner: BannerState
    title: str  # the banner's state in words
    instruction: str  # what to do next, or empty
    said: str  # just now; empty if nothing was
    message: str
    letters: str | None  # None unless spelling
    choices: tuple[str, ...]
    question: str  # the sentence around the choices, where only a part of it is in doubt
    choice_index: int  # of the one that `take` accepts
    history: tuple[HistoryLine, ...]  # oldest first
    alarm: AlarmViewState | None


def build_view_state(state: ConversationState, suspension_reason: str | None = None) -> TalkViewState:
    """`suspension_reason` says why no results can arrive, if none can."""
    suggestions, current = state.suggestions, state.get_current_item()
    banner, title = _get_banner(state, suspension_reason)
    return TalkViewState(
        banner,
        title,
        _get_instruction(state, banner),
        current.text if current and not (suggestions and suggestions.updated_at > current.last.time) else "",
        state.draft.phrase.text,
        state.draft.literal_word if state.draft.is_spelling else None,
        tuple(suggestions.answers) if suggestions else (),
        suggestions.question if suggestions else "",
        suggestions.index if suggestions else 0,
        tuple(map(_build_history_line, state.output.history.list_items()[-_MAX_LINE_COUNT:])),
        _build_alarm_view_state(state, cause) if (cause := state.alarm.cause) else None,
    )


def _build_history_line(item: HistoryItem) -> HistoryLine:
    time = f"{datetime.fromtimestamp(item.last.wall_time):%H:%M}"
    return HistoryLine(time, item.text, item.last.retracted, item.last.is_alarm)


def _get_banner(state: ConversationState, suspension_reason: str | None) -> tuple[BannerState, str]:
    attention = state.attention.get_state(state.now)
    if state.transcript.video_lost:
        return BannerState.NO_PICTURE, _("No picture")
    if attention is Attention.RECORDING:
        return BannerState.SUSPENDED, _("Recording")
    if state.attention.paused or suspension_reason:
        return BannerState.SUSPENDED, _("Paused") if state.attention.paused else suspension_reason or ""
    if attention is Attention.TALK_KEY_RELEASED:
        return BannerState.SUSPENDED, _("Hold Space to talk")
    if attention is Attention.ASLEEP:
        return BannerState.ASLEEP, _("Asleep")
    return BannerState.LISTENING, _("Spelling") if state.mode is Mode.SPELLING else _("Listening")


def _get_instruction(state: ConversationState, banner: BannerState) -> str:
    if request := state.repeat_request:
        return _("“{word}”? Say it again.").format(word=request.word) if request.word else _("Say your word again.")
    if state.draft.holds_speech and state.draft.deadline - state.now < RELEASE_WARNING_S:
        return _("The message will be said in a moment.")
    return _("Say “{word}” to wake").format(word=state.attention.wake_word) if banner is BannerState.ASLEEP else ""


def _build_alarm_view_state(state: ConversationState, cause: AlarmCause) -> AlarmViewState:
    texts = [
        item.text
        for item in state.output.history.list_items()
        if not (item.last.is_alarm or item.last.retracted)
        and item.last.time > state.alarm.started_at - _REASON_WINDOW_S
    ]
    reasons = list(dict.fromkeys(filter(None, [*texts, state.draft.phrase.text][::-1])))[:_MAX_REASON_COUNT]
    undo_words = [word.text for word in state.profile.words if word.action == UNDO]
    can_cancel = cause is AlarmCause.CALL and undo_words and is_reversal_pending(state)
    hint = _("Not meant? Say “{word}”.").format(word=undo_words[0]) if can_cancel else ""
    return AlarmViewState(cause, _(ALARM_TITLES[cause]), "  ·  ".join(reasons[::-1]), hint)
