"""Row-column scanning: a cursor steps through the rows, one press enters a row, and a second chooses a key."""

import math
from typing import NamedTuple

from lipspike.conversation.events import SwitchPressed
from lipspike.conversation.keypad import PAGE, Keypad, KeyRow
from lipspike.conversation.machine import Conversation
from lipspike.conversation.suggestions import SuggestionList

STEP_INTERVALS_S, DEFAULT_STEP_INTERVAL_S = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0), 1.5
DEBOUNCE_CHOICES_S, DEBOUNCE_S = (0.05, 0.15, 0.3, 0.5, 1.0, 2.0), 0.15
MAX_ROUND_COUNT = 2  # of a row, before it counts as entered by mistake


class ScanCursor(NamedTuple):
    row: KeyRow
    column: int | None  # None while whole rows are scanned


class Scanner:
    """Only `update_cursor` moves the cursor on, so a press chooses what the screen shows."""

    def __init__(self, conversation: Conversation, keypad: Keypad) -> None:
        self._conversation, self._state, self._keypad = conversation, conversation.state, keypad
        self.step_interval_s = DEFAULT_STEP_INTERVAL_S
        self.debounce_s = DEBOUNCE_S  # a press this soon after a release is the contact's, or a tremor's
        self._suggestions: SuggestionList | None = None
        self._switch_changed_at = self._step_started_at = -math.inf
        self.restart()

    @property
    def cursor(self) -> ScanCursor:
        return ScanCursor(self._row, None if self._step_count is None else self._step_count % len(self._row))

    def restart(self) -> None:
        self._move_cursor(self._list_rows()[0])

    def update_cursor(self) -> None:
        """To be called after every change to the conversation, and several times a second."""
        now, rows, suggestions = self._state.now, self._list_rows(), self._state.suggestions
        is_new, self._suggestions = suggestions is not None and suggestions is not self._suggestions, suggestions
        if is_new or self._row not in rows:
            self.restart()
        elif now >= (due := self._step_started_at + self.step_interval_s):
            if self._step_count is None:
                self._move_cursor(rows[(rows.index(self._row) + 1) % len(rows)])
            else:
                step_count = self._step_count + 1
                self._move_cursor(self._row, step_count if step_count < MAX_ROUND_COUNT * len(self._row) else None)
            if now - due < self.step_interval_s / 4:  # keeps the rate, but a stall must not shorten the next step
                self._step_started_at = due

    def press_switch(self) -> None:
        previous, self._switch_changed_at = self._switch_changed_at, self._state.clock.advance()
        if self._switch_changed_at - previous < self.debounce_s or self._state.alarm.cause:
            return
        row, column = self.cursor
        if column is None and len(row) > 1:
            self._move_cursor(row, 0)
        else:
            key = row[column or 0]
            self._keypad.press_key(key)
            self._move_cursor(self._keypad.page[0] if key.kind == PAGE else self._list_rows()[0])
        self._conversation.dispatch(SwitchPressed())

    def release_switch(self) -> None:
        """The cursor waits out a long debounce time, or the first key of a row could not be chosen."""
        self._switch_changed_at = self._state.clock.advance()
        self._step_started_at = self._switch_changed_at + max(self.debounce_s - DEBOUNCE_S, 0.0)

    def _list_rows(self) -> list[KeyRow]:
        return [row for row in (self._keypad.suggestions, self._keypad.commands, *self._keypad.page) if row]

    def _move_cursor(self, row: KeyRow, step_count: int | None = None) -> None:
        self._row, self._step_count, self._step_started_at = row, step_count, self._state.now
