"""The results so far: which is selected, which is current, and how they were corrected."""

import math
from collections import deque
from collections.abc import Callable, Mapping

from lipcore.common.limits import MAX_OUTPUT_CHARACTERS
from lipcore.common.text import clean_text
from lipcore.data.clip import Clip
from lipcore.data.result import Result
from lipcore.data.span import Span
from lipcore.profile.model import Profile, Take
from lipspike.conversation.clock import Clock
from lipspike.conversation.corrections import Correction
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.wording import Meaning, get_meaning

MAX_CORRECTABLE_COUNT = 50  # older entries release their clips
CURRENT_TIMEOUT_S = 10.0  # after this, a "yes" could pass for the answer to the next question
SELECTION_TIMEOUT_S = 60.0
SELECTION_AFTER_CORRECTION_S = 5.0  # time to repair a wrong key press


class Transcript:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.entries: list[TranscriptEntry] = []
        self.stored_corrections: deque[tuple[TranscriptEntry, Correction]] = deque(maxlen=MAX_CORRECTABLE_COUNT)
        self.video_lost = False
        self._selection: TranscriptEntry | None = None
        self._selected_until = self._current_since = -math.inf

    def add_result(self, result: Result, clip: Clip | None, profile: Profile) -> TranscriptEntry:
        meanings = {result.word: get_meaning(result.word, profile)} if result.word else {}
        return self._append_entry(result, clip, meanings)

    def add_meaning(self, meaning: Meaning) -> TranscriptEntry:
        """An entry for what was not read from the lips: a message, a touched word or an alarm."""
        return self._append_entry(Result(0.0, 0.0, meaning.word.text, 1.0), None, {meaning.word.text: meaning})

    def _append_entry(self, result: Result, clip: Clip | None, meanings: dict[str, Meaning]) -> TranscriptEntry:
        entry = TranscriptEntry(result, clip, self._clock.now, self._clock.wall_time, meanings=meanings)
        self.entries.append(entry)
        self._mark_current()
        if len(self.entries) > MAX_CORRECTABLE_COUNT:
            old = self.entries[-MAX_CORRECTABLE_COUNT - 1]
            old.clip, old.result = None, old.result._replace(candidates=old.result.candidates[:3])
        return entry

    def assign_takes(self, entry: TranscriptEntry, owner: TranscriptEntry, takes: Mapping[Span, Take]) -> list[Take]:
        """Those of `entry`'s adaptation takes that may be stored. Retracting or correcting `owner` unlearns them.

        A first try counts only if it has an uncorrected entry.
        """
        sources = {old.result[:2]: old for old in self.entries[-MAX_CORRECTABLE_COUNT:] if not old.correction}
        sources |= {span: entry for span, take in takes.items() if take.fluent}
        accepted = [(sources[span], take) for span, take in takes.items() if span in sources]
        for source, take in accepted:
            for holder in {source, entry, owner}:  # if the second try was misread, so was the first
                holder.learned_take_ids.append(take.id)
        return [take for _source, take in accepted]

    def clear(self) -> None:
        self.entries = []
        self.follow_newest()

    def discard_clips(self) -> None:
        """So that no late correction can store one person's lips in another's profile."""
        for entry in self.entries:
            entry.clip = None
        self.stored_corrections.clear()

    def format_text(self) -> str:
        """A line for everything that was meant, spoken or typed, and for each alarm."""
        recorded = (entry for entry in self.entries if entry.label or entry.deliveries or entry.notes)
        return "".join(f"{entry.format_record()}\n" for entry in recorded)

    @property
    def newest(self) -> TranscriptEntry | None:
        return self.entries[-1] if self.entries else None

    @property
    def has_selection(self) -> bool:
        """Whether the selection stays on an entry that the user chose, and so does not follow the newest."""
        return self._clock.now < self._selected_until

    @property
    def selected(self) -> TranscriptEntry | None:
        return self._selection if self.has_selection else self.newest

    def select_entry(self, index: int) -> None:
        self._selection, self._selected_until = self.entries[index], self._clock.now + SELECTION_TIMEOUT_S

    def follow_newest(self) -> None:
        self._selection, self._selected_until = None, -math.inf

    def get_distances(self, partial_distances: dict[str, float] | None) -> dict[str, float]:
        """Of the utterance in progress if there is one; at rest, of the selected result."""
        if partial_distances and not self.has_selection:
            return partial_distances
        return dict(entry.result.candidates) if (entry := self.selected) else {}

    @property
    def current(self) -> TranscriptEntry | None:
        """The newest entry, for as long as it can pass for what the user is saying now."""
        return self.newest if self._clock.now - self._current_since < CURRENT_TIMEOUT_S else None

    def set_video_lost(self, video_lost: bool) -> None:
        """Without a picture the user may have said anything since, so no entry stays current."""
        self.video_lost = video_lost
        if video_lost:
            self._current_since = -math.inf

    def correct_entry(self, entry: TranscriptEntry, word: str | None, profile: Profile) -> Correction | None:
        """Returns the edit to store, if there is one. `word` is None if the movement was no word."""
        if entry.clip is None or (entry.correction and entry.label == word and not entry.retracted):
            return None
        if entry is self.newest and word not in (None, entry.label):  # it is said now, for the first time
            self._mark_current()
        known = profile.find_word(word) if word else None
        word = known.text if known else word and clean_text(word, MAX_OUTPUT_CHARACTERS)
        confirmed = word is not None and word == entry.result.word
        entry.correction = Correction(entry.clip, word, entry.correction, [] if confirmed else entry.learned_take_ids)
        if word:
            entry.meanings[word] = get_meaning(word, profile)
        if self.has_selection:
            self._selected_until = self._clock.now + SELECTION_AFTER_CORRECTION_S
        return entry.correction

    def retract_entry(self, entry: TranscriptEntry) -> Callable[[Profile], Profile] | None:
        """The user did not mean it. Returns the edit that removes its takes, if it has any."""
        entry.retracted = True
        kept = (pair for pair in self.stored_corrections if pair[0] is not entry)
        self.stored_corrections = deque(kept, MAX_CORRECTABLE_COUNT)
        correction, take_ids = entry.correction, list(entry.learned_take_ids)
        if not (correction or take_ids):
            return None

        def remove_takes(profile: Profile) -> Profile:
            replaced_ids = (
                correction.previous_correction.stored_ids if correction and correction.previous_correction else []
            )
            return (correction.revert_in_profile(profile) if correction else profile).without_takes(
                [*take_ids, *replaced_ids]
            )

        return remove_takes

    def discard_correction(self, entry: TranscriptEntry, correction: Correction) -> None:
        if entry.correction is correction:
            entry.correction = correction.previous_correction
            if entry is self.newest:
                self._current_since = -math.inf

    def _mark_current(self) -> None:
        if not self.video_lost:
            self._current_since = self._clock.now
