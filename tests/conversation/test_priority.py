"""Calls, urgent words and alarms."""

import pytest

from lipcore.profile.model import CORRECTION, LEARNED
from lipspike.conversation import events
from lipspike.conversation.alarm import VIDEO_RECOVERY_S, VIDEO_TIMEOUT_S, AlarmCause, VideoState
from lipspike.conversation.effects import RejectTake, Speak
from lipspike.conversation.undo import REVERSAL_TIMEOUT_S
from support.conversation_harness import BREATHE

STATES = {
    "listening": lambda talk: None,
    "paused": lambda talk: talk.press_commands("pause"),
    "asleep": lambda talk: talk.update_profile(wake_word="two"),
    "spelling": lambda talk: talk.mouth_words("spell", "A", "B"),
    "gathering": lambda talk: talk.update_profile(gathers=True),
    "offering": lambda talk: talk.mouth_words("water", confidence=0.3),
    "recording": lambda talk: talk.dispatch(events.PromptChanged(("water",))),
    "talk key released": lambda talk: talk.dispatch(events.TalkKeyChanged(released=True)),
    "minimized": lambda talk: talk.dispatch(events.VisibilityChanged(visible=False)),
    "speech off": lambda talk: talk.dispatch(events.OutputsChanged(False, False)),
}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("word", ["call", "breathe"])
@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        ([0.9], True),
        ([0.75], False),
        ([0.75, 0.75], True),
        ([0.15, 0.45], True),
        ([0.75, 0.3], False),
        ([0.05, 0.7], False),
    ],
)
def test_a_priority_word_needs_the_same_evidence_in_every_state(talk, state, word, confidences, expected):
    STATES[state](talk)
    for confidence in confidences:
        talk.mouth_words(word, confidence=confidence)
    assert (talk.alarm_cause is AlarmCause.CALL) == (expected and word == "call")
    assert talk.list_effects(Speak) == [Speak(BREATHE, BREATHE, b"", True)] * (expected and word == "breathe")


@pytest.mark.parametrize("state", STATES)
def test_undo_cancels_a_false_call_in_every_state(talk, state):
    STATES[state](talk)
    talk.mouth_words("call")
    talk.mouth_words("undo", confidence=0.7)
    assert talk.view.alarm.hint == "Not meant? Say “undo”."
    talk.mouth_words("undo")
    assert talk.alarm_cause is None and talk.view.history[-1][1:] == ("Call for attention", True, True)
    assert "call" not in talk.list_takes(LEARNED)


@pytest.mark.parametrize("reason", ["old", "repeated"])
def test_a_misread_undo_does_not_silence_a_deliberate_call(talk, reason):
    talk.mouth_words("yes", "call")
    talk.advance_clock(REVERSAL_TIMEOUT_S) if reason == "old" else talk.mouth_words("call")
    talk.mouth_words("undo")
    assert talk.alarm_cause is AlarmCause.CALL and not talk.view.history[0].retracted


def test_a_suppressed_call_is_no_try(talk):
    talk.mouth_words(*["call"] * 5, confidence=0.5, suppressed=True)
    talk.mouth_words("call", confidence=0.5)
    assert talk.alarm_cause is None


def test_an_offered_call_rings_after_a_twitch_and_is_unlearned_by_undo(talk):
    talk.mouth_words("call", confidence=0.3)
    talk.mouth_twitch()
    talk.mouth_words("yes", confidence=0.02, duration_s=0.9)
    talk.mouth_words("yes", confidence=0.2)
    talk.press_commands("take")
    assert talk.alarm_cause is AlarmCause.CALL and talk.list_takes(CORRECTION) == ["call"]
    talk.mouth_words("undo")
    assert talk.alarm_cause is None and not talk.list_takes(CORRECTION)


def test_a_call_that_is_touched_after_next_rings(talk):
    talk.mouth_words("water", confidence=0.3, alternatives=("call",))
    talk.mouth_words("next")
    talk.dispatch(events.SuggestionPressed(talk.view.choices.index("call")))
    assert talk.alarm_cause is AlarmCause.CALL and not talk.spoken


def test_an_answer_to_a_prompt_is_no_call_even_if_its_result_comes_late(talk):
    talk.dispatch(events.PromptChanged(("call",)))
    talk.advance_clock(3)
    talk.dispatch(events.PromptChanged(("water",)))
    talk.mouth_words("call", pause_s=-0.9, duration_s=1)
    assert talk.alarm_cause is None
    talk.mouth_words("water", "breathe")
    assert talk.spoken == [BREATHE] and talk.list_effects(RejectTake) == [RejectTake("breathe")]
    assert not talk.list_takes(LEARNED)


def test_the_call_screen_keeps_its_reason_and_the_call_is_recorded(talk):
    talk.mouth_words("yes")
    talk.advance_clock(120)
    talk.mouth_words("breathe", "call")
    talk.advance_clock(600)
    assert talk.view.alarm[1:3] == ("Please come", BREATHE)
    talk.dispatch(events.AlarmAcknowledged())
    talk.press_commands("call")
    lines = [line[21:] for line in talk.transcript.format_text().splitlines()[2:]]
    assert lines[0].startswith("call  (alarm raised; answered at ") and lines[1] == "Call for attention  (alarm raised)"
    assert [line.is_alarm for line in talk.view.history] == [False, False, True, True]


@pytest.mark.parametrize("loss", ["NO_PICTURE", "NO_MOUTH"])
def test_lost_video_sounds_once_for_each_loss(talk, loss):
    talk.dispatch(events.VideoAlarmArmed(True))
    for _ in range(2):
        talk.dispatch(events.VideoChanged(VideoState.MOUTH))
        talk.advance_clock(VIDEO_RECOVERY_S)
        talk.dispatch(events.VideoChanged(VideoState[loss]))
        talk.advance_clock(VIDEO_TIMEOUT_S - 1)
        assert talk.alarm_cause is None
        for video in (VideoState.MOUTH, VideoState[loss]):  # one false detection
            talk.dispatch(events.VideoChanged(video))
        talk.advance_clock(1)
        assert talk.alarm_cause is AlarmCause[loss]
        talk.mouth_words("undo")
        assert talk.alarm_cause is AlarmCause[loss]
        talk.dispatch(events.AlarmAcknowledged())
        talk.advance_clock(VIDEO_TIMEOUT_S)
        assert talk.alarm_cause is None
    assert talk.transcript.format_text().count("alarm raised; answered") == len(talk.view.history) == 2


def test_a_camera_that_has_not_started_is_not_lost(talk):
    talk.state.alarm = type(talk.state.alarm)()
    talk.dispatch(events.VideoAlarmArmed(True))
    talk.dispatch(events.VideoChanged(VideoState.NO_PICTURE))
    talk.advance_clock(VIDEO_TIMEOUT_S)
    assert talk.alarm_cause is None
