"""The spelling protocol: spells sampled text with a corpus's words as letters, from concatenated real clips."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lipcore.common.errors import InputError
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.mouth import Observation
from lipcore.evaluation import metrics, trials
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.evaluation.trial_table import TrialRecord
from lipcore.evaluation.trials import Trial
from lipcore.profile.model import Profile
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.spelling.frequencies import load_frequencies
from lipcore.spelling.letters import LetterModel, compute_letter_distribution
from lipcore.spelling.speller import Speller
from lipcore.spelling.word_list import normalize_spelling, strip_accents

METRIC_NAMES = {
    "words_first": "words right",
    "words_top3": "among the first three",
    "letters_right": "letters right",
    "letters_missed": "letters missed",
    "strays": "stray movements a letter",
}
LANGUAGE = "en"
TOTAL_WORD_COUNT = 1000  # over all folds
_MAX_WORDS_PER_FOLD = 100
_PAUSE_S = 0.4  # the last frame of each clip is repeated for this long, as the pause between letters


class SpellingTrial(NamedTuple):
    """One word of the text, spelled once."""

    group: str
    word: str
    profile: Profile  # its words have their letters as actions
    live_trials: list[Trial]  # in the order of their results
    segmented_trials: list[Trial]
    text_coverage: float  # the fraction of running text that this profile's letters can spell


class TextSampler:
    """Samples from wordfreq's full list, which is five times as long as the speller's."""

    def __init__(self) -> None:
        self._frequencies = load_frequencies(LANGUAGE)
        self._words_by_letter_set: dict[frozenset[str], list[str]] = defaultdict(list)
        letter_frequencies: dict[str, float] = defaultdict(float)
        for word, frequency in self._frequencies.items():
            self._words_by_letter_set[frozenset(letters := _get_base_letters(word))].append(word)
            for letter in letters:
                letter_frequencies[letter] += frequency
        self.most_frequent_letters = [letter for letter, _ in Counter(letter_frequencies).most_common(26)]
        self._total_frequency = sum(self._frequencies.values())

    def sample_words(self, letters: set[str], count: int, rng: np.random.Generator) -> tuple[list[str], float]:
        """Sample `count` words that use only `letters`, by frequency. Also return such words' fraction of all text."""
        words = [
            word for letter_set, group in self._words_by_letter_set.items() if letter_set <= letters for word in group
        ]
        if not words:
            return [], 0.0
        frequencies = np.array([self._frequencies[word] for word in words])
        indices = rng.choice(len(words), count, p=frequencies / frequencies.sum())
        return [words[index] for index in indices], float(frequencies.sum() / self._total_frequency)


def _get_base_letters(word: str) -> str:
    return strip_accents(normalize_spelling(word))


def build_trials(
    corpus: Corpus, config: EvaluationConfig, progress: ProgressCallback = ignore_progress
) -> Iterator[SpellingTrial]:
    """Yield a trial for each sampled word.

    The recognizer receives the word's frames as one continuous stream, without letter times or the letter count.
    """
    folds, sampler = config.build_folds(corpus), TextSampler()
    for fold_index, fold in enumerate(folds):
        rng, profile = np.random.default_rng(fold_index), fold.build_profile()
        letters_by_word = _assign_letters(profile.enrolled, sampler.most_frequent_letters, rng)
        letter_words = tuple(
            replace(entry, action=f"letter {letters_by_word[entry.text]}") if entry.text in letters_by_word else entry
            for entry in profile.words
        )
        engine = config.train_engine(profile := replace(profile, words=letter_words))
        test_utterances = [utterance for utterance in fold.tested if utterance.word in letters_by_word]
        segmented_trials = trials.run_segmented_trials(engine, test_utterances, config.threshold)
        segmented_by_row = dict(zip((utterance.row for utterance in test_utterances), segmented_trials, strict=True))
        utterances_by_letter = defaultdict(list)
        for utterance in test_utterances:
            utterances_by_letter[letters_by_word[utterance.word]].append(utterance)
        sampled_words, text_coverage = sampler.sample_words(
            set(utterances_by_letter), min(math.ceil(TOTAL_WORD_COUNT / len(folds)), _MAX_WORDS_PER_FOLD), rng
        )
        for word in sampled_words:
            utterances = [
                utterances_by_letter[letter][rng.integers(len(utterances_by_letter[letter]))]
                for letter in _get_base_letters(word)
            ]
            live_trials = trials.run_live_trials(
                StreamingRecognizer(engine, config.threshold), *_concatenate_utterances(corpus, utterances)
            ).trials
            live_trials.sort(key=lambda trial: trial.result.start if trial.result else 0.0)
            yield SpellingTrial(
                fold.group,
                word,
                profile,
                live_trials,
                [segmented_by_row[utterance.row] for utterance in utterances],
                text_coverage,
            )
        progress((fold_index + 1) / len(folds))


