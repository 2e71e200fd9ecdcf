"""What was said and which alarms sounded, in order."""

from collections import deque
from typing import NamedTuple

from lipspike.conversation.draft import Draft
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.wording import NUMBER_SEPARATORS, Meaning, join_outputs, parse_digit

MAX_ITEM_COUNT = 100
_MAX_DIGIT_GAP_S = 15.0


class Output(NamedTuple):
    """One utterance or alarm."""

    entry: TranscriptEntry
    meaning: Meaning
    time: float  # on the conversation's clock
    wall_time: float
    is_alarm: bool = False
    is_whole: bool = False  # a message or a repetition, which joins no number
    draft: Draft | None = None  # the message before it was said

    @property
    def retracted(self) -> bool:
        """By `undo`, or by a correction to something else."""
        return self.entry.retracted or (not self.is_alarm and self.entry.text != self.meaning.text)

    @property
    def continues_number(self) -> bool:
        text = self.meaning.text
        return not (self.is_alarm or self.is_whole) and (bool(parse_digit(text)) or text in NUMBER_SEPARATORS)


class HistoryItem(NamedTuple):
    """One line on screen: an output, or the consecutive digits of a number."""

    outputs: tuple[str, ...]
    last: Output

    @property
    def text(self) -> str:
        return join_outputs(self.outputs).text


class History:
    def __init__(self) -> None:
        self.outputs: deque[Output] = deque(maxlen=MAX_ITEM_COUNT)

    def get_last_standing(self) -> Output | None:
        return next((output for output in reversed(self.outputs) if not output.retracted), None)

    def list_items(self) -> list[HistoryItem]:
        """Oldest first. A retracted digit has an item of its own, and does not split its number."""
        items: list[HistoryItem] = []
        number: HistoryItem | None = None
        for output in self.outputs:
            item = HistoryItem(output.meaning.outputs, output)
            if not output.continues_number:
                number = None
            elif not output.retracted:
                if number and output.time - number.last.time < _MAX_DIGIT_GAP_S:
                    items.remove(number)
                    item = item._replace(outputs=number.outputs + item.outputs)
                number = item
            items.append(item)
        return items
