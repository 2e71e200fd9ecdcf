"""A correction of a recognition result, as an undoable profile edit."""

from collections.abc import Sequence

from lipcore.data.clip import Clip
from lipcore.enrollment.sentences import split_sentence_takes
from lipcore.profile.model import CORRECTION, NOT_A_WORD, Profile, Take, Word


class Correction:
    def __init__(
        self, clip: Clip, word: str | None, replaces: "Correction | None" = None, unlearned_ids: Sequence[str] = ()
    ) -> None:
        """Label `clip` as `word`, or as a negative example if `word` is None.

        `replaces` is an earlier correction of the same utterance. `unlearned_ids` identifies the adaptation takes
        created from the incorrect result; `apply` deletes them and `undo` does not restore them.
        """
        self.take = Take(word, clip, NOT_A_WORD if word is None else CORRECTION)
        self.previous_correction, self._unlearned_ids = replaces, tuple(unlearned_ids)
        self._displaced_takes: list[Take] = []
        self._new_words: list[str] = []
        self.stored_ids = [self.take.id]  # a sentence is stored as one take per word

    def apply_to_profile(self, profile: Profile) -> Profile:
        """Return `profile` with the corrected takes, and record the changes for `undo`."""
        profile = profile.without_takes(self._unlearned_ids)
        takes = split_sentence_takes(profile, [self.take])
        self.stored_ids = [take.id for take in takes]
        self._new_words = [take.word for take in takes if take.word and not profile.find_word(take.word)]
        profile = profile.with_words(map(Word, self._new_words))
        corrected_profile = profile.without_takes(
            self.previous_correction.stored_ids if self.previous_correction else []
        ).with_takes(takes)
        remaining_ids = {take.id for take in corrected_profile.takes}
        self._displaced_takes = [take for take in profile.takes if take.id not in remaining_ids]
        return corrected_profile

    def revert_in_profile(self, profile: Profile) -> Profile:
        """Return `profile` with the takes and words added by `apply` removed, and the displaced takes restored."""
        profile = profile.without_takes(self.stored_ids, restored=self._displaced_takes)
        for word in self._new_words:
            profile = profile.without_word(word) if word in profile.missing_words else profile
        return profile