def _assign_letters(
    words: Sequence[str], most_frequent_letters: Sequence[str], rng: np.random.Generator
) -> dict[str, str]:
    """Map each word to a letter: itself if all are letters, or else a random one of the most frequent letters."""
    if all(len(word) == 1 and word.isalpha() for word in words):
        return {word: word.lower() for word in words}
    return dict(zip(rng.permutation(sorted(words)).tolist(), most_frequent_letters, strict=False))


def _concatenate_utterances(
    corpus: Corpus, utterances: Sequence[Utterance]
) -> tuple[list[Observation], list[Utterance]]:
    """Return one stream of observations with a pause after each utterance, and the utterances on its time axis."""
    observations: list[Observation] = []
    shifted_utterances, offset_s = [], 0.0
    for utterance in utterances:
        frames, shifted_utterance = trials.extract_excerpt(corpus, utterance, offset_s)
        shifted_utterances.append(shifted_utterance)
        if len(frames) > 1:
            (end_time, last_mouth), frame_period_s = frames[-1], (frames[-1][0] - frames[0][0]) / (len(frames) - 1)
            pause_times = (end_time + frame_period_s * np.arange(1, round(_PAUSE_S / frame_period_s) + 1)).tolist()
            observations += [*frames, *((time, last_mouth and last_mouth._replace(time=time)) for time in pause_times)]
            offset_s = observations[-1][0] + frame_period_s
    return observations, shifted_utterances


def list_suggestions(
    spelling_trial: SpellingTrial, letter_trials: Sequence[Trial], speller: Speller, model: LetterModel | None = None
) -> list[str]:
    """Return the speller's suggestions for the results of `letter_trials`."""
    letters = (
        compute_letter_distribution(trial.result, spelling_trial.profile, model)
        for trial in letter_trials
        if trial.result
    )
    return speller.suggest_words([letter for letter in letters if letter])


def compute_metrics(
    spelling_trials: Sequence[SpellingTrial], is_live: bool, model: LetterModel | None = None
) -> dict[str, Any]:
    """Return the metrics of the live or the segmented condition, overall and per group.

    A word is correct only if it matches exactly, apostrophes included. The speller has no user words.
    """
    speller = Speller(LANGUAGE)
    outcomes_by_group = defaultdict(list)
    for spelling_trial in spelling_trials:
        letter_trials = spelling_trial.live_trials if is_live else spelling_trial.segmented_trials
        outcomes_by_group[spelling_trial.group].append(
            (spelling_trial.word, list_suggestions(spelling_trial, letter_trials, speller, model), letter_trials)
        )
    return {
        "name": "live" if is_live else "letter times given",
        **_summarize_outcomes([outcome for outcomes in outcomes_by_group.values() for outcome in outcomes]),
        "groups": [{"name": group, **_summarize_outcomes(outcomes)} for group, outcomes in outcomes_by_group.items()],
    }


def _summarize_outcomes(outcomes: Sequence[tuple[str, list[str], list[Trial]]]) -> dict[str, Any]:
    """Return the word and letter metrics of (reference word, suggestions, letter trials) outcomes."""
    all_trials = [trial for *_, letter_trials in outcomes for trial in letter_trials]
    reference_trials = [trial for trial in all_trials if trial.row]
    summary: dict[str, Any] = {"words": len(outcomes), "letters": len(reference_trials)}
    for key, count in (("words_first", 1), ("words_top3", 3)):
        accuracy = sum(word in suggestions[:count] for word, suggestions, _ in outcomes) / len(outcomes)
        summary |= {key: accuracy, f"{key}_interval": metrics.compute_wilson_interval(accuracy, len(outcomes))}
    return summary | {
        "letters_right": sum(trial.is_within_top(1) for trial in reference_trials) / len(reference_trials),
        "letters_missed": sum(trial.result is None for trial in reference_trials) / len(reference_trials),
        "strays": (len(all_trials) - len(reference_trials)) / len(reference_trials),
    }


def evaluate(
    corpus: Corpus,
    config: EvaluationConfig,
    progress: ProgressCallback = ignore_progress,
    records: list[TrialRecord] | None = None,
) -> dict[str, Any]:
    """Run the protocol, and return its JSON summary. A record for each word is appended to `records`."""
    spelling_trials = list(build_trials(corpus, config, progress))
    if not spelling_trials:
        raise InputError(f"no English word can be spelled with the letters of these recordings: {corpus.words!r:.200}")
    if records is not None:
        speller = Speller(LANGUAGE)
        for spelling_trial in spelling_trials:
            suggestions = list_suggestions(spelling_trial, spelling_trial.live_trials, speller)
            rank = suggestions.index(spelling_trial.word) + 1 if spelling_trial.word in suggestions else None
            records.append(
                {
                    "group": spelling_trial.group,
                    "said": spelling_trial.word,
                    "first": "".join(suggestions[:1]),
                    "rank": rank,
                }
            )
    return config.to_json() | {
        "language": LANGUAGE,
        "text_covered": float(np.mean([spelling_trial.text_coverage for spelling_trial in spelling_trials])),
        "conditions": [compute_metrics(spelling_trials, is_live) for is_live in (True, False)],
    }
