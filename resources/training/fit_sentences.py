"""Fits the two models in resources/models/sentences.json: `python fit_sentences.py CORPORA WORK_DIRECTORY`.

WORK_DIRECTORY is that of fit_confidence.py. This also writes models fitted without each corpus there, and prints the
metrics with those and with the shipped ones. The GRID sentences that it reports on (manifest.csv) are never fitted on.
"""

import pickle
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipcore.engines.confidence import CONFIDENCE_MODEL_PATH, ConfidenceModel
from lipcore.engines.fusion.config import FusionConfig, SentenceConfig
from lipcore.engines.fusion.models import SENTENCE_MODEL_PATH, FusionModels, read_fusion_models
from lipcore.engines.fusion.sentence_features import SentenceFeatures
from lipcore.engines.registry import train
from lipcore.enrollment.sentences import split_sentence_takes
from lipcore.evaluation import folds, sentences
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.evaluation.sentences import Sentence, SentenceCondition, SentenceOutcome
from lipcore.formats.manifest import read_manifest
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import Profile, Take
from lipcore.profile.sentences import with_patterns
from logistic import EnsembleFitter, write_models
from scenarios import find_unlabeled_videos, map_in_forked_workers

MANIFESTS = {"grid": "all-words.csv"} | dict.fromkeys(("names", "italian", "miracl", "webcam"), "manifest.csv")
FALSE_ACCEPTANCE_COST = 1.5  # of an accepted wrong sentence, relative to a rejected correct one
OUT_OF_GRAMMAR, ISOLATED_WORDS, IMPOSTORS = "outside the patterns", "single words", "other people"
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
# The GRID profiles for fitting: the first sentence, the sentence count, and whether word times are given.
GRID_ENROLLMENTS = ((0, 25, True), (25, 25, False), (50, 60, True), (110, 120, False), (0, 200, True), (0, 450, True))


class Job(NamedTuple):
    corpus_name: str
    condition: str
    profile: Profile
    tested: Sequence[Sentence]


class Example(NamedTuple):
    corpus_name: str
    features: SentenceFeatures
    is_sentence: bool  # the reference is a sentence, and the hypothesis is close to it
    is_correct: bool


def _build_sentence(corpus: Corpus, utterances: Sequence[Utterance]) -> Sentence:
    return Sentence(tuple(utterance.word for utterance in utterances), corpus.get_observations(utterances[0].row.path))


def generate_grid_conditions(corpus: Corpus, held_out_paths: set[Path], is_report: bool) -> Iterator[SentenceCondition]:
    """Yield the conditions to fit on, or if `is_report`, those that test on `held_out_paths`."""
    recordings = sentences.list_sentences(corpus)
    training = [utterances for path, utterances in recordings.items() if path not in held_out_paths]
    held_out = [utterances for path, utterances in recordings.items() if path in held_out_paths]
    tests = [_build_sentence(corpus, utterances) for utterances in (held_out if is_report else training[-150:])]
    (pattern,) = sentences.build_slot_patterns([[utterance.word for utterance in sentence] for sentence in training])
    empty_profile = with_patterns(Profile(), [pattern])
    if is_report:
        yield from sentences.build_conditions(corpus, tested=sorted(held_out_paths))
    else:
        for first, count, has_times in GRID_ENROLLMENTS:
            profile = sentences.build_profile(corpus, empty_profile, training[first : first + count], has_times)
            yield SentenceCondition("sentences", profile, tests)
    for first, count in ((0, 40), (100, 150)):
        profile = sentences.build_profile(corpus, empty_profile, training[first : first + count], True)
        digit_takes = [take for take in profile.takes if take.word in DIGITS]
        digit_profile = replace(profile, words=(), takes=()).with_takes(digit_takes)
        digit_profile = with_patterns(digit_profile, [f"({'|'.join(DIGITS)})+"])
        yield SentenceCondition(OUT_OF_GRAMMAR, digit_profile, [test._replace(words=()) for test in tests[:60]])
        reduced_profile = with_patterns(profile.without_word("please"), [pattern.replace("|white", "")])
        out_of_grammar_tests = [test for test in tests if {"please", "white"} & set(test.words)]
        yield SentenceCondition(f"one word {OUT_OF_GRAMMAR}", reduced_profile, out_of_grammar_tests[:50])


