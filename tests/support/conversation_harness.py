"""A conversation on a simulated clock, with a port that records its effects."""

from dataclasses import replace

from lipcore.data.result import Candidate, Result
from lipcore.profile.actions import COMMANDS
from lipcore.profile.model import LEARNED, Take, Word
from lipspike.conversation import effects, events
from lipspike.conversation.alarm import VideoState
from lipspike.conversation.machine import Conversation
from lipspike.conversation.view_state import build_view_state

BREATHE = "It is hard to breathe."
VOCABULARY = [
    Word("water", "Water, please"),
    Word("phone", keys="ctrl+p"),
    Word("five", "5"),
    Word("zero", "0"),
    Word("two"),
    Word("hello", sound=b"wave"),
    Word("breathe", BREATHE, urgent=True),
    Word("cold", "I am too cold."),
    *(Word(action, action=action) for action in COMMANDS),
    *(Word(letter.upper(), action=f"letter {letter}") for letter in "abcdefghijklmnopqrstuvwxyz"),
]


class Harness(effects.ConversationPort):
    def __init__(self, profile):
        self.wall_time, self.other_application_focused, self.disk_full = 1_800_000_000.0, True, False
        self.effects, self.clip = [], profile.takes[0].clip
        self.conversation = Conversation(self, lambda: self.wall_time)
        self.state, self.dispatch = self.conversation.state, self.conversation.dispatch
        self.transcript = self.state.transcript
        takes = [Take(word.text, self.clip) for word in VOCABULARY]
        self.dispatch(events.ProfileUpdated(profile.with_words(VOCABULARY).with_takes(takes)))
        self.dispatch(events.VideoChanged(VideoState.MOUTH))

    def execute_effect(self, effect):
        self.effects.append(effect)
        if isinstance(effect, effects.LearnTakes):
            self.state.profile = self.state.profile.with_takes(effect.takes)
        elif isinstance(effect, effects.EditProfile):
            if not self.disk_full:
                self.state.profile = effect.edit(self.state.profile)
            if event := effect.on_failure if self.disk_full else effect.on_success:
                self.dispatch(event)

    def is_other_application_focused(self):
        return self.other_application_focused

    def list_effects(self, effect_type):
        return [effect for effect in self.effects if isinstance(effect, effect_type)]

    def update_profile(self, **fields):
        self.dispatch(events.ProfileUpdated(replace(self.state.profile, **fields)))

    def mouth_words(
        self, *words, confidence=0.9, alternatives=("bathroom", "yes"), duration_s=0.5, pause_s=0.5, **fields
    ):
        """Each word is the first candidate of one result. Returns the transcript's newest entry."""
        for word in words:
            self.wall_time += pause_s + duration_s
            nearest = list(dict.fromkeys([word, *alternatives]))
            candidates = [Candidate(text, 0.4 + (rank > 0) * 0.1 + rank / 100) for rank, text in enumerate(nearest)]
            candidates += [Candidate(text, 0.9) for text in self.state.profile.enrolled if text not in nearest]
            accepted, span = confidence >= 0.8, (self.wall_time - duration_s, self.wall_time)
            result = Result(*span, word if accepted else None, confidence, tuple(candidates), **fields)
            takes = {span: Take(word, self.clip, LEARNED)} if accepted else {}
            self.dispatch(events.RecognitionEvent(result, duration_s, self.clip, takes))
        return self.transcript.newest

    def mouth_twitch(self, word="yes"):
        self.mouth_words(word, confidence=0.02, duration_s=0.25)

    def press_commands(self, *actions):
        for action in actions:
            self.dispatch(events.CommandPressed(action))

    def correct_entry(self, entry, word):
        self.dispatch(events.EntryCorrected(entry, word))

    def advance_clock(self, seconds):
        self.wall_time += seconds
        self.dispatch(events.TimerTicked())

    def list_takes(self, kind):
        return [take.word for take in self.state.profile.takes if take.kind == kind]

    @property
    def spoken(self):
        return [effect.sound or effect.text for effect in self.list_effects(effects.Speak)]

    @property
    def typed(self):
        keystrokes = self.list_effects(effects.TypeText | effects.PressKeys)
        return "".join(key.text if isinstance(key, effects.TypeText) else f"<{key.keys}>" for key in keystrokes)

    @property
    def view(self):
        return build_view_state(self.state)

    @property
    def message(self):
        return self.view.message

    @property
    def suggestion(self):
        return self.state.suggestions and self.state.suggestions.current

    @property
    def alarm_cause(self):
        return self.state.alarm.cause
