"""The `sentences` protocol: word error rate on continuous speech, or on spliced isolated words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from lipcore.common.errors import InputError
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.clip import Clip
from lipcore.data.mouth import Observation
from lipcore.data.result import Result
from lipcore.engines.base import Engine
from lipcore.enrollment.sentences import add_takes
from lipcore.evaluation import folds, metrics, trials
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.evaluation.splicing import get_mouths, splice_segments
from lipcore.evaluation.trial_table import TrialRecord
from lipcore.evaluation.trials import TrialRun
from lipcore.formats.manifest import ManifestRow, read_manifest
from lipcore.profile.model import Profile, Take
from lipcore.profile.sentences import with_patterns
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.recordings import flag_fluent_rows
from lipcore.recognition.results import FinalResult

METRIC_NAMES = {  # JSON key -> label, in display order
    "said": "said",
    "wrong": "wrong",
    "said_in_part": "said in part",
    "false_per_minute": "false words a minute",
    "top5": "among five offers",
    "word_errors": "word errors",
}
# (number of enrolled sentences, whether their word times are given)
_DEFAULT_ENROLLMENT_CONDITIONS = ((25, True), (25, False), (100, True), (100, False), (600, True))
_DEFAULT_TEST_FRACTION = 0.25
_SPLICED_SENTENCE_LENGTH = 4  # words
_MAX_SPLICED_SENTENCES_PER_FOLD = 25
_LEADING_PAUSE_S = 0.7
_TRAILING_PAUSE_S = 1.5  # exceeds the endpoint timeout, so that the delay is not cut short by the final flush


class Sentence(NamedTuple):
    words: tuple[str, ...]
    observations: list[Observation]


class SentenceCondition(NamedTuple):
    """A profile and its test set."""

    condition: str
    profile: Profile
    tested: list[Sentence]


class SentenceOutcome(NamedTuple):
    """The recognizer's output for one test sentence."""

    reference: tuple[str, ...]
    results: list[tuple[FinalResult, float]]  # each with its emission time in seconds


def select_test_files(manifest: Path, rows: Sequence[ManifestRow], test_manifest: Path | None) -> tuple[Path, ...]:
    """Return the files of `rows` that `test_manifest` lists.

    The default is the manifest.csv in the directory of `manifest`, provided that it lists at most half the files;
    otherwise the result is empty. For GRID, that manifest lists the sentences held out from the lip network's training.
    """
    default_manifest, paths = manifest.with_name("manifest.csv"), {row.path.resolve() for row in rows}
    if not (test_manifest or default_manifest.is_file()):
        return ()
    test_paths = paths & {row.path.resolve() for row in read_manifest(test_manifest or default_manifest)}
    if test_manifest and not test_paths:
        raise InputError(f"tested: {test_manifest} lists none of the files of {manifest}")
    return tuple(sorted(test_paths)) if test_manifest or 2 * len(test_paths) <= len(paths) else ()


def build_conditions(corpus: Corpus, takes: int = 1, tested: Sequence[Path] = ()) -> Iterator[SentenceCondition]:
    """Yield the conditions for continuous speech if most words are fluent, and otherwise for spliced words.

    For continuous speech, `takes` above 1 is the number of enrolled sentences, and `tested` lists the test files: by
    default the first quarter. For spliced words, `takes` is the number of enrolled takes of each word.
    """
    if np.mean(flag_fluent_rows([utterance.row for utterance in corpus.utterances])) > 0.5:
        return _build_continuous_conditions(corpus, takes, tested)
    if len(corpus.words) == len(corpus.utterances):
        raise InputError('the protocol "sentences" needs a row for each word, with its times, and words that recur')
    return _build_spliced_conditions(corpus, takes)


def _build_continuous_conditions(
    corpus: Corpus, sentence_count: int, test_paths: Sequence[Path]
) -> Iterator[SentenceCondition]:
    sentences = list_sentences(corpus)
    default_test_count = max(round(_DEFAULT_TEST_FRACTION * len(sentences)), 1)
    held_out_paths = {path.resolve() for path in test_paths or list(sentences)[:default_test_count]}
    test_set = [
        Sentence(_list_words(utterances), corpus.get_observations(path))
        for path, utterances in sentences.items()
        if path.resolve() in held_out_paths
    ]
    training_set = [utterances for path, utterances in sentences.items() if path.resolve() not in held_out_paths]
    if not (test_set and training_set):
        raise InputError(
            f'the protocol "sentences" needs some sentences to enrol and others to test, '
            f"not {len(training_set)} and {len(test_set)}"
        )
    base_profile = with_patterns(Profile(), build_slot_patterns(list(map(_list_words, sentences.values()))))
    for count, timed in _select_enrollment_conditions(sentence_count, len(training_set)):
        profile = build_profile(corpus, base_profile, training_set[:count], timed)
        yield SentenceCondition(f"{count} sentences, {'with word times' if timed else 'text only'}", profile, test_set)


