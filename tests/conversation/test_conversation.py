"""The conversation, a word at a time."""

import re

import pytest

from lipcore.profile.model import CORRECTION, LEARNED, Word
from lipspike.conversation import events
from lipspike.conversation.alarm import AlarmCause, VideoState
from lipspike.conversation.attention import AWAKE_TIMEOUT_S
from lipspike.conversation.draft import HOLD_TIMEOUT_S, IDLE_TIMEOUT_S
from lipspike.conversation.effects import EditProfile, RememberMessage
from lipspike.conversation.suggestions import SUGGESTION_TIMEOUT_S
from lipspike.conversation.transcript import CURRENT_TIMEOUT_S, SELECTION_AFTER_CORRECTION_S, SELECTION_TIMEOUT_S
from lipspike.conversation.typing_queue import FOCUS_DELAY_S, TYPING_TIMEOUT_S
from lipspike.conversation.view_state import BannerState


def test_words_are_said_at_once_and_commands_and_letters_never(talk):
    talk.mouth_words("water", "take", "E", "hello", "say")
    assert talk.spoken == ["Water, please", b"wave", b"wave"]


def test_an_unsure_word_is_offered_until_taken(talk):
    talk.mouth_words("water", confidence=0.3, alternatives=("undo", "E", "bathroom"))
    assert (talk.spoken, talk.view.choices[:2]) == ([], ("water", "bathroom"))
    talk.mouth_twitch()
    talk.mouth_words("next")
    assert talk.suggestion == "bathroom"
    talk.mouth_words("take", confidence=0.5)
    assert (talk.spoken, talk.list_takes(CORRECTION), talk.suggestion) == (["bathroom"], ["bathroom"], None)
    talk.mouth_words("undo")
    assert talk.list_takes(CORRECTION) == []


def test_saying_an_offer_again_accepts_it_unless_that_is_doubtful_too(talk):
    talk.mouth_words("water", "water", confidence=0.3)
    talk.mouth_words("yes", confidence=0.6)
    assert (talk.spoken, talk.suggestion) == ([], "yes")
    talk.mouth_words("yes", confidence=0.5)
    assert (talk.spoken, talk.suggestion, talk.list_takes(CORRECTION)) == (["yes"], None, [])


def test_a_doubtful_command_leaves_the_offer_and_works_the_second_time(talk):
    talk.mouth_words("water", "take", confidence=0.2)
    assert (talk.suggestion, talk.spoken) == ("water", []) and "take" in talk.view.instruction
    talk.mouth_words("take", confidence=0.2)
    assert talk.spoken == ["Water, please"]


def test_an_old_offer_cannot_be_taken(talk):
    talk.mouth_words("water", confidence=0.5)
    talk.advance_clock(SUGGESTION_TIMEOUT_S)
    talk.mouth_words("take")
    assert talk.spoken == []


@pytest.mark.parametrize("repair", [("next", "take"), ("undo", "next", "take")])
def test_a_wrong_word_is_repaired_and_unlearned(talk, repair):
    talk.mouth_words("water", *repair)
    assert talk.spoken == ["Water, please", "bathroom"]
    assert "water" not in talk.list_takes(LEARNED) and talk.list_takes(CORRECTION) == ["bathroom"]
    assert [line[1:3] for line in talk.view.history] == [("Water, please", True), ("bathroom", False)]


def test_undo_goes_back_word_by_word(talk):
    talk.mouth_words("yes", "water", "bathroom", "undo", "undo")
    assert [line.retracted for line in talk.view.history] == [False, True, True]
    assert talk.list_takes(LEARNED) == ["yes"]
    talk.mouth_words("say")
    assert len(talk.spoken) == 3


def test_a_message_is_gathered_reviewed_and_said_whole(talk):
    talk.update_profile(gathers=True)
    talk.dispatch(events.MessageEdited("Ring"))
    wrong = talk.mouth_words("zero", "five", "two", "water")
    talk.correct_entry(wrong, "five")
    talk.mouth_words("yes", "bathroom", "undo")
    assert (talk.message, talk.spoken) == ("Ring 0525 yes", [])
    talk.mouth_words("say", "say")
    assert (talk.message, talk.spoken) == ("", ["Ring 0525 yes"] * 2)
    assert talk.list_effects(RememberMessage) == [RememberMessage("Ring 0525 yes")]
    talk.mouth_words("undo", "undo", "undo")  # the repetition, the message, and its last word
    assert talk.message == "Ring 0525"


