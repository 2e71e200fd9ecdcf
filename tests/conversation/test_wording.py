"""How consecutive outputs are written, spoken and typed."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.profile.model import Word
from lipspike.conversation import events
from lipspike.conversation.effects import Speak
from lipspike.conversation.wording import join_outputs


@pytest.mark.parametrize(
    ("outputs", "text", "speech"),
    [
        ("I need|20|5|ml", "I need 20 5 ml", None),
        ("two|500|mg", "two 500 mg", None),
        ("5|20|1|2", "5 20 12", "5 20 1 2"),
        ("room|two|five", "room 25", "room 2 5"),
        ("take|2|.|5", "take 2.5", None),
        ("zero|,|two|five|mg", "0,25 mg", None),
        ("8|:|30", "8:30", None),
        ("yes|,|2|.", "yes, 2.", None),
        ("¿|qué|?", "¿qué?", None),
        ("我|想|喝水|。", "我想喝水。", None),
        ("水|を|2|0|ml|ください", "水を20 mlください", "水を2 0 mlください"),
        ("ขอ|น้ำ", "ขอน้ำ", None),
        ("물|주세요", "물 주세요", None),
    ],
)
def test_outputs_are_joined_as_their_script_writes_them(outputs, text, speech):
    assert join_outputs(outputs.split("|")) == (text, speech or text)


@given(st.lists(st.sampled_from(["1", "7", "20", "500", "mg", "水"]), max_size=8))
def test_a_number_of_several_digits_is_never_changed(outputs):
    numbers = re.findall(r"\d+", join_outputs(outputs).speech)
    assert numbers == [output for output in outputs if output.isdecimal()]


def test_gathered_digits_are_spoken_one_by_one(talk):
    talk.mouth_words("spell", "five", "zero", "say")
    assert talk.list_effects(Speak) == [Speak("50", "5 0", b"", False)]


@pytest.mark.parametrize(
    ("outputs", "expected"), [("20|5|ml", "20 5 ml "), ("2|.|5|ml", "2.5 ml "), ("我|想", "我想"), ("1|2|30", "12 30")]
)
def test_words_typed_one_at_a_time_are_joined_alike(talk, outputs, expected):
    talk.dispatch(events.OutputsChanged(True, True))
    for output in outputs.split("|"):
        talk.dispatch(events.ProfileUpdated(talk.state.profile.with_words([Word("yes", output)])))
        talk.mouth_words("yes")
    assert talk.typed == expected