def _select_enrollment_conditions(requested_count: int, available_count: int) -> list[tuple[int, bool]]:
    """Return (sentence count, whether word times are given) pairs. A `requested_count` of 1 selects the defaults."""
    if requested_count > 1:
        return [(min(requested_count, available_count), timed) for timed in (True, False)]
    defaults = [(count, timed) for count, timed in _DEFAULT_ENROLLMENT_CONDITIONS if count <= available_count]
    return defaults or [(available_count, True), (available_count, False)]


def list_sentences(corpus: Corpus) -> dict[Path, list[Utterance]]:
    """Return each file's utterances, sorted by start time."""
    return {
        path: sorted(utterances, key=lambda utterance: utterance.row.start or 0)
        for path, utterances in corpus.files.items()
    }


def build_profile(corpus: Corpus, profile: Profile, sentences: Sequence[Sequence[Utterance]], timed: bool) -> Profile:
    """Enroll `sentences` into `profile`, segmented by their labels if `timed`, and otherwise by forced alignment."""
    if timed:
        return profile.with_takes(
            [Take(word, clip, fluent=True) for sentence in sentences for _, word, clip, _ in sentence if clip]
        )
    takes = []
    for sentence in sentences:
        mouths = [mouth for _, mouth in corpus.get_observations(sentence[0].row.path) if mouth]
        if mouths and (clip := Clip.from_frames(mouths, mouths[0].time, mouths[-1].time)):
            takes.append(Take(" ".join(_list_words(sentence)), clip))
    return add_takes(profile, takes)


def _list_words(utterances: Sequence[Utterance]) -> tuple[str, ...]:
    return tuple(utterance.word for utterance in utterances)


def build_slot_patterns(sentences: Sequence[Sequence[str]]) -> list[str]:
    """Return one pattern for each sentence length. Each slot accepts every word that occurs at that position."""
    sentences_by_length = defaultdict(list)
    for words in sentences:
        sentences_by_length[len(words)].append(words)
    return [
        " ".join(f"({'|'.join(sorted(set(slot)))})" for slot in zip(*group, strict=True))
        for group in sentences_by_length.values()
    ]


def _build_spliced_conditions(corpus: Corpus, take_count: int) -> Iterator[SentenceCondition]:
    """For each same-session and cross-session fold, yield random word sequences under a word-loop grammar."""
    rng = np.random.default_rng(0)
    cross_session_folds = [
        fold for fold in folds.build_cross_session_folds(corpus, take_count) if fold.condition == "another session"
    ]
    for fold in folds.build_one_pass_folds(corpus, take_count) + cross_session_folds:
        profile, utterances_by_take = fold.build_profile(), defaultdict(list)
        for utterance in fold.tested:
            if utterance.word in profile.enrolled and utterance.test_clip:
                utterances_by_take[utterance.row.take].append(utterance)
        sequences: list[list[Utterance]] = []
        for utterances in utterances_by_take.values():
            shuffled = [utterances[index] for index in rng.permutation(len(utterances))]
            offsets = range(0, len(shuffled) - 1, _SPLICED_SENTENCE_LENGTH)  # no sequence of a single word
            sequences += (shuffled[offset : offset + _SPLICED_SENTENCE_LENGTH] for offset in offsets)
        indices = rng.permutation(len(sequences))[:_MAX_SPLICED_SENTENCES_PER_FOLD]
        test_set = [splice_sentences(corpus, sequences[index]) for index in indices]
        word_loop = f"({'|'.join(profile.enrolled)})+"
        yield SentenceCondition(f"pauses cut out, {fold.condition}", with_patterns(profile, [word_loop]), test_set)


def splice_sentences(corpus: Corpus, utterances: Sequence[Utterance]) -> Sentence:
    """Concatenate the frames of `utterances` without gaps, padded by repeating the first and the last frame."""
    segments = [get_mouths(corpus, utterance) for utterance in utterances]
    pauses_s = [_LEADING_PAUSE_S, *[0.0] * (len(utterances) - 1), _TRAILING_PAUSE_S]
    return Sentence(_list_words(utterances), splice_segments(segments, pauses_s))


def recognize_sentence(engine: Engine, sentence: Sentence, threshold: float) -> SentenceOutcome:
    recognizer = StreamingRecognizer(engine, threshold)
    return SentenceOutcome(sentence.words, trials.collect_results(recognizer, sentence.observations))


