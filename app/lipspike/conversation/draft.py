"""What is being composed and has not been said: the message line, and the letters of a spelled word."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from lipcore.common.limits import MAX_OUTPUT_CHARACTERS
from lipcore.spelling.letters import LetterDistribution
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.wording import Phrase, join_outputs

MAX_LETTER_COUNT = 40
_MAX_STRAY_LETTER_COUNT = 2
IDLE_TIMEOUT_S = 45.0  # after the last change
HOLD_TIMEOUT_S = 120.0  # after the last letter, digit or command; further words do not extend it


class Piece(NamedTuple):
    outputs: tuple[str, ...]
    entry: TranscriptEntry | None  # None for a spelled word and for typed text
    added_at: float
    is_typed: bool = False


class SpelledLetter(NamedTuple):
    letter: LetterDistribution
    entry: TranscriptEntry | None
    added_at: float


@dataclass(frozen=True)
class Draft:
    pieces: tuple[Piece, ...] = ()
    letters: tuple[SpelledLetter, ...] = ()
    spelling_since: float | None = None  # None unless spelling
    holds_speech: bool = False  # it has a recognized word that would otherwise have been spoken at once
    idle_deadline: float = math.inf
    hold_deadline: float = math.inf

    @property
    def is_spelling(self) -> bool:
        return self.spelling_since is not None

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(output for piece in self.pieces for output in piece.outputs)

    @property
    def phrase(self) -> Phrase:
        return join_outputs(self.outputs)

    @property
    def sound(self) -> bytes:
        """Of the one word that the message consists of, if it does."""
        entry = self.pieces[0].entry if len(self.pieces) == 1 else None
        return entry.meaning.word.sound if entry and entry.meaning else b""

    @property
    def literal_word(self) -> str:
        """Each letter as it was read, with no lexicon."""
        return "".join(spelled.letter.best_letter for spelled in self.letters)

    @property
    def deadline(self) -> float:
        """When spelling ends and held speech is released."""
        return min(self.idle_deadline, self.hold_deadline) if self.is_spelling or self.holds_speech else math.inf

    @property
    def _items(self) -> list[Piece | SpelledLetter]:
        return [*self.pieces, *self.letters]

    @property
    def edited_at(self) -> float:
        """The time of the change that `without_last_edit` reverts."""
        times = [item.added_at for item in self._items]
        return max([*times, -math.inf if self.spelling_since is None else self.spelling_since])

    def contains_entry(self, entry: TranscriptEntry) -> bool:
        return any(item.entry is entry for item in self._items)

    def has_only_stray_letters(self, noise_threshold: float) -> bool:
        """Whether all its letters could be the lips settling between words."""
        confidences = [spelled.entry.result.confidence if spelled.entry else 1.0 for spelled in self.letters]
        return len(confidences) <= _MAX_STRAY_LETTER_COUNT and max(confidences, default=0.0) < noise_threshold

    def with_activity(self, now: float, extends_hold: bool = True) -> "Draft":
        restarts_hold = extends_hold or self.deadline == math.inf
        hold_deadline = now + HOLD_TIMEOUT_S if restarts_hold else self.hold_deadline
        return replace(self, idle_deadline=now + IDLE_TIMEOUT_S, hold_deadline=hold_deadline)

    def with_spelling(self, now: float) -> "Draft":
        return self if self.is_spelling else replace(self.with_activity(now), spelling_since=now)

    def with_letter(self, letter: SpelledLetter) -> "Draft":
        return replace(self, letters=(*self.letters, letter)[:MAX_LETTER_COUNT])

    def with_piece(self, piece: Piece, is_held: bool = False) -> "Draft":
        return replace(self, pieces=(*self.pieces, piece), holds_speech=self.holds_speech or is_held)

    def with_typed_text(self, text: str, now: float) -> "Draft":
        """Whoever edits the message by hand also decides when it is said."""
        if text == self.phrase.text:
            return self
        pieces = (Piece((text[:MAX_OUTPUT_CHARACTERS],), None, now, is_typed=True),) if text else ()
        return replace(self.with_activity(now), pieces=pieces, holds_speech=False)

    def with_entry_revised(self, entry: TranscriptEntry, letter: LetterDistribution | None) -> "Draft":
        """After a correction, `entry`'s piece or letter stands for what it now means, or is removed."""
        outputs = entry.meaning.outputs if entry.meaning else ()
        pieces = (piece._replace(outputs=outputs) if piece.entry is entry else piece for piece in self.pieces)
        letters = (letter and old._replace(letter=letter) if old.entry is entry else old for old in self.letters)
        return replace(self, letters=tuple(filter(None, letters)))._with_pieces([p for p in pieces if p.outputs])

    def without_last_edit(self) -> tuple["Draft", TranscriptEntry | None]:
        """Removes the last letter or word, or ends spelling. Also returns the entry that it came from."""
        if self.letters:
            return replace(self, letters=self.letters[:-1]), self.letters[-1].entry
        if not self.pieces or self.pieces[-1].added_at < self.edited_at:
            return replace(self, spelling_since=None), None
        *pieces, last = self.pieces
        if last.is_typed and (remainder := last.outputs[0].rstrip().rpartition(" ")[0]):
            pieces.append(last._replace(outputs=(remainder,)))
        return self._with_pieces(pieces), last.entry

    def restore(self, now: float) -> "Draft":
        """For a message that was said and then undone, which no timeout may say again."""
        return Draft(
            tuple(piece._replace(added_at=now) for piece in self.pieces),
            tuple(letter._replace(added_at=now) for letter in self.letters),
            now if self.is_spelling else None,
        ).with_activity(now)

    def _with_pieces(self, pieces: list[Piece]) -> "Draft":
        holds_speech = self.holds_speech and any(piece.entry for piece in pieces)
        return replace(self, pieces=tuple(pieces), holds_speech=holds_speech)
