"""The `undo` transition: it reverts the latest effect, and unlearns the utterance that caused it."""

import math

from lipspike.conversation.effects import EditProfile
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.history import Output
from lipspike.conversation.state import ConversationState

REVERSAL_TIMEOUT_S = 30.0  # for a call or a pause: a misread `undo` must not end a deliberate one later


def undo_last_effect(state: ConversationState) -> None:
    suggestions = state.suggestions
    if suggestions and suggestions.entry and state.alarm.cause is None:
        state.dismiss_offer()
        return
    output = _get_reversible_output(state)
    output_time, pause_time = output.time if output else -math.inf, _get_reversible_pause_time(state)
    latest = max(output_time, pause_time, state.draft.edited_at)
    if latest == -math.inf:
        return
    if latest == pause_time:
        state.attention.revert_pause(state.now)
    elif output and latest == output_time:
        _retract_output(state, output)
    else:
        state.draft, entry = state.draft.without_last_edit()
        state.suggest_spellings()
        if entry:
            _retract_entry(state, entry)


def is_reversal_pending(state: ConversationState) -> bool:
    """Whether the latest effect is a recent pause or priority word, which `undo` reverts in every attention state."""
    output, pause_time = _get_reversible_output(state), _get_reversible_pause_time(state)
    if output and output.time > max(pause_time, state.draft.edited_at):
        return (output.is_alarm or output.meaning.word.urgent) and state.now - output.time < REVERSAL_TIMEOUT_S
    return pause_time > state.draft.edited_at


def _get_reversible_output(state: ConversationState) -> Output | None:
    """An old call, or a video alarm, is not reversible, and `undo` does not reach past it."""
    output = state.output.history.get_last_standing()
    if output and output.is_alarm and (not output.meaning.word.action or state.now - output.time >= REVERSAL_TIMEOUT_S):
        return None
    return output


def _get_reversible_pause_time(state: ConversationState) -> float:
    toggled_at = state.attention.pause_toggled_at
    return toggled_at if state.now - toggled_at < REVERSAL_TIMEOUT_S else -math.inf


def _retract_output(state: ConversationState, output: Output) -> None:
    state.alarm.cancel_call(output.entry)
    if output.draft and not (state.draft.pieces or state.draft.letters):
        state.draft = output.draft.restore(state.now)
        state.suggest_spellings()
    _retract_entry(state, output.entry)


def _retract_entry(state: ConversationState, entry: TranscriptEntry) -> None:
    state.last_retracted, state.superseded_at = entry, state.now
    if edit := state.transcript.retract_entry(entry):
        state.effects.append(EditProfile(edit, undoable=False))
