"""Sentences in the conversation."""

import pytest

from lipcore import Profile, SyntheticSpeaker, enroll, with_patterns
from lipcore.data.result import Candidate, Result, WordAlignment
from lipcore.profile.model import CORRECTION, LEARNED, Take, Word
from lipspike.conversation.events import RecognitionEvent
from lipspike.conversation.wording import get_meaning


def _mouth_sentence(talk, texts, accepted=False, clip=None, settled=None, suppressed=False):
    parts = tuple(WordAlignment(word, 0.0 + index, 1.0 + index) for index, word in enumerate(texts[0].split()))
    candidates = tuple(Candidate(text, index / 10) for index, text in enumerate(texts))
    result = Result(0.0, parts[-1].end, texts[0] if accepted else None, 0.9 if accepted else 0.3, candidates, parts)
    takes = {part[1:]: Take(part.word, talk.clip, LEARNED, fluent=True) for part in parts if accepted}
    result = result._replace(settled=settled or (True,) * len(parts), suppressed=suppressed)
    talk.dispatch(RecognitionEvent(result, 0.0, clip or talk.clip, takes))


def test_a_sentence_is_said_whole_with_its_digits_joined_and_undone_whole(talk):
    talk.update_profile(patterns=("call (five|zero|two)+",))
    _mouth_sentence(talk, ["call five two zero"], accepted=True)
    assert talk.spoken == ["call 520"] and not talk.alarm_cause
    assert talk.list_takes(LEARNED) == ["call", "five", "two", "zero"]
    talk.press_commands("undo")
    assert not talk.list_takes(LEARNED)


def test_a_doubtful_slot_is_offered_and_taking_it_teaches_each_word(talk):
    talk.update_profile(patterns=("yes (phone|bathroom|hello) [two]",))
    whole = enroll(Profile(), SyntheticSpeaker(["yes bathroom two"]), ["all"]).takes[0].clip
    _mouth_sentence(talk, ["yes phone two", "yes bathroom two", "yes hello two", "yes phone"], clip=whole)
    assert (talk.view.question, talk.view.choices) == ("yes … two", ("phone", "bathroom", "hello"))
    talk.mouth_words("next", "take")
    assert talk.spoken == ["yes bathroom two"] and talk.list_takes(CORRECTION) == ["yes", "bathroom", "two"]
    assert not talk.state.profile.find_word("yes bathroom two")
    talk.mouth_words("undo")
    assert not talk.list_takes(CORRECTION)
    _mouth_sentence(talk, ["yes phone two", "yes phone", "yes hello two"])
    assert (talk.view.question, talk.view.choices) == ("yes …", ("phone two", "phone", "hello two"))


def test_a_sentence_uses_short_outputs_only_and_joins_digits_of_one_language():
    words = Word("water", "I would like some water"), Word("H two O", "tea"), Word("um"), Word("dos")
    profile = with_patterns(Profile(words), ["I want (water|H two O)", "um dos meus"])
    said = [get_meaning(text, profile).text for text in ("I want water", "I want H two O", "um dos meus")]
    assert said == ["I want water", "I want tea", "um dos meus"]


@pytest.mark.parametrize(
    ("fields", "question"),
    [({"settled": (False, False, True)}, "… two"), ({"settled": (False,) * 3}, ""), ({"suppressed": True}, "")],
)
def test_a_doubtful_word_is_never_shown_as_settled(talk, fields, question):
    talk.update_profile(patterns=("yes (phone|bathroom|hello) [two]",))
    _mouth_sentence(talk, ["yes phone two", "yes bathroom two", "yes hello two"], **fields)
    assert talk.view.question == question and talk.view.choices[0].startswith("yes phone")


def test_a_sentence_with_an_urgent_word_is_urgent(talk):
    talk.update_profile(patterns=("yes (breathe|two)",))
    talk.mouth_words("pause")
    for text in ("yes two", "yes breathe"):
        _mouth_sentence(talk, [text], accepted=True)
    assert talk.spoken == ["yes breathe"]
