"""Transitions for an accepted word, letter or command, whether it was mouthed or chosen by hand."""

from dataclasses import replace

from lipcore.common.i18n import _
from lipcore.profile.actions import CALL, NEXT, PAUSE, SAY, SPELL, TAKE, UNDO, get_letter
from lipcore.profile.model import Word
from lipcore.spelling.letters import LetterDistribution, build_exact_letter
from lipspike.conversation.attention import Attention
from lipspike.conversation.draft import Draft, Piece, SpelledLetter
from lipspike.conversation.effects import EditProfile, RememberMessage
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.events import CorrectionDiscarded, CorrectionStored
from lipspike.conversation.history import Output
from lipspike.conversation.state import ConversationState, Mode
from lipspike.conversation.suggestions import SUGGESTION_TIMEOUT_S, build_suggestions
from lipspike.conversation.undo import undo_last_effect
from lipspike.conversation.wording import Meaning, get_meaning, join_outputs, parse_digit


def execute_command(
    state: ConversationState, action: str, by_hand: bool, entry: TranscriptEntry | None = None
) -> TranscriptEntry | None:
    """`entry` is the command's utterance, if it was mouthed. Returns the entry that it caused to be said, if any."""
    state.repeat_request, state.draft = None, state.draft.with_activity(state.now)
    if action == TAKE:
        return _accept_suggestion(state, by_hand)
    if action == SAY:
        return _say_draft(state, by_hand)
    if action == NEXT:
        _select_next(state)
    elif action == UNDO:
        undo_last_effect(state)
    elif action == SPELL:
        finish_spelled_word(state, literal=True)
        state.draft = state.draft.with_spelling(state.now)
    elif action == CALL:
        _raise_call(state, entry)
    elif action == PAUSE:
        state.attention.toggle_pause(state.now)
        state.dismiss_offer()
    elif letter := get_letter(action):
        state.draft = state.draft.with_spelling(state.now)
        add_letter(state, build_exact_letter(letter), entry)
    return None


def commit_word(state: ConversationState, entry: TranscriptEntry, by_hand: bool) -> None:
    """Send an accepted word or sentence to the outputs, or to the message."""
    if (meaning := entry.meaning) is None:
        return
    state.repeat_request = state.last_retracted = None
    state.dismiss_offer()
    presses_keys = bool(meaning.word.keys) and state.output.typing_enabled
    stands_alone = state.mode is Mode.SPELLING and meaning.is_full_sentence and not (by_hand or state.profile.gathers)
    if state.mode is Mode.DIRECT or meaning.word.urgent or presses_keys or stands_alone:
        may_type = by_hand or state.attention.get_state(state.now) is Attention.LISTENING or not meaning.word.urgent
        state.output.send_output(Output(entry, meaning, state.now, state.clock.wall_time), by_hand, may_type)
        return
    finish_spelled_word(state)
    draft = state.draft.with_activity(state.now, extends_hold=by_hand or bool(parse_digit(meaning.text)))
    state.draft = draft.with_piece(Piece(meaning.outputs, entry, state.now), is_held=not by_hand)


def add_letter(state: ConversationState, letter: LetterDistribution, entry: TranscriptEntry | None) -> None:
    state.draft, state.repeat_request = state.draft.with_letter(SpelledLetter(letter, entry, state.now)), None
    if not (entry and state.acceptance.is_noise(entry.result, state.profile)):  # twitches must not prolong spelling
        state.draft = state.draft.with_activity(state.now)
    state.suggest_spellings()
    state.attention.keep_awake(state.now)


def finish_spelled_word(state: ConversationState, requested: bool = False, literal: bool = False) -> None:
    """The letters become a word of the message. Letters that may be noise are dropped, unless that was `requested`."""
    draft, suggestions = state.draft, state.suggestions
    noise_threshold = state.acceptance.config.noise_threshold_ratio * state.profile.threshold
    if draft.letters and (requested or literal or not draft.has_only_stray_letters(noise_threshold)):
        selected = suggestions.current if suggestions and not suggestions.entry else state.list_spellings()[0]
        draft = draft.with_piece(Piece((draft.literal_word if literal else selected,), None, state.now))
    state.draft, state.suggestions = replace(draft, letters=()), None


def send_message(state: ConversationState, by_hand: bool, undo_draft: Draft) -> TranscriptEntry | None:
    """Say the draft's pieces, and empty the draft. Undoing that restores `undo_draft`."""
    draft, state.draft = state.draft, Draft()
    if not (outputs := tuple(filter(None, (" ".join(output.split()) for output in draft.outputs)))):
        return None
    entry = _send_whole(state, outputs, draft.sound, by_hand, undo_draft)
    state.effects.append(RememberMessage(entry.text))
    return entry


