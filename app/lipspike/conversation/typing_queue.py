"""Decides what is typed, and when. Typed into LipSpike's own window, a word would press its shortcuts."""

from typing import NamedTuple

from lipspike.conversation.clock import Clock
from lipspike.conversation.corrections import Correction
from lipspike.conversation.entry import Channel, Delivery, TranscriptEntry

TYPING_TIMEOUT_S = 30.0  # any later, and the user no longer expects the text
FOCUS_DELAY_S = 1.0  # for Alt+Tab to be released, or a click to position the cursor


class _QueuedEntry(NamedTuple):
    entry: TranscriptEntry
    correction: Correction | None
    queued_at: float


class TypingQueue:
    """What is chosen by hand is chosen in LipSpike's window, so its text waits until another program has the focus.

    The deliveries that it returns are already recorded in their entries, and must be sent at once.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._queue: list[_QueuedEntry] = []
        self._focused_at = clock.now  # when LipSpike last had the focus

    @property
    def pending_texts(self) -> list[str]:
        return [entry.text for entry in self._list_valid_entries()]

    def add_entry(self, entry: TranscriptEntry, is_other_application_focused: bool, by_hand: bool) -> list[Delivery]:
        keys = entry.meaning.word.keys if entry.meaning else ""
        if by_hand:
            typed = [text for channel, text in entry.deliveries if channel is Channel.TYPED]
            # Keys never wait: in whichever program comes next, they could do anything.
            if not keys and typed[-1:] != [entry.text]:
                self._focused_at = self._clock.now
                self._queue.append(_QueuedEntry(entry, entry.correction, self._clock.now))
            return []
        if not is_other_application_focused:
            return []
        delivery = Delivery(Channel.PRESSED, keys) if keys else Delivery(Channel.TYPED, entry.text)
        return [*self._flush_queue(), _record_delivery(entry, delivery)]

    def pop_due(self, is_other_application_focused: bool) -> list[Delivery]:
        if not is_other_application_focused:
            self._focused_at = self._clock.now
        return self._flush_queue() if self._clock.now - self._focused_at >= FOCUS_DELAY_S else []

    def clear(self) -> None:
        self._queue = []

    def _list_valid_entries(self) -> list[TranscriptEntry]:
        return [
            entry
            for entry, correction, queued_at in self._queue
            if entry.correction is correction and not entry.retracted and self._clock.now - queued_at < TYPING_TIMEOUT_S
        ]

    def _flush_queue(self) -> list[Delivery]:
        entries = self._list_valid_entries()
        self.clear()
        return [_record_delivery(entry, Delivery(Channel.TYPED, entry.text)) for entry in entries]


def _record_delivery(entry: TranscriptEntry, delivery: Delivery) -> Delivery:
    entry.deliveries.append(delivery)
    return delivery
