"""Runs the conversation: each event is one transition, after which its effects are executed."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from lipcore.common.i18n import _
from lipcore.profile.actions import CALL, TAKE, clean_action
from lipcore.profile.model import Word
from lipspike.conversation import commands, events
from lipspike.conversation.alarm import ALARM_TITLES, VideoState
from lipspike.conversation.attention import Attention
from lipspike.conversation.clock import Clock
from lipspike.conversation.draft import Draft
from lipspike.conversation.effects import ConversationPort, EditProfile
from lipspike.conversation.results import dispatch_result
from lipspike.conversation.state import ConversationState
from lipspike.conversation.suggestions import SUGGESTION_TIMEOUT_S
from lipspike.conversation.wording import get_meaning

_MAX_OVERDUE_S = 900.0  # a message that was held while the computer slept is stale


class Conversation:
    """It belongs to one thread. Others read `state`, and change it only through `dispatch`."""

    def __init__(
        self, port: ConversationPort, read_wall_time: Callable[[], float] = time.time, system_language: str = ""
    ) -> None:
        self.port = port
        self.state = ConversationState(Clock(read_wall_time), port.is_other_application_focused, system_language)
        self._queue: deque[events.Event] = deque()
        self._dispatching = False

    def dispatch(self, event: events.Event) -> None:
        """An event that an effect dispatches waits until the transition in progress is complete."""
        self._queue.append(event)
        if self._dispatching:
            return
        self._dispatching = True
        try:
            while self._queue:
                self._run_transition(self._queue.popleft())
        finally:
            self._dispatching = False
        self.port.handle_state_change()

    def _run_transition(self, event: events.Event) -> None:
        state = self.state
        state.clock.advance()
        try:
            expire_state(state)
            TRANSITIONS[type(event)](state, event)
        finally:
            if suggestions := state.suggestions:
                suggestions.shown_at = min(suggestions.shown_at, state.now) if state.is_screen_visible else math.inf
            while state.effects:
                self.port.execute_effect(state.effects.pop(0))


def expire_state(state: ConversationState) -> None:
    """The transitions that time alone causes."""
    if state.suggestions and state.now - state.suggestions.updated_at >= SUGGESTION_TIMEOUT_S:
        state.dismiss_offer()
    if state.repeat_request and state.now - state.repeat_request.time >= SUGGESTION_TIMEOUT_S:
        state.repeat_request = None
    if cause := state.alarm.check_video(state.now):
        commands.record_alarm(state, Word(_(ALARM_TITLES[cause])))
    if state.attention.paused or state.attention.get_state(state.now) is Attention.RECORDING:
        state.draft = state.draft.with_activity(state.now)  # the user cannot amend it meanwhile
    elif state.now >= state.draft.deadline:
        _release_draft(state)
    state.output.type_due_text()


def _release_draft(state: ConversationState) -> None:
    """Spelling ends, and held words are said. An unfinished word is not: it stays in the message."""
    draft = state.draft
    if draft.holds_speech and state.now - draft.deadline < _MAX_OVERDUE_S:
        commands.send_message(state, by_hand=False, undo_draft=replace(draft, letters=()))
        state.draft = Draft(letters=draft.letters)
    if state.draft.letters:
        commands.finish_spelled_word(state)
    state.draft = replace(state.draft, spelling_since=None, holds_speech=False)


def _press_command(state: ConversationState, event: events.CommandPressed) -> None:
    commands.execute_command(state, clean_action(event.action), by_hand=True)


def _press_suggestion(state: ConversationState, event: events.SuggestionPressed) -> None:
    if state.suggestions and event.index < len(state.suggestions.choices):
        state.suggestions.index = event.index
        commands.execute_command(state, TAKE, by_hand=True)


def _press_word(state: ConversationState, event: events.WordPressed) -> None:
    meaning = get_meaning(event.text, state.profile)
    commands.apply_meaning(state, state.transcript.add_meaning(meaning), by_hand=True)


def _press_switch(state: ConversationState, event: events.SwitchPressed) -> None:
    state.draft = state.draft.with_activity(state.now)


def _edit_message(state: ConversationState, event: events.MessageEdited) -> None:
    state.draft = state.draft.with_typed_text(event.text, state.now)


def _acknowledge_alarm(state: ConversationState, event: events.AlarmAcknowledged) -> None:
    for output in state.output.history.outputs:
        if state.alarm.cause and output.is_alarm and output.time >= state.alarm.started_at:
            output.entry.notes.append(f"answered at {datetime.fromtimestamp(state.clock.wall_time):%H:%M:%S}")
    state.alarm.acknowledge()


def _correct_entry(state: ConversationState, event: events.EntryCorrected) -> None:
    """A corrected word is said. A command is executed only if nothing has happened since, or if it is a recent call."""
    entry = event.entry
    if commands.correct_entry(state, entry, event.word, is_suggestion=False):
        is_recent_call = entry.action == CALL and state.now - entry.created_at < SUGGESTION_TIMEOUT_S
        if not entry.action or entry is state.transcript.newest or is_recent_call:
            commands.apply_meaning(state, entry, by_hand=True)


def _undo_correction(state: ConversationState, event: events.CorrectionUndone) -> None:
    if state.transcript.stored_corrections:
        entry, correction = state.transcript.stored_corrections.pop()
        outcomes = events.CorrectionDiscarded(entry, correction), events.CorrectionStored(entry, correction)
        state.effects.append(EditProfile(correction.revert_in_profile, True, *outcomes))


def _note_stored_correction(state: ConversationState, event: events.CorrectionStored) -> None:
    if event.entry.clip is not None and not event.entry.retracted:  # the previous person's entries have no clip
        state.transcript.stored_corrections.append((event.entry, event.correction))


def _discard_correction(state: ConversationState, event: events.CorrectionDiscarded) -> None:
    if not (event.save_failed and state.draft.contains_entry(event.entry)):  # a full disk must not change a message
        state.transcript.discard_correction(event.entry, event.correction)
        commands.revise_draft(state, event.entry)


def _update_profile(state: ConversationState, event: events.ProfileUpdated) -> None:
    removed = {word.text for word in state.profile.words} - {word.text for word in event.profile.words}
    state.set_profile(event.profile, event.word_counts)
    if removed:
        state.dismiss_offer()


def _switch_profile(state: ConversationState, event: events.ProfileSwitched) -> None:
    """The next person inherits nothing but a sounding alarm."""
    state.transcript.discard_clips()
    state.acceptance.forget_tries()
    state.set_profile(state.profile, {})
    state.draft = Draft()
    _clear_history(state, event)


def _clear_history(state: ConversationState, event: events.Event) -> None:
    state.transcript.clear()
    state.output.clear()
    state.suggest_spellings()
    state.repeat_request = state.last_retracted = None


def _change_video(state: ConversationState, event: events.VideoChanged) -> None:
    state.alarm.set_video(event.video, state.now)
    if (video_lost := event.video is VideoState.NO_PICTURE) != state.transcript.video_lost:
        state.transcript.set_video_lost(video_lost)
        state.superseded_at = state.now


def _change_prompt(state: ConversationState, event: events.PromptChanged) -> None:
    state.attention.prompts.set_value(event.prompts, state.now)
    if event.prompts:
        state.dismiss_offer()


def _change_visibility(state: ConversationState, event: events.VisibilityChanged) -> None:
    state.window_visible = event.visible


TRANSITIONS: dict[type[events.Event], Callable[[ConversationState, Any], None]] = {
    events.RecognitionEvent: dispatch_result,
    events.CommandPressed: _press_command,
    events.SuggestionPressed: _press_suggestion,
    events.WordPressed: _press_word,
    events.SwitchPressed: _press_switch,
    events.MessageEdited: _edit_message,
    events.AlarmAcknowledged: _acknowledge_alarm,
    events.EntryCorrected: _correct_entry,
    events.CorrectionUndone: _undo_correction,
    events.CorrectionStored: _note_stored_correction,
    events.CorrectionDiscarded: _discard_correction,
    events.SpeechFailed: lambda state, event: state.output.record_speech_failure(event.speech),
    events.ProfileUpdated: _update_profile,
    events.ProfileSwitched: _switch_profile,
    events.HistoryCleared: _clear_history,
    events.OutputsChanged: lambda state, event: state.output.set_enabled(event.speech_enabled, event.typing_enabled),
    events.PromptChanged: _change_prompt,
    events.TalkKeyChanged: lambda state, event: state.attention.talk_key_released.set_value(event.released, state.now),
    events.VisibilityChanged: _change_visibility,
    events.VideoChanged: _change_video,
    events.VideoAlarmArmed: lambda state, event: state.alarm.set_armed(event.armed, state.now),
    events.TimerTicked: lambda state, event: None,
}