def test_digits_said_at_once_join_where_they_are_typed_and_shown(talk):
    talk.dispatch(events.OutputsChanged(True, True))
    talk.mouth_words("five", "five", "zero", "yes", "five", "zero", "undo", "five", "say")
    assert talk.typed == "550 yes 505"  # undo erases nothing in another program
    assert [line.text for line in talk.view.history] == ["550", "yes", "0", "55", "55"] and talk.spoken[-1] == "55"
    assert [line.text for line in talk.view.history if line.retracted] == ["0"]


def test_spelling_mends_a_letter_completes_and_keeps_a_name(talk):
    talk.mouth_words("spell", *"WIN")
    talk.mouth_words("T", confidence=0.3, alternatives=("D",))
    talk.mouth_words(*"OW", "take", *"BLANKE")
    assert talk.message == "window" and "blanket" in talk.view.choices
    talk.dispatch(events.SuggestionPressed(talk.view.choices.index("blanket")))
    talk.mouth_words(*"ZORVEX", "undo", "K", "take", *"THW", "spell", "five", "five", "say", "yes")
    assert talk.spoken == ["window blanket zorvek thw 55", "yes"]


def test_a_spell_that_leads_to_nothing_ends_by_itself(talk):
    talk.mouth_words("spell")
    assert talk.view.letters == ""
    talk.advance_clock(IDLE_TIMEOUT_S + 1)
    talk.mouth_words("yes")
    assert talk.spoken == ["yes"]


def test_a_pause_and_sleep_keep_silent_but_let_a_call_through(talk):
    talk.mouth_words("pause", "yes", "say")
    assert (talk.view.title, talk.list_takes(LEARNED)) == ("Paused", [])
    talk.mouth_words("call", "pause")
    assert (talk.view.banner, talk.alarm_cause) == (BannerState.LISTENING, AlarmCause.CALL)
    talk.dispatch(events.AlarmAcknowledged())
    talk.update_profile(wake_word="two")
    talk.advance_clock(AWAKE_TIMEOUT_S + 1)
    talk.mouth_words("yes", "call")
    assert (talk.view.banner, talk.alarm_cause, talk.spoken) == (BannerState.ASLEEP, AlarmCause.CALL, [])
    talk.mouth_words("two", "yes")
    assert talk.spoken == ["yes"]


def test_only_accepted_words_keep_it_awake(talk):
    talk.update_profile(wake_word="two")
    admitted = []
    for word, confidence in (("yes", 0.9), ("two", 0.9), ("yes", 0.9), ("water", 0.3), ("yes", 0.9), ("yes", 0.9)):
        previous = talk.transcript.newest
        entry = talk.mouth_words(word, confidence=confidence, pause_s=0.6 * AWAKE_TIMEOUT_S)
        admitted.append(entry is not previous)
    assert admitted == [False, False, True, True, False, False]


def test_another_word_may_be_new_and_undo_removes_it(talk):
    talk.correct_entry(talk.mouth_words("yes"), " soup ")
    assert talk.spoken[-1] == "soup" and "soup" in talk.state.profile.enrolled
    talk.dispatch(events.CorrectionUndone())
    assert not talk.state.profile.find_word("soup")


def test_a_full_disk_does_not_unsay_what_was_taken(talk):
    talk.disk_full = True
    talk.mouth_words("water", confidence=0.5)
    talk.mouth_words("take")
    talk.update_profile(gathers=True)
    talk.mouth_words("yes", confidence=0.5)
    talk.mouth_words("take")
    assert (talk.spoken, talk.message, list(talk.transcript.stored_corrections)) == (["Water, please"], "yes", [])


def test_another_person_inherits_nothing(talk):
    talk.mouth_words("yes", "spell", "five", "A")
    talk.dispatch(events.ProfileSwitched())
    talk.mouth_words("say")
    assert talk.spoken == ["yes"] and talk.view[4:10] == ("", None, (), "", 0, ())


def test_a_chosen_line_is_held_until_corrected_or_left_alone(talk):
    first, transcript = talk.mouth_words("yes"), talk.transcript
    transcript.select_entry(0)
    second = talk.mouth_words("water")
    assert transcript.selected is first
    talk.correct_entry(first, "phone")
    assert transcript.selected is first
    talk.advance_clock(SELECTION_AFTER_CORRECTION_S)
    assert transcript.selected is second
    transcript.select_entry(0)
    talk.advance_clock(SELECTION_TIMEOUT_S)
    assert transcript.selected is second