def generate_word_string_conditions(corpus: Corpus, has_word_times: bool) -> Iterator[SentenceCondition]:
    """Yield sentences spliced from a corpus of isolated words, and its recordings with their pauses."""
    rng = np.random.default_rng(1)
    for index, condition in enumerate(list(sentences.build_conditions(corpus))[::2]):
        if has_word_times:  # otherwise the pauses cannot be removed
            yield condition
        words = rng.permutation(condition.profile.enrolled).tolist()
        if index % 3 == 0 and len(words) >= 10:
            yield from _generate_slot_conditions(corpus, condition.profile, words, rng)
    recordings = sentences.list_sentences(corpus)
    for fold in folds.build_whole_file_folds(folds.build_one_pass_folds(corpus, 1))[::4]:
        profile, paths = fold.build_profile(), dict.fromkeys(utterance.row.path for utterance in fold.tested)
        tests = [_build_sentence(corpus, recordings[path]) for path in paths]
        profile = with_patterns(profile, [f"({'|'.join(profile.enrolled)})+"])
        yield SentenceCondition(ISOLATED_WORDS, profile, tests[:: 1 + len(tests) // 20])


def _generate_slot_conditions(
    corpus: Corpus, profile: Profile, words: list[str], rng: np.random.Generator
) -> Iterator[SentenceCondition]:
    """Yield tests in and out of patterns that have two or four slots, with a few of `words` in each."""
    slots = [words[offset::4] for offset in range(4)]
    profile = with_patterns(profile, [" ".join(f"({'|'.join(slot)})" for slot in slots[:count]) for count in (2, 4)])
    enrolled_clips = {take.clip for take in profile.takes}
    row = next(utterance.row for utterance in corpus.utterances if utterance.clip in enrolled_clips)
    test_takes = {
        word: [take for take in takes if take.clip not in enrolled_clips]
        for word, takes in corpus.sessions[row.speaker, row.session].items()
    }

    def draw_sentence(word_choices: list[list[str]]) -> Sentence:
        take_index = rng.integers(100)
        takes_by_position = [test_takes[rng.choice(choices)] for choices in word_choices]
        return sentences.splice_sentences(corpus, [takes[take_index % len(takes)] for takes in takes_by_position])

    yield SentenceCondition("slots", profile, [draw_sentence(slots[: 2 + 2 * (index % 2)]) for index in range(24)])
    strings, grammar = [draw_sentence([words] * (2 + index % 3)) for index in range(12)], Grammar(profile)
    tests = [string for string in strings if not grammar.parse_sentence(" ".join(string.words))]
    yield SentenceCondition(OUT_OF_GRAMMAR, profile, tests)


def generate_phrase_conditions(corpus: Corpus) -> Iterator[SentenceCondition]:
    """Treat each phrase of a corpus without word times as three pseudo-words, which forced alignment must find."""

    def get_pseudo_words(phrase: str) -> tuple[str, ...]:
        return tuple(f"{phrase.split()[-1]}{suffix}" for suffix in "abc")

    for index, fold in enumerate(folds.build_one_pass_folds(corpus, 1)):
        enrolled = [utterance for utterance in fold.enrolled if utterance.clip][index % 2 :: 2]
        takes = [Take(" ".join(get_pseudo_words(utterance.word)), utterance.clip) for utterance in enrolled]
        profile = with_patterns(Profile(), [take.word for take in takes])
        profile = profile.with_takes(split_sentence_takes(profile, takes))
        enrolled_phrases = {utterance.word for utterance in enrolled}
        for condition, is_enrolled in (("sentences", True), (OUT_OF_GRAMMAR, False)):
            tests = [
                Sentence(get_pseudo_words(utterance.word), corpus.get_observations(utterance.row.path))
                for utterance in fold.tested
                if (utterance.word in enrolled_phrases) == is_enrolled
            ]
            yield SentenceCondition(condition, profile, tests)


def build_jobs(corpora: Mapping[str, Corpus], corpus_directory: Path, is_report: bool) -> list[Job]:
    held_out_paths = {row.path for row in read_manifest(corpus_directory / "grid/manifest.csv")}
    conditions_by_corpus = {
        "grid": generate_grid_conditions(corpora["grid"], held_out_paths, is_report),
        "italian": generate_phrase_conditions(corpora["italian"]),
    }
    for name in ("names", "miracl", "webcam"):
        conditions_by_corpus[name] = generate_word_string_conditions(corpora[name], has_word_times=name != "webcam")
    jobs = [Job(name, *condition) for name, conditions in conditions_by_corpus.items() for condition in conditions]
    for job in [job for job in jobs if job.condition != OUT_OF_GRAMMAR][::9]:
        other_corpora = [corpora[name] for name in ("grid", "italian") if name != job.corpus_name]
        streams = [corpus.get_observations(path) for corpus in other_corpora for path in list(corpus.files)[:10]]
        streams += map(corpora["webcam"].get_observations, find_unlabeled_videos(corpus_directory))
        jobs.append(job._replace(condition=IMPOSTORS, tested=[Sentence((), stream) for stream in streams]))
    return jobs


def run_jobs(
    jobs: Sequence[Job], models: FusionModels, config: FusionConfig | None = None
) -> list[list[SentenceOutcome]]:
    def run_job(job: Job) -> list[SentenceOutcome]:
        engine = train(job.profile, config=config, confidence_models=models)
        return [sentences.recognize_sentence(engine, test, job.profile.threshold) for test in job.tested]

    return map_in_forked_workers(run_job, jobs)


def collect_examples(jobs: Sequence[Job]) -> list[Example]:
    """Return an example for every sentence that the search finds, with neutral models so that none is discarded."""
    neutral_model = ConfidenceModel(np.zeros((len(SentenceFeatures._fields) + 1, 1)), np.zeros(0))
    models = replace(read_fusion_models(), sentence_presence=neutral_model, sentence=neutral_model)
    config, examples = FusionConfig(sentence=SentenceConfig(min_sentence_probability=0)), []
    for job, outcomes in zip(jobs, run_jobs(jobs, models, config), strict=True):
        max_error_rate = 0.67 if job.corpus_name == "grid" else 0.5
        for reference, readings in outcomes:
            for reading in (reading for reading, _ in readings if reading.result.words):
                error_count = sentences.count_word_errors(reference, [word for word, _, _ in reading.result.words])
                is_close = bool(reference) and error_count <= max_error_rate * len(reference)
                is_sentence, features = is_close and job.condition != ISOLATED_WORDS, reading.nbest.confidence_features
                examples.append(Example(job.corpus_name, features, is_sentence, is_sentence and not error_count))
    return examples


def fit_models(examples: Sequence[Example], output_path: Path) -> None:
    """Each corpus has a total weight of the square root of its example count."""
    corpus_names, features, is_sentence, is_correct = map(np.array, zip(*examples, strict=True))
    _, corpus_indices, example_counts = np.unique(corpus_names, return_inverse=True, return_counts=True)
    weights, costs = 1 / np.sqrt(example_counts)[corpus_indices], np.where(is_correct, 1, FALSE_ACCEPTANCE_COST)
    models = {
        "is a sentence": EnsembleFitter(features, is_sentence, 4, 3).fit_model(weights),
        # This one is linear, since hidden units are overconfident on an unseen corpus.
        "sentence": EnsembleFitter(features, is_correct).fit_model(weights * costs),
    }
    write_models(output_path, {name: (SentenceFeatures._fields, model) for name, model in models.items()})


def format_metrics(condition: str, tests: Sequence[Sentence], outcomes: Sequence[SentenceOutcome]) -> str:
    accepted = [[reading.result for reading, _ in readings if reading.result.word] for _, readings in outcomes]
    if condition == IMPOSTORS:
        minutes = sum(test.observations[-1][0] - test.observations[0][0] for test in tests) / 60
        return f"{sum(map(len, accepted)) / minutes:.2f} false results a minute"
    if condition == ISOLATED_WORDS:
        reference_count = hypothesis_count = error_count = 0
        for (reference, _), results in zip(outcomes, accepted, strict=True):
            hypothesis = [word for result in results for word in [word for word, _, _ in result.words] or [result.word]]
            deletion_count = max(len(reference) - len(hypothesis), 0)
            error_count += sentences.count_word_errors(reference, hypothesis) - deletion_count
            reference_count, hypothesis_count = reference_count + len(reference), hypothesis_count + len(hypothesis)
        return (
            f"said {(hypothesis_count - error_count) / reference_count:.1%}, wrong {error_count / reference_count:.1%}"
        )
    if OUT_OF_GRAMMAR in condition:
        acceptance_rate = np.mean([bool(results) for results in accepted])
        sentence_rate = np.mean([any(result.words for result in results) for results in accepted])
        return f"something said for {acceptance_rate:.1%}, a sentence for {sentence_rate:.1%}"
    metrics = sentences.summarize_outcomes(outcomes)
    return ", ".join(f"{key} {value:.3g}" for key, value in metrics.items() if value is not None)


def print_report(label: str, jobs: Sequence[Job], models: FusionModels) -> None:
    tests, outcomes = defaultdict(list), defaultdict(list)
    for job, job_outcomes in zip(jobs, run_jobs(jobs, models), strict=True):
        tests[job.condition] += job.tested
        outcomes[job.condition] += job_outcomes
    for condition in outcomes:
        metrics = format_metrics(condition, tests[condition], outcomes[condition])
        print(f"{label}, {condition} ({len(outcomes[condition])}): {metrics}", flush=True)


def main(corpus_directory: Path, work_directory: Path) -> None:
    if not (cache_path := work_directory / "sentence-corpora.pickle").exists():
        manifests = {name: read_manifest(corpus_directory / name / file_name) for name, file_name in MANIFESTS.items()}
        cache_path.write_bytes(pickle.dumps({name: Corpus(rows, keep_frames=True) for name, rows in manifests.items()}))
    corpora = pickle.loads(cache_path.read_bytes())
    examples = collect_examples(build_jobs(corpora, corpus_directory, is_report=False))
    fit_models(examples, SENTENCE_MODEL_PATH)
    jobs = build_jobs(corpora, corpus_directory, is_report=True)
    for name in MANIFESTS:
        held_out_path = work_directory / f"sentences-without-{name}.json"
        fit_models([example for example in examples if example.corpus_name != name], held_out_path)
        for label, paths in {
            "shipped": (CONFIDENCE_MODEL_PATH, SENTENCE_MODEL_PATH),
            "unseen": (work_directory / f"without-{name}.json", held_out_path),
        }.items():
            print_report(
                f"{name}, {label}", [job for job in jobs if job.corpus_name == name], read_fusion_models(*paths)
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