def _concatenate_top_candidates(results: Iterable[Result]) -> list[str]:
    """Return the words of each result's first candidate, whether or not it was accepted."""
    words: list[str] = []
    for result in results:
        words += [alignment.word for alignment in result.words] or [result.candidates[0].word]
    return words


def count_word_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Return the word-level Levenshtein distance: substitutions, deletions and insertions."""
    return Levenshtein.distance(reference, hypothesis)


def count_settled_words(outcomes: Sequence[SentenceOutcome]) -> tuple[int, int, int]:
    """Count the words of all sentence results, the settled words, and the settled words absent from the reference."""
    word_count = settled_count = error_count = 0
    for reference, timed_results in outcomes:
        for result in (final.result for final, _ in timed_results):
            matcher = SequenceMatcher(None, [alignment.word for alignment in result.words], reference, autojunk=False)
            blocks = matcher.get_matching_blocks()
            matched_count = sum(sum(result.settled[index : index + size]) for index, _, size in blocks)
            word_count += len(result.words)
            settled_count += sum(result.settled)
            error_count += sum(result.settled) - matched_count
    return word_count, settled_count, error_count


def _classify_accepted_words(reference: Sequence[str], accepted_words: Sequence[str]) -> str:
    """Return the JSON key for an exact match ("said"), for deletions only ("said_in_part"), or else "wrong"."""
    deletion_count = len(reference) - len(accepted_words)
    if count_word_errors(reference, accepted_words) > deletion_count:
        return "wrong"
    return "said_in_part" if deletion_count else "said"


def summarize_outcomes(outcomes: Sequence[SentenceOutcome]) -> dict[str, Any]:
    """Return the sentence metrics by JSON key. The word error rate includes rejected results."""
    error_count, sentence_counts, delays_s = 0, Counter[str](), list[float]()
    for reference, timed_results in outcomes:
        results = [final.result for final, _ in timed_results]
        error_count += count_word_errors(reference, _concatenate_top_candidates(results))
        if accepted_words := _concatenate_top_candidates(result for result in results if result.word):
            sentence_counts[_classify_accepted_words(reference, accepted_words)] += 1
        sentence_counts["top5"] += any(" ".join(reference) in dict(result.candidates[:5]) for result in results)
        delays_s += [time - final.result.end for final, time in timed_results if final.result.words]
    word_count, settled_count, settled_error_count = count_settled_words(outcomes)
    return {
        "trials": len(outcomes),
        "word_errors": error_count / sum(len(outcome.reference) for outcome in outcomes),
        **{key: sentence_counts[key] / len(outcomes) for key in ("said", "wrong", "said_in_part", "top5")},
        "settled": settled_count / word_count if word_count else None,
        "settled_wrong": settled_error_count / settled_count if settled_count else None,
        **metrics.summarize_delays(delays_s),
    }


def _build_sentence_record(condition: str, outcome: SentenceOutcome) -> TrialRecord:
    results = [final.result for final, _ in outcome.results]
    hypothesis = _concatenate_top_candidates(results)
    return {
        "condition": condition,
        "said": " ".join(outcome.reference),
        "answer": " ".join(result.word for result in results if result.word),
        "first": " ".join(hypothesis),
        "word_errors": count_word_errors(outcome.reference, hypothesis),
    }


def evaluate_sentences(
    corpus: Corpus,
    config: EvaluationConfig,
    progress: ProgressCallback = ignore_progress,
    records: list[TrialRecord] | None = None,
) -> dict[str, Any]:
    """Return `config` and the metrics of each condition as JSON. Append a row to `records` for each test sentence."""
    outcomes_by_condition = defaultdict[str, list[SentenceOutcome]](list)
    negative_runs = defaultdict[str, list[TrialRun]](list)
    conditions = list(build_conditions(corpus, config.takes, config.tested))
    for number, (name, profile, test_set) in enumerate(conditions, 1):
        engine = config.train_engine(profile)
        outcomes_by_condition[name] += [recognize_sentence(engine, sentence, config.threshold) for sentence in test_set]
        negative_runs[name] += [
            trials.run_live_trials(StreamingRecognizer(engine, config.threshold), corpus.get_observations(path), [])
            for path in config.others
        ]
        progress(number / len(conditions))
    summaries = [
        {
            "name": name,
            **summarize_outcomes(outcomes),
            "false_per_minute": metrics.summarize_runs(negative_runs[name]).get("false_per_minute"),
        }
        for name, outcomes in outcomes_by_condition.items()
        if outcomes
    ]
    if not summaries:
        raise InputError('the protocol "sentences" needs two words or more, with two takes of each')
    if records is not None:
        for name, outcomes in outcomes_by_condition.items():
            records += (_build_sentence_record(name, outcome) for outcome in outcomes)
    return config.to_json() | {"conditions": summaries}
