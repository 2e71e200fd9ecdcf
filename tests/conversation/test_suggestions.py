"""What `take` and a repetition may accept."""

import pytest

from lipcore.profile.model import CORRECTION, LEARNED
from lipspike.conversation import events
from lipspike.conversation.keypad import Keypad


def test_take_that_began_before_the_offer_was_shown_accepts_nothing(talk):
    talk.mouth_words("water", confidence=0.3)
    talk.mouth_words("take", pause_s=-0.1)
    assert not talk.spoken and talk.suggestion == "water"
    talk.mouth_words("next")
    talk.mouth_words("take", pause_s=-0.1)
    assert not talk.spoken
    talk.mouth_words("take")
    assert talk.spoken == ["bathroom"]


def test_take_accepts_nothing_that_is_hidden(talk):
    talk.dispatch(events.VisibilityChanged(False))
    talk.mouth_words("water", confidence=0.3)
    talk.mouth_words("take", pause_s=5)
    assert not talk.spoken
    talk.dispatch(events.VisibilityChanged(True))
    talk.mouth_words("take")
    assert talk.spoken == ["Water, please"]


@pytest.mark.parametrize(("alternatives", "pause_s"), [(("take",), 0.5), (("take",), 5), (("two",), 0.5)])
def test_a_misread_take_does_not_become_the_word_that_its_repetition_accepts(talk, alternatives, pause_s):
    talk.mouth_words("water", confidence=0.3)
    talk.mouth_words("hello", confidence=0.3, alternatives=alternatives)
    talk.mouth_words("take", "take", "take", pause_s=pause_s)
    assert not talk.spoken and not talk.list_takes(CORRECTION)


def test_a_sure_word_that_resembles_an_expected_take_must_be_repeated(talk):
    talk.mouth_words("water", confidence=0.3)
    talk.mouth_words("yes", alternatives=("take",))
    assert not talk.spoken and not talk.list_takes(LEARNED) and talk.view.instruction == "Say your word again."
    talk.mouth_words("yes", alternatives=("take",))
    assert talk.spoken == ["yes"]


def test_an_offer_that_replaced_another_is_accepted_once_it_can_have_been_read(talk):
    talk.mouth_words("water", "yes", confidence=0.3)
    talk.mouth_words("take", pause_s=talk.state.acceptance.config.reading_time_s)
    assert talk.spoken == ["yes"]


@pytest.mark.parametrize(
    ("word", "confidence"),
    [("yes", 0.3), ("yes", 0.02), ("yes", 0.9), ("A", 0.9), ("A", 0.3), ("breathe", 0.9), ("next", 0.02)],
)
def test_an_offer_does_not_outlive_a_new_attempt(talk, word, confidence):
    talk.mouth_words("water", confidence=0.3)
    talk.mouth_words(word, confidence=confidence, duration_s=0.7)
    talk.mouth_words("take", pause_s=5)
    assert "Water, please" not in talk.spoken


@pytest.mark.parametrize("suppressed", [(True, True), (True, False), (False, True)])
def test_a_repetition_does_not_bypass_suppression(talk, suppressed):
    for flag in suppressed:
        talk.mouth_words("water", confidence=0.5, suppressed=flag)
    assert not talk.spoken and talk.suggestion == "water"


def test_an_offer_keeps_the_users_case(talk):
    talk.mouth_words("ilaç", confidence=0.3)
    assert Keypad(talk.conversation).suggestions[0].caption == "ilaç?"
