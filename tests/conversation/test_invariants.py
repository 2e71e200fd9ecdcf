"""The conversation's promises, under random results, keys, dialogs and clock jumps."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from lipcore.profile.actions import COMMANDS
from lipcore.profile.model import CORRECTION, ENROLLMENT, LEARNED
from lipspike.conversation import effects, events
from lipspike.conversation.alarm import AlarmCause, VideoState
from lipspike.conversation.attention import Attention
from lipspike.conversation.draft import HOLD_TIMEOUT_S
from lipspike.conversation.machine import TRANSITIONS
from lipspike.conversation.state import Mode
from support.conversation_harness import BREATHE, Harness

CONTENT_WORDS = {"yes": "yes", "water": "Water, please", "five": "5", "cold": "I am too cold.", "breathe": BREATHE}
WORDS = st.sampled_from([*COMMANDS, "take", "undo", *CONTENT_WORDS, "A", "B"])
ALTERNATIVES = st.lists(st.sampled_from(["take", "call", *CONTENT_WORDS]), max_size=2)
ENVIRONMENT_EVENTS = st.one_of(
    st.builds(events.PromptChanged, st.sampled_from([(), (), ("water",), ("yes",)])),
    st.builds(events.TalkKeyChanged, st.booleans()),
    st.builds(events.VisibilityChanged, st.booleans()),
    st.builds(events.VideoChanged, st.sampled_from(VideoState)),
    st.builds(events.VideoAlarmArmed, st.booleans()),
    st.builds(events.OutputsChanged, st.booleans(), st.booleans()),
    st.just(events.AlarmAcknowledged()),
)


class ConversationMachine(RuleBasedStateMachine):
    """It keeps its own record of the screen, and checks the effects of each step against that."""

    def __init__(self, profile):
        super().__init__()
        self.talk = Harness(profile)
        self.enrolled = self.talk.list_takes(ENROLLMENT)
        self.checked_count = 0  # of the effects
        self.visible = True

    def list_new_effects(self, effect_type):
        return [effect for effect in self.talk.effects[self.checked_count :] if isinstance(effect, effect_type)]

    def run_timeouts(self, seconds=0.0):
        """Let timeouts fire, so that the next effects are those of one event alone."""
        self.talk.advance_clock(seconds)
        self.check_effects()

    def get_visible_choice(self):
        view = self.talk.view
        return view.choices[view.choice_index] if view.choices and self.visible and not view.alarm else None

    @rule(
        word=WORDS,
        confidence=st.sampled_from([0.02, 0.3, 0.5, 0.9, 0.9]),
        alternatives=ALTERNATIVES,
        duration_s=st.sampled_from([0.25, 0.7]),
        pause_s=st.sampled_from([0.0, 0.5, 3.0]),
        suppressed=st.booleans(),
    )
    def mouth_word(self, word, confidence, alternatives, duration_s, pause_s, suppressed):
        talk, suppressed = self.talk, suppressed and confidence < 0.8
        self.run_timeouts(pause_s)
        choice_at_onset = self.get_visible_choice()
        self.run_timeouts(duration_s)
        before, attention = talk.view, talk.state.attention.get_state(talk.state.now)
        fields = {"alternatives": alternatives, "duration_s": duration_s, "suppressed": suppressed}
        talk.mouth_words(word, confidence=confidence, pause_s=-duration_s, **fields)
        spoken = [effect.text for effect in self.list_new_effects(effects.Speak)]
        stored = self.list_new_effects(effects.LearnTakes | effects.EditProfile)
        if suppressed or confidence < 0.1:
            assert not spoken and not stored and bool(talk.view.alarm) == bool(before.alarm)
        if attention is not Attention.LISTENING:
            assert spoken in ([], [BREATHE]) and not self.list_new_effects(effects.LearnTakes)
        if word == "take" and spoken:
            assert choice_at_onset is not None
            assert choice_at_onset in ("say", "spell") or spoken == [
                CONTENT_WORDS.get(choice_at_onset, choice_at_onset)
            ]
        if word == "say" and spoken and not (before.message or before.letters):
            assert spoken == [before.said]
        if word in CONTENT_WORDS and spoken:
            assert spoken == [CONTENT_WORDS[word]]
        if word in CONTENT_WORDS and duration_s > 0.5 and confidence > 0.1 and attention is Attention.LISTENING:
            is_offer = talk.state.suggestions and talk.state.suggestions.entry and talk.suggestion != "call"
            assert not is_offer or talk.state.suggestions.entry is talk.transcript.newest or talk.view.letters
        assert not [effect for effect in stored if getattr(effect, "undoable", False)]
        if before.alarm and not talk.view.alarm:
            assert word in ("undo", "take") and (word == "take" or confidence >= 0.8)

    @rule(word=st.sampled_from(["call", "breathe"]), confidences=st.sampled_from([[0.9], [0.75, 0.75], [0.2, 0.5]]))
    def mouth_priority_word(self, word, confidences):
        for confidence in confidences:
            self.talk.mouth_words(word, confidence=confidence)
        if word == "call":
            assert self.talk.alarm_cause is AlarmCause.CALL
        else:
            assert effects.Speak(BREATHE, BREATHE, b"", True) in self.list_new_effects(effects.Speak)

    @rule(word=st.sampled_from(["call", "breathe", "yes"]))
    def undo_false_word(self, word):
        talk = self.talk
        self.run_timeouts(2.0)
        if word == "yes" and (
            talk.view.letters or talk.state.attention.get_state(talk.state.now) is not Attention.LISTENING
        ):
            return
        if talk.state.draft.deadline < talk.state.now + 2 or talk.state.alarm.video is not VideoState.MOUTH:
            return  # a timeout could come between the word and its undo
        take_ids, view = {take.id for take in talk.state.profile.takes}, talk.view
        talk.mouth_words(word)
        pushed_out = take_ids - {take.id for take in talk.state.profile.takes}
        talk.mouth_words("undo")
        assert {take.id for take in talk.state.profile.takes} == take_ids - pushed_out
        assert (talk.view.message, talk.view.letters, bool(talk.view.alarm)) == (
            view.message,
            view.letters,
            bool(view.alarm),
        )

    @rule(action=st.sampled_from([*COMMANDS, "letter a"]))
    def press_key(self, action):
        self.talk.press_commands(action)
        assert action != "call" or self.talk.alarm_cause is AlarmCause.CALL

    @rule(index=st.integers(0, 2))
    def touch_suggestion(self, index):
        self.run_timeouts()
        choices = self.talk.view.choices if self.talk.state.suggestions and self.talk.state.suggestions.entry else ()
        self.talk.dispatch(events.SuggestionPressed(index))
        assert choices[index : index + 1] != ("call",) or self.talk.alarm_cause is AlarmCause.CALL

    @rule(event=ENVIRONMENT_EVENTS)
    def change_environment(self, event):
        self.visible = getattr(event, "visible", self.visible)
        self.talk.dispatch(event)

    @rule(gathers=st.booleans(), wake_word=st.sampled_from([None, None, "two"]))
    def change_settings(self, gathers, wake_word):
        self.talk.update_profile(gathers=gathers, wake_word=wake_word)

    @rule(seconds=st.sampled_from([-3600, -5, 5, 20, 50, 86400]))
    def jump_clock(self, seconds):
        was_calling = self.talk.alarm_cause is AlarmCause.CALL
        self.talk.advance_clock(seconds)
        assert was_calling == (self.talk.alarm_cause is AlarmCause.CALL)

    @rule(direction=st.sampled_from([-1, 1]))
    def wait_for_release(self, direction):
        talk, state = self.talk, self.talk.state
        self.run_timeouts()
        suspended = state.attention.paused or state.attention.get_state(state.now) is Attention.RECORDING
        held_text = talk.message if state.draft.holds_speech else None
        talk.advance_clock(direction * HOLD_TIMEOUT_S)
        if not suspended:
            assert state.mode is not Mode.SPELLING and not state.draft.holds_speech
            assert held_text is None or held_text in [line.text for line in talk.view.history]

    @invariant()
    def check_effects(self):
        talk = self.talk
        outputs, transcript = talk.state.output.history.outputs, talk.transcript.format_text()
        for speak in self.list_new_effects(effects.Speak):
            assert speak.text and speak.text not in COMMANDS
            assert speak.text in [output.meaning.text for output in outputs] and f'spoken "{speak.text}"' in transcript
        self.checked_count = len(talk.effects)

    @invariant()
    def check_state(self):
        talk, view = self.talk, self.talk.view
        assert talk.list_takes(ENROLLMENT) == self.enrolled
        assert not {"next", "undo", "spell", "call", "pause"} & set(talk.list_takes(LEARNED))
        assert not view.choices or view.choice_index < len(view.choices)
        assert not view.alarm or any(output.is_alarm for output in talk.state.output.history.outputs)
        retracted_ids = {id for entry in talk.transcript.entries if entry.retracted for id in entry.learned_take_ids}
        assert not retracted_ids & {take.id for take in talk.state.profile.takes}
        assert not {"take", "next"} & set(talk.list_takes(CORRECTION))


def test_the_invariants_hold(profile):
    run_state_machine_as_test(
        lambda: ConversationMachine(profile), settings=settings(max_examples=150, stateful_step_count=40)
    )


def test_every_event_has_a_transition():
    assert set(TRANSITIONS) == set(events.Event.__subclasses__())
