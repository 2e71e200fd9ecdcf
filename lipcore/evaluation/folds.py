"""Cross-validation folds. A fold's test set is disjoint from its enrollment and calibration sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lipcore.common.errors import InputError
from lipcore.evaluation.corpus import Corpus, Session, Utterance
from lipcore.profile.model import CALIBRATION, ENROLLMENT, QUICK_CALIBRATION_WORD_COUNT, SAMPLE, Profile, Take

_SESSION_PAIR_REQUIREMENT = "two sessions of one speaker that share words"


class Fold(NamedTuple):
    condition: str
    group: str  # the speaker and session under test
    enrolled: list[Utterance]
    tested: list[Utterance]
    calibrated: tuple[Utterance, ...] = ()  # labelled calibration takes
    sampled: tuple[Utterance, ...] = ()  # unlabelled calibration takes

    def build_profile(self) -> Profile:
        """Return a profile of the enrollment and calibration takes. Calibration uses the augmented test clips."""
        profile = Profile().with_takes([Take(word, clip, ENROLLMENT) for _, word, clip, _ in self.enrolled if clip])
        profile = profile.with_takes(
            [Take(word, clip, CALIBRATION) for _, word, _, clip in self.calibrated if clip and word in profile.enrolled]
        )
        return profile.with_takes([Take(None, clip, SAMPLE) for *_, clip in self.sampled if clip])


def _get_take_offsets(session: Session) -> range:
    return range(max(map(len, session.values())))


def _split_takes(session: Session, offset: int, take_count: int) -> tuple[list[Utterance], list[Utterance]]:
    """Return `take_count` takes of each word, starting at index `offset` and wrapping around, and the remainder."""
    selected: list[Utterance] = []
    remaining: list[Utterance] = []
    for takes in session.values():
        for index, utterance in enumerate(takes):
            (selected if (index - offset) % len(takes) < take_count else remaining).append(utterance)
    return selected, remaining


def _format_group_name(session_key: tuple[str, str]) -> str:
    return " ".join(session_key).strip() or "all"


def _require_usable_folds(folds: Iterable[Fold], requirement: str) -> list[Fold]:
    """Return the folds that have a test utterance and an enrollment clip. Raise InputError if none has."""
    usable_folds = [fold for fold in folds if fold.tested and any(utterance.clip for utterance in fold.enrolled)]
    if not usable_folds:
        raise InputError(f"this protocol needs {requirement}, with a mouth in view")
    return usable_folds


def build_one_pass_folds(corpus: Corpus, take_count: int) -> list[Fold]:
    """For each session and take offset, enroll `take_count` takes of each word and test the session's other takes."""
    folds = (
        Fold("same session", _format_group_name(session_key), *_split_takes(session, offset, take_count))
        for session_key, session in corpus.sessions.items()
        for offset in _get_take_offsets(session)
    )
    return _require_usable_folds(folds, f"more than {take_count} take{'s' * (take_count > 1)} of a word in one session")


def build_whole_file_folds(folds: Iterable[Fold]) -> list[Fold]:
    """Drop the test utterances that share a file with a training take, since live trials decode whole files."""
    filtered_folds = []
    for fold in folds:
        training_paths = {utterance.row.path for utterance in (*fold.enrolled, *fold.calibrated, *fold.sampled)}
        test_set = [utterance for utterance in fold.tested if utterance.row.path not in training_paths]
        filtered_folds.append(fold._replace(tested=test_set))
    return _require_usable_folds(filtered_folds, "takes of the same words in different files")


def _restrict_enrollment(fold: Fold, vocabulary: set[str]) -> Fold:
    return fold._replace(enrolled=[utterance for utterance in fold.enrolled if utterance.word in vocabulary])


def _list_enrolled_words(fold: Fold) -> list[str]:
    return sorted({utterance.word for utterance in fold.enrolled})


def limit_enrolled_words(folds: Iterable[Fold], word_count: int) -> list[Fold]:
    """Restrict each fold's enrollment to `word_count` random words. The test sets are unchanged."""
    rng = np.random.default_rng(word_count)
    return [_restrict_enrollment(fold, set(rng.permutation(_list_enrolled_words(fold))[:word_count])) for fold in folds]


