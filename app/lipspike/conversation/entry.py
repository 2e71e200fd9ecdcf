"""One line of the transcript."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from lipcore.common.i18n import _
from lipcore.data.clip import Clip
from lipcore.data.result import Result
from lipspike.conversation.corrections import Correction
from lipspike.conversation.wording import Meaning


class Channel(StrEnum):
    """The values are written to the saved transcript."""

    SPOKEN = "spoken"
    TYPED = "typed"
    PRESSED = "pressed"
    SPEECH_FAILED = "the voice failed on"


class Delivery(NamedTuple):
    channel: Channel
    text: str


@dataclass(eq=False)
class TranscriptEntry:
    result: Result  # its `word` is None if rejected; it has no candidates unless it was read from the lips
    clip: Clip | None
    created_at: float  # on the conversation's clock
    wall_time: float  # Unix seconds
    correction: Correction | None = None
    deliveries: list[Delivery] = field(default_factory=list)  # a correction cannot take these back
    notes: list[str] = field(default_factory=list)  # on the alarm that it raised, for the saved transcript
    learned_take_ids: list[str] = field(default_factory=list)
    retracted: bool = False
    meanings: dict[str, Meaning] = field(default_factory=dict)  # as they were at the time, whatever is edited later

    @property
    def label(self) -> str | None:
        """The word or sentence, after any correction."""
        return self.correction.take.word if self.correction else self.result.word

    @property
    def meaning(self) -> Meaning | None:
        return self.meanings.get(self.label or "")

    @property
    def action(self) -> str:
        return self.meaning.word.action if self.meaning else ""

    @property
    def text(self) -> str:
        """What the user meant to say. Empty if that is unknown, or was a command."""
        return self.meaning.text if self.meaning else ""

    @property
    def caption(self) -> str:
        return self.label or (_("Not a word") if self.correction else _("Not sure"))

    def format_time(self) -> str:
        return f"{datetime.fromtimestamp(self.wall_time):%H:%M:%S}"

    def format_line(self) -> str:
        """For the list on screen."""
        mark = "  ✗" if self.retracted else "  ✓" if self.correction else ""
        return f"{self.format_time()}  {self.label or f'({self.caption.lower()})'}{mark}"

    def format_record(self) -> str:
        """For the saved transcript. It has no tab: a spreadsheet would run "=word" as a formula."""
        notes = [*(f'{channel} "{text}"' for channel, text in self.deliveries), *self.notes]
        if self.text not in ("", self.label, *(delivery.text for delivery in self.deliveries)):
            notes.insert(0, f'meaning "{self.text}"')
        if self.result.word != self.label:
            notes.insert(0, f'corrected from "{self.result.word}"' if self.result.word else "chosen when unsure")
        if self.retracted:
            notes.append("taken back")
        label = self.label or ("(not a word)" if self.correction else "(unsure)")
        details = f"  ({'; '.join(notes)})" if notes else ""
        return f"{datetime.fromtimestamp(self.wall_time):%Y-%m-%d %H:%M:%S}  {label}{details}"