def correct_entry(state: ConversationState, entry: TranscriptEntry, word: str | None, is_suggestion: bool) -> bool:
    """Store `entry`'s movement as `word`. Returns whether it has a new meaning that the draft has not absorbed.

    An accepted suggestion is part of the conversation, and so leaves the profile's undo step alone.
    """
    previous = None if entry.retracted else entry.label
    if state.suggestions and state.suggestions.entry is entry:
        state.suggestions = None
    if (correction := state.transcript.correct_entry(entry, word, state.profile)) is None:
        return False
    on_failure = None if is_suggestion else CorrectionDiscarded(entry, correction, save_failed=True)
    state.effects.append(
        EditProfile(correction.apply_to_profile, not is_suggestion, CorrectionStored(entry, correction), on_failure)
    )
    if entry.label == previous:
        return False
    entry.retracted = False
    revise_draft(state, entry)
    return entry.meaning is not None and not state.draft.contains_entry(entry)


def revise_draft(state: ConversationState, entry: TranscriptEntry) -> None:
    letter, letters = get_letter(entry.action), state.draft.letters
    state.draft = state.draft.with_entry_revised(entry, build_exact_letter(letter) if letter else None)
    if state.draft.letters != letters:
        state.suggest_spellings()


def apply_meaning(state: ConversationState, entry: TranscriptEntry, by_hand: bool) -> None:
    if entry.action:
        execute_command(state, entry.action, by_hand, entry)
    else:
        commit_word(state, entry, by_hand)


def record_alarm(state: ConversationState, word: Word, entry: TranscriptEntry | None = None) -> TranscriptEntry:
    """`word.text` names the alarm in the history, and in the transcript unless it has an `entry` already."""
    meaning = Meaning(word, (word.text,))
    entry = entry or state.transcript.add_meaning(meaning)
    entry.notes.append("alarm raised")
    state.output.history.outputs.append(Output(entry, meaning, state.now, state.clock.wall_time, is_alarm=True))
    return entry


def _raise_call(state: ConversationState, entry: TranscriptEntry | None) -> None:
    state.dismiss_offer()
    state.alarm.add_call(record_alarm(state, Word(_("Call for attention"), action=CALL), entry), state.now)


def _accept_suggestion(state: ConversationState, by_hand: bool) -> TranscriptEntry | None:
    suggestions = state.suggestions
    if not (suggestions and (entry := suggestions.entry)):
        finish_spelled_word(state, requested=True)
        return None
    state.dismiss_offer()
    if entry.clip is None:
        entry = state.transcript.add_meaning(get_meaning(suggestions.current, state.profile))
    elif not correct_entry(state, entry, suggestions.current, is_suggestion=True):
        return entry
    apply_meaning(state, entry, by_hand)
    return None if entry.action else entry


def _select_next(state: ConversationState) -> None:
    """With no suggestions, the last word was wrong, and its alternatives are offered."""
    if state.suggestions:
        state.suggestions.select_next(state.now)
        return
    output = state.output.history.get_last_standing()
    entries = [*(piece.entry for piece in state.draft.pieces), output.entry if output and not output.is_alarm else None]
    entry = state.last_retracted or max(filter(None, entries), key=lambda entry: entry.created_at, default=None)
    if entry and state.now - entry.created_at < SUGGESTION_TIMEOUT_S:
        state.suggestions = build_suggestions(entry, state.profile, state.now, excluded=entry.label)


def _say_draft(state: ConversationState, by_hand: bool) -> TranscriptEntry | None:
    """With an empty draft, it repeats what is still displayed as just said. Typed text is not typed again."""
    draft, item = state.draft, state.get_current_item()
    finish_spelled_word(state)
    entry = send_message(state, by_hand, draft)
    if entry is None and item and not draft.is_spelling:
        sound = item.last.meaning.word.sound if item.outputs == item.last.meaning.outputs else b""
        _send_whole(state, item.outputs, sound, by_hand)
    return entry


def _send_whole(
    state: ConversationState, outputs: tuple[str, ...], sound: bytes, by_hand: bool, draft: Draft | None = None
) -> TranscriptEntry:
    meaning = Meaning(Word(join_outputs(outputs).text, sound=sound), outputs)
    entry, state.last_retracted = state.transcript.add_meaning(meaning), None
    output = Output(entry, meaning, state.now, state.clock.wall_time, is_whole=True, draft=draft)
    state.output.send_output(output, by_hand, may_type=draft is not None)
    return entry