def test_a_word_is_large_only_while_it_is_current(talk):
    entry = talk.mouth_words("yes")
    assert talk.view.said == "yes"
    talk.advance_clock(CURRENT_TIMEOUT_S)
    talk.correct_entry(entry, "yes")
    assert talk.view.said == ""
    talk.correct_entry(entry, "water")
    assert talk.view.said == "Water, please"
    talk.dispatch(events.CorrectionUndone())
    assert talk.view.said == ""
    talk.mouth_words("yes")
    talk.mouth_words("water", confidence=0.5)
    assert talk.view.said == ""
    talk.mouth_words("take")
    talk.advance_clock(-3600)  # the clock is set back
    assert talk.view.said == ""


def test_nothing_is_current_across_a_lost_picture(talk):
    talk.mouth_words("yes")
    talk.dispatch(events.VideoChanged(VideoState.NO_PICTURE))
    assert talk.view[:4] == (BannerState.NO_PICTURE, "No picture", "", "")
    talk.mouth_words("yes")  # cut off by the loss
    talk.dispatch(events.VideoChanged(VideoState.MOUTH))
    assert talk.view[:4] == (BannerState.LISTENING, "Listening", "", "")


def test_the_transcript_keeps_what_was_meant_and_spoken(talk):
    talk.dispatch(events.OutputsChanged(False, False))
    talk.mouth_words("water")
    talk.dispatch(events.OutputsChanged(True, False))
    talk.dispatch(events.ProfileUpdated(talk.state.profile.with_words([Word("water", "No water")])))
    for word, corrected in (("water", "yes"), ("yes", None)):
        talk.correct_entry(talk.mouth_words(word), corrected)
    talk.mouth_words("yes", confidence=0.3)
    assert re.sub(r"(?m)^2027-01-1\d \d\d:\d\d:\d\d  ", "", talk.transcript.format_text()).splitlines() == [
        'water  (meaning "Water, please")',
        'yes  (corrected from "water"; spoken "No water"; spoken "yes")',
        '(not a word)  (corrected from "yes"; spoken "yes")',
    ]


def test_what_is_chosen_by_hand_is_typed_once_another_program_has_had_the_focus(talk):
    talk.other_application_focused = False
    talk.dispatch(events.OutputsChanged(True, True))
    entry = talk.mouth_words("yes")
    talk.correct_entry(entry, "bathroom")
    talk.correct_entry(entry, "water")
    talk.advance_clock(5)
    talk.other_application_focused = True
    talk.advance_clock(FOCUS_DELAY_S / 2)
    assert (talk.typed, talk.state.output.typing_queue.pending_texts) == ("", ["Water, please"])
    talk.advance_clock(FOCUS_DELAY_S / 2)
    assert talk.typed == "Water, please "
    talk.correct_entry(talk.mouth_words("water", confidence=0.3), "yes")
    talk.mouth_words("phone")
    talk.mouth_words("bathroom", confidence=0.3)
    talk.mouth_words("take")
    assert talk.typed == "Water, please yes <ctrl+p>bathroom "


def test_keys_and_corrections_that_are_old_or_taken_back_are_never_typed(talk):
    talk.dispatch(events.OutputsChanged(True, True))
    talk.correct_entry(talk.mouth_words("water", confidence=0.3), "phone")
    talk.correct_entry(entry := talk.mouth_words("water", confidence=0.3), "yes")
    talk.dispatch(events.CorrectionUndone())
    talk.advance_clock(FOCUS_DELAY_S)
    talk.correct_entry(entry, "yes")
    talk.advance_clock(TYPING_TIMEOUT_S)
    assert talk.typed == ""


def test_the_transcript_does_not_call_spoken_what_the_voice_failed_on(talk):
    heard = talk.mouth_words("two")
    unheard = talk.mouth_words("water")
    talk.mouth_words("yes")
    talk.dispatch(events.SpeechFailed("Water, please"))
    assert heard.format_record().endswith('(spoken "two")') and unheard.format_record().endswith(
        '(the voice failed on "Water, please")'
    )


def test_a_twitch_between_digits_is_no_word_unless_it_is_taken(talk):
    talk.mouth_words("spell", "five")
    talk.mouth_words("A", confidence=0.01)
    talk.mouth_words("zero")
    talk.mouth_words("A", confidence=0.01)
    talk.mouth_words("take", "say")
    assert talk.spoken == ["50 a"]


def test_spelling_times_out_and_says_the_words_that_it_held(talk):
    talk.mouth_words("spell", *"HI", "take", "water", *"WI")
    talk.advance_clock(IDLE_TIMEOUT_S - 5)
    assert not talk.spoken and "will be said" in talk.view.instruction
    talk.advance_clock(5)
    assert talk.spoken == ["hi Water, please"] and talk.view.letters is None
    assert talk.message  # the unfinished word is kept, and is not said
    talk.mouth_words("yes")
    assert talk.spoken[1:] == ["yes"]


