"""One switch, with no window."""

from dataclasses import replace

import pytest

from lipcore.data.result import Candidate, Result
from lipcore.profile.model import Profile, Word
from lipspike.conversation.effects import ConversationPort, Speak
from lipspike.conversation.events import CommandPressed, ProfileUpdated, RecognitionEvent, TimerTicked
from lipspike.conversation.keypad import COLUMN_COUNT, PAGE, ROW_COUNT, SUGGESTION, WORD, Keypad
from lipspike.conversation.machine import Conversation
from lipspike.conversation.scanning import DEBOUNCE_CHOICES_S, STEP_INTERVALS_S, Scanner


class User(ConversationPort):
    def __init__(self, words=("yes", "no", "water")):
        self.now, self.spoken = 0.0, []
        self.conversation = Conversation(self, lambda: self.now)
        self.conversation.dispatch(ProfileUpdated(Profile(tuple(map(Word, words)))))
        self.keypad = Keypad(self.conversation)
        self.scanner = Scanner(self.conversation, self.keypad)

    def execute_effect(self, effect):
        if isinstance(effect, Speak):
            self.spoken.append(effect.text)

    def wait_steps(self, steps=1.0):
        self.now += steps * self.scanner.step_interval_s
        self.conversation.dispatch(TimerTicked())
        self.scanner.update_cursor()
        return self.scanner.cursor

    def click_switch(self):
        self.now += self.scanner.debounce_s + 0.01
        self.scanner.press_switch()
        self.scanner.release_switch()
        self.scanner.update_cursor()

    def select_key(self, caption):
        for _ in range(30):
            row, column = self.scanner.cursor
            if caption not in [key.caption for key in (row if column is None else [row[column]])]:
                self.wait_steps()
                continue
            self.click_switch()
            if column is not None or len(row) == 1:
                return
        pytest.fail(f"the scan never came to {caption}")

    def mouth_unsure_word(self):
        result = Result(0, 1, None, 0.3, (Candidate("water", 0.2), Candidate("no", 0.3)))
        self.conversation.dispatch(RecognitionEvent(result, 1.0))
        self.scanner.update_cursor()


def test_offers_come_first_and_a_new_one_restarts_the_scan():
    user = User()
    user.mouth_unsure_word()
    assert [user.wait_steps(steps).row[0].caption for steps in (0.9, 0.1, 1, 1, 1)] == [
        "water?",
        "Take",
        "yes",
        "water?",
        "Take",
    ]
    user.click_switch()
    user.mouth_unsure_word()
    assert user.scanner.cursor == (user.keypad.suggestions, None) and user.keypad.suggestions[0].kind == SUGGESTION


def test_a_row_entered_by_mistake_is_left_after_two_rounds():
    user = User()
    user.wait_steps()
    user.click_switch()
    assert [user.wait_steps(1.01).column for _ in range(7)] == [1, 2, 0, 1, 2, None, None] and not user.spoken


def test_a_bounce_a_stall_and_a_clock_set_back_choose_nothing():
    user = User()
    user.wait_steps()
    user.click_switch()
    user.scanner.press_switch()
    assert [user.wait_steps(steps).column for steps in (100, 0.9, -500, 0.9)] == [1, 1, 2, 2] and not user.spoken


def test_the_switch_does_nothing_during_a_call():
    user = User()
    user.select_key("Call")
    user.click_switch()
    assert user.conversation.state.alarm.cause and user.scanner.cursor.column is None


@pytest.mark.parametrize("debounce_s", DEBOUNCE_CHOICES_S)
def test_a_bounce_on_release_is_no_press_however_long_the_switch_was_held(debounce_s):
    user = User()
    user.scanner.debounce_s = debounce_s
    user.mouth_unsure_word()
    for user.now, is_down in ((0.0, True), (0.4, False), (0.4 + 0.9 * debounce_s, True), (0.42 + debounce_s, False)):
        (user.scanner.press_switch if is_down else user.scanner.release_switch)()
    assert not user.spoken and user.wait_steps(0.9 * debounce_s / user.scanner.step_interval_s).column == 0
    user.click_switch()
    assert user.spoken == ["water"]


@pytest.mark.parametrize("step_interval_s", [STEP_INTERVALS_S[0], STEP_INTERVALS_S[-1]])
def test_a_message_is_spelled_and_mixed_with_words(step_interval_s):
    user = User()
    user.scanner.step_interval_s = step_interval_s
    for caption in ("Spell", "z", "o", "e", "Spell", "Words", "water", "Say"):
        user.select_key(caption)
    assert user.spoken == ["zoe water"]


@pytest.mark.parametrize("count", [0, 1, 24, 25, 109, 500])
@pytest.mark.parametrize("spelling", [False, True])
def test_every_word_is_two_pages_away_at_most(count, spelling):
    words = [f"w{number * 7919 % 1000}" for number in range(count)]
    user = User(words)
    if spelling:
        user.conversation.dispatch(CommandPressed("spell"))

    def list_reachable_words(depth):
        rows = user.keypad.page
        assert len(rows) <= ROW_COUNT and all(len(row) <= COLUMN_COUNT + spelling for row in rows)
        for key in (key for row in rows for key in row):
            if key.kind == WORD:
                yield key.value
            elif key.kind == PAGE and key.words and depth:
                user.keypad.press_key(key)
                yield from list_reachable_words(depth - 1)

    assert set(list_reachable_words(2 + spelling)) == set(words)


def test_a_word_that_was_removed_leaves_the_scan():
    user = User()
    user.wait_steps()
    user.click_switch()
    user.conversation.dispatch(ProfileUpdated(replace(user.conversation.state.profile, words=(Word("no"),))))
    user.scanner.update_cursor()
    user.click_switch()
    assert not user.spoken and user.scanner.cursor.row == user.keypad.commands
