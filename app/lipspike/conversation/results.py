"""The transition for a recognition result: the evidence is judged first, and only then does the state matter."""

from lipcore.data.result import Result
from lipcore.profile.actions import CALL, NEXT, PAUSE, SAY, TAKE, UNDO, get_letter
from lipcore.profile.model import Word
from lipcore.recognition.recognizer import SECOND_TRY_TIMEOUT_S
from lipcore.spelling.letters import compute_letter_distribution
from lipspike.conversation.attention import ADMITTED_INPUTS, Attention, InputClass
from lipspike.conversation.commands import add_letter, commit_word, execute_command
from lipspike.conversation.effects import LearnTakes, RejectTake
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.events import RecognitionEvent
from lipspike.conversation.state import ConversationState, Mode, RepeatRequest
from lipspike.conversation.suggestions import SuggestionList, build_suggestions
from lipspike.conversation.undo import is_reversal_pending
from lipspike.conversation.wording import get_meaning


def dispatch_result(state: ConversationState, event: RecognitionEvent) -> None:
    result, started_at = event.result, state.now - event.elapsed_s
    middle = min(started_at + (result.end - result.start) / 2, state.now)
    if not result.candidates or state.attention.is_prompted(result.candidates[0].word, middle):
        return
    word, attention = get_meaning(result.candidates[0].word, state.profile).word, state.attention.get_state(middle)
    accepted = _is_accepted(state, result, word, attention)
    input_class = _classify_input(state, result, word, accepted)
    if input_class not in ADMITTED_INPUTS[attention]:
        return
    if accepted and (attention is Attention.LISTENING or word.text == state.attention.wake_word):
        state.attention.keep_awake(state.now)
    if input_class is InputClass.WAKE_WORD:
        return
    if not accepted and attention is not Attention.LISTENING:
        state.repeat_request = RepeatRequest(word.text, state.now)
        return
    entry = state.transcript.add_result(
        result._replace(word=word.text if accepted else None), event.clip, state.profile
    )
    if accepted and attention is Attention.RECORDING:
        state.effects.append(RejectTake(word.text))
    owner = _handle_accepted(state, entry, started_at) if accepted else _handle_rejected(state, entry, word)
    if owner and attention is Attention.LISTENING and not state.attention.paused:
        takes = state.transcript.assign_takes(entry, owner, event.adaptation_takes)
        state.effects.extend([LearnTakes(takes)] if takes else [])


def _is_accepted(state: ConversationState, result: Result, word: Word, attention: Attention) -> bool:
    if word.has_priority:
        return state.acceptance.accept_priority_word(result, state.profile, state.now)
    if result.word or attention is not Attention.LISTENING:
        return result.word is not None and not _may_be_misread_take(state, result, word)
    expected_actions = {TAKE, NEXT, UNDO} if state.suggestions else set()
    expected_actions |= {SAY, UNDO} if state.draft.pieces or state.draft.letters else set()
    if state.alarm.cause:  # silencing a call takes full evidence
        if word.action == UNDO:
            return False
        expected_actions = set()
    pending_word = state.repeat_request.word if state.repeat_request else None
    return state.acceptance.accept_expected_word(
        result, state.profile, expected_actions, pending_word, state.suggestions
    )


def _may_be_misread_take(state: ConversationState, result: Result, word: Word) -> bool:
    """Even a result over the threshold, if the user had a reason to mouth `take` and it was nearly as close."""
    offer, policy = state.suggestions, state.acceptance
    if word.action or not (offer and offer.entry) or word.text in (offer.current, state.attention.wake_word):
        return False
    return not policy.is_noise(offer.entry.result, state.profile) and policy.resembles_take(result, state.profile)


def _classify_input(state: ConversationState, result: Result, word: Word, accepted: bool) -> InputClass:
    if word.has_priority and (accepted or not (result.suppressed or state.acceptance.is_noise(result, state.profile))):
        return InputClass.PRIORITY
    if accepted and word.text == state.attention.wake_word:
        return InputClass.WAKE_WORD
    if accepted and word.action == UNDO and is_reversal_pending(state):
        return InputClass.REVERSAL
    return InputClass.PAUSE if accepted and word.action == PAUSE else InputClass.ORDINARY