def test_a_whole_sentence_is_not_held_for_a_spelled_word(talk):
    talk.mouth_words("spell", *"WI", "cold", *"NDOW", "say")
    assert talk.spoken == ["I am too cold.", "window"]


@pytest.mark.parametrize("gathers", [False, True])
def test_neither_further_words_nor_twitches_postpone_the_release_for_ever(talk, gathers):
    talk.update_profile(gathers=gathers)
    talk.mouth_words("yes" if gathers else "spell")
    for _ in range(round(HOLD_TIMEOUT_S / 10) + 1):
        talk.mouth_words("yes", pause_s=9)
        talk.mouth_twitch("A")
    assert talk.spoken and set(talk.spoken[0].split()) == {"yes"}


@pytest.mark.parametrize("cause", ["undone", "edited", "paused", "computer slept"])
def test_no_timeout_says_a_message_that_the_user_may_no_longer_mean(talk, cause):
    talk.update_profile(gathers=True)
    talk.mouth_words("water", *{"undone": ("say", "undo"), "paused": ("pause",)}.get(cause, ()))
    spoken = talk.spoken
    if cause == "edited":
        talk.dispatch(events.MessageEdited("Water, pl"))
    talk.advance_clock(8 * 3600 if cause == "computer slept" else HOLD_TIMEOUT_S)
    assert talk.spoken == spoken and talk.message.startswith("Water, pl")


@pytest.mark.parametrize("command", ["take", "next", "undo", "say", "spell", "call", "pause", "A"])
def test_a_command_that_said_nothing_is_not_learned(talk, command):
    talk.mouth_words(command)
    assert not talk.list_takes(LEARNED)


@pytest.mark.parametrize("command", ["take", "say"])
def test_undo_unlearns_the_command_that_caused_the_speech(talk, command):
    talk.mouth_words("yes")
    talk.update_profile(gathers=command == "say")
    talk.mouth_words("water", confidence=0.5)
    talk.mouth_words("water" if command == "say" else "take", confidence=0.5 if command == "say" else 0.9)
    talk.mouth_words(*["say"] * (command == "say"))
    assert talk.list_takes(LEARNED) == ["yes", command] and talk.spoken == ["yes", "Water, please"]
    talk.mouth_words("undo")
    assert talk.list_takes(LEARNED) == ["yes"] and not talk.list_takes(CORRECTION)


@pytest.mark.parametrize("command", ["spell", "pause", "call"])
def test_undo_reverts_a_false_command_and_not_the_word_before_it(talk, command):
    talk.mouth_words("yes")
    before = talk.view
    talk.mouth_words(command, "undo")
    assert (talk.view.title, talk.view.letters, talk.view.alarm) == (before.title, None, None)
    assert talk.list_takes(LEARNED) == ["yes"] and not talk.view.history[0].retracted


def test_undo_of_a_false_say_returns_to_the_letters(talk):
    talk.mouth_words("spell", *"WIN", "say", "undo", *"DOW", "say")
    assert talk.spoken[1:] == ["window"]


def test_only_an_explicit_correction_is_the_profiles_undo_step(talk):
    talk.mouth_words("water", confidence=0.5)
    talk.mouth_words("take", "undo", "yes", "undo")
    assert [effect.undoable for effect in talk.list_effects(EditProfile)] == [False] * 3
    talk.correct_entry(talk.mouth_words("yes"), "water")
    assert talk.list_effects(EditProfile)[-1].undoable


def test_a_late_save_gives_the_next_person_no_correction_to_undo(talk):
    talk.correct_entry(talk.mouth_words("yes"), "water")
    talk.dispatch(events.ProfileSwitched())
    talk.dispatch(talk.list_effects(EditProfile)[0].on_success)
    assert not talk.transcript.stored_corrections


@pytest.mark.parametrize("interruption", ["timeout", "attempt", "call"])
def test_say_repeats_only_what_is_still_shown(talk, interruption):
    talk.mouth_words("yes", "say")
    assert talk.spoken == ["yes", "yes"] and talk.transcript.format_text().count('spoken "yes"') == 2
    if interruption == "timeout":
        talk.advance_clock(CURRENT_TIMEOUT_S)
    else:
        talk.mouth_words(
            "water" if interruption == "attempt" else "call", confidence=0.3 if interruption == "attempt" else 0.9
        )
    talk.mouth_words("say")
    assert talk.spoken == ["yes", "yes"]