def _iterate_session_pairs(corpus: Corpus) -> Iterator[tuple[str, Session, Session]]:
    """Yield (group name, enrollment session, test session) for each ordered pair of one speaker's sessions.

    The test session is restricted to the words of the enrollment session.
    """
    for enrollment_key, enrollment_session in corpus.sessions.items():
        for test_key, test_session in corpus.sessions.items():
            shared_words = {word: takes for word, takes in test_session.items() if word in enrollment_session}
            if enrollment_key[0] == test_key[0] and enrollment_key != test_key and shared_words:
                yield _format_group_name(test_key), enrollment_session, shared_words


def build_calibration_folds(corpus: Corpus, take_count: int) -> list[Fold]:
    """Enroll in one session and test in another, with no, quick and full calibration. The three share a test set."""
    folds = []
    for group, enrollment_session, test_session in _iterate_session_pairs(corpus):
        for offset in _get_take_offsets(enrollment_session):
            enrollment_set = _split_takes(enrollment_session, offset, take_count)[0]
            calibration_set, test_set = _split_takes(test_session, offset, 1)
            sample_offset = offset * QUICK_CALIBRATION_WORD_COUNT % len(calibration_set)
            samples = (calibration_set * 2)[sample_offset:][:QUICK_CALIBRATION_WORD_COUNT]
            folds += [
                Fold("no calibration", group, enrollment_set, test_set or calibration_set),
                Fold("quick calibration", group, enrollment_set, test_set, sampled=tuple(samples)),
                Fold("calibrated", group, enrollment_set, test_set, tuple(calibration_set)),
            ]
    return _require_usable_folds(folds, _SESSION_PAIR_REQUIREMENT)


def build_cross_session_folds(corpus: Corpus, take_count: int) -> list[Fold]:
    """Enroll in one session and test every take of another, uncalibrated, in an order rotated by the take offset.

    If no speaker has two sessions, return the one-pass folds.
    """
    folds = []
    for group, enrollment_session, test_session in _iterate_session_pairs(corpus):
        for offset in _get_take_offsets(enrollment_session):
            enrollment_set = _split_takes(enrollment_session, offset, take_count)[0]
            test_set = [
                takes[(offset + index) % len(takes)] for takes in test_session.values() for index in range(len(takes))
            ]
            folds.append(Fold("another session", group, enrollment_set, test_set))
    if not folds:
        return build_one_pass_folds(corpus, take_count)
    return _require_usable_folds(folds, _SESSION_PAIR_REQUIREMENT)


def build_speaker_independent_folds(corpus: Corpus, take_count: int) -> list[Fold]:
    """Leave one speaker out, and enroll every take of the others. `take_count` is ignored."""
    utterances_by_speaker = defaultdict(list)
    for utterance in corpus.utterances:
        utterances_by_speaker[utterance.row.speaker].append(utterance)
    folds = []
    for speaker, held_out_utterances in utterances_by_speaker.items():
        speaker_words = {utterance.word for utterance in held_out_utterances}
        enrollment_set = [
            utterance
            for utterance in corpus.utterances
            if utterance.row.speaker != speaker and utterance.word in speaker_words
        ]
        vocabulary = {utterance.word for utterance in enrollment_set}
        test_set = [utterance for utterance in held_out_utterances if utterance.word in vocabulary]
        folds.append(Fold("speaker left out", speaker, enrollment_set, test_set))
    return _require_usable_folds(folds, "two speakers who say the same words")


def build_rejection_folds(corpus: Corpus, take_count: int) -> list[Fold]:
    """Enroll half the words and test all, across sessions with full calibration if the corpus has a session pair."""
    if any(_iterate_session_pairs(corpus)):
        closed_set_folds = [fold for fold in build_calibration_folds(corpus, take_count) if fold.calibrated]
    else:
        closed_set_folds = build_one_pass_folds(corpus, take_count)
    folds = []
    for fold_index, fold in enumerate(closed_set_folds):
        words = _list_enrolled_words(fold)
        # Each pair of folds has its own shift and stride, and enrolls complementary halves.
        shift = fold_index // 2 * 3
        stride = 1 + fold_index // 2 % max(len(words) // 2, 1)
        vocabulary = {
            word for index, word in enumerate(words) if ((index + shift) % len(words) // stride + fold_index) % 2
        }
        folds.append(_restrict_enrollment(fold, vocabulary))
    return _require_usable_folds(folds, "two words or more")