def _handle_accepted(state: ConversationState, entry: TranscriptEntry, started_at: float) -> TranscriptEntry | None:
    """Returns the entry whose retraction shows that this one was misread, or None if nothing could show it.

    Only then is it learned. So a command is learned only if it caused something to be said.
    """
    if not entry.action:
        commit_word(state, entry, by_hand=False)
        return entry
    if get_letter(entry.action):
        state.dismiss_offer()
        return _read_letter(state, entry) if state.mode is Mode.SPELLING else None
    offer = state.suggestions
    if entry.action == TAKE and offer and offer.entry and started_at < offer.shown_at + offer.reading_time_s:
        # The user began before they could have read it. The wait restarts, or `take` repeated blindly would get there.
        offer.shown_at, state.repeat_request = max(offer.shown_at, state.now), RepeatRequest(entry.label, state.now)
        return None
    return execute_command(state, entry.action, by_hand=False, entry=entry)


def _handle_rejected(state: ConversationState, entry: TranscriptEntry, word: Word) -> TranscriptEntry | None:
    result, letters = entry.result, state.draft.letters
    is_noise = state.acceptance.is_noise(result, state.profile)
    is_command = word.action and not get_letter(word.action)
    acts_on_suggestions = word.action in (TAKE, NEXT) or (state.suggestions and word.action in (UNDO, SAY))
    if state.mode is Mode.SPELLING and (get_letter(word.action) or letters):
        if is_noise or not (is_command or word.has_priority):
            return _read_letter(state, entry)
        state.repeat_request = RepeatRequest(word.text, state.now)
    elif acts_on_suggestions and not is_noise:
        state.repeat_request = None if result.suppressed else RepeatRequest(word.text, state.now)
    elif word.action != TAKE:
        _replace_suggestions(state, entry, word)
    return None


def _read_letter(state: ConversationState, entry: TranscriptEntry) -> TranscriptEntry | None:
    if letter := compute_letter_distribution(entry.result, state.profile):
        add_letter(state, letter, entry)
    return entry if letter else None


def _replace_suggestions(state: ConversationState, entry: TranscriptEntry, word: Word) -> None:
    """A new attempt always ends the old suggestions. It gets its own, unless it may have been `take`."""
    result, policy, old = entry.result, state.acceptance, state.suggestions
    if old and _keep_suggestions(state, old, result):
        return
    if not (word.action or policy.is_twitch(result, state.profile)):
        state.superseded_at = state.now
    state.suggestions = new = build_suggestions(entry, state.profile, state.now)
    state.repeat_request = None
    if old and new and new.current == old.current:
        new.shown_at, new.reading_time_s = old.shown_at, old.reading_time_s
        return
    if old and old.entry and not policy.is_twitch(old.entry.result, state.profile):
        state.take_expected_until = state.now + SECOND_TRY_TIMEOUT_S
    if new and state.now < state.take_expected_until and word.action != CALL:
        new.reading_time_s = policy.config.reading_time_s
        if policy.resembles_take(result, state.profile):
            state.suggestions = None
            state.repeat_request = RepeatRequest(word.text if word.has_priority else None, state.now)


def _keep_suggestions(state: ConversationState, suggestions: SuggestionList, result: Result) -> bool:
    """Suggestions outlast a twitch. An offered call also outlasts any noise, and one weak movement."""
    policy, word = state.acceptance, state.profile.find_word(suggestions.current)
    if not (word and word.action == CALL):
        return policy.is_twitch(result, state.profile)
    if policy.is_noise(result, state.profile):
        return True
    was_challenged, suggestions.was_challenged = suggestions.was_challenged, True
    return not (was_challenged or policy.reaches_lowered_threshold(result, state.profile))
