"""Measures the context filter on `names`: `python evaluate_context.py CORPORA WORK [SECTION ...] [NAME=VALUE ...]`.

WORK is the work directory of fit_confidence.py. NAME=VALUE overrides a parameter of `FusionConfig`, as in
`context.long_window_s=1.2`.
With `unseen` among the arguments, the confidence models are those that fit_confidence.py and fit_sentences.py fitted
without `names`. Every stream except a whole recording is spliced from takes that were not enrolled.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.data.mouth import MouthFrame, Observation
from lipcore.data.result import Result
from lipcore.engines.base import Engine
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.models import read_fusion_models
from lipcore.engines.registry import train
from lipcore.evaluation import folds, sentences, trials
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.evaluation.splicing import build_cycle, get_mouths, splice_segments
from lipcore.formats.manifest import read_manifest
from lipcore.profile.actions import CALL
from lipcore.profile.model import Profile
from lipcore.profile.sentences import with_patterns
from lipcore.recognition.recognizer import StreamingRecognizer
from scenarios import load_scenario_runner

REST_S = 1.5  # before and after each stream
SUGGESTION_CONFIDENCE = DEFAULT_THRESHOLD / 8
NATURAL_MARGINS_S = (0.35, 0.3)  # these include the lips' opening before a word and their closing after it
Measurement = tuple[str, str, float]  # row, column, value


class Experiment(NamedTuple):
    corpus: Corpus
    train_engine: Callable[[Profile], Engine]


class Speaker(NamedTuple):
    """One enrollment, and the takes to test it on."""

    corpus: Corpus
    fold: folds.Fold
    words: list[str]  # shuffled, so that each fold gives the roles to other names
    rng: np.random.Generator
    train_on_profile: Callable[[Profile], Engine]

    def train_engine(self, words: Collection[str], pattern: str = "", call_words: Collection[str] = ()) -> Engine:
        enrolled = [utterance for utterance in self.fold.enrolled if utterance.word in words]
        profile = self.fold._replace(enrolled=enrolled).build_profile()
        entries = tuple(replace(word, action=CALL) if word.text in call_words else word for word in profile.words)
        return self.train_on_profile(with_patterns(replace(profile, words=entries), [pattern] if pattern else []))

    def draw_takes(self, word: str, count: int) -> list[Utterance]:
        takes = [utterance for utterance in self.fold.tested if utterance.word == word and utterance.test_clip]
        return [takes[index] for index in self.rng.permutation(len(takes))[:count]]

    def draw_string(self, words: Sequence[str]) -> list[list[MouthFrame]]:
        """Return a segment for each word, all from one recording, so that pose and illumination are continuous."""
        recording = self.corpus.files[self.draw_takes(words[0], 1)[0].row.path]
        return [get_mouths(self.corpus, next(take for take in recording if take.word == word)) for word in words]


def generate_speakers(experiment: Experiment, other_session: bool = False, step: int = 2) -> Iterator[Speaker]:
    corpus = experiment.corpus
    all_folds = (
        folds.build_cross_session_folds(corpus, 1)[::2] if other_session else folds.build_one_pass_folds(corpus, 1)
    )
    for seed, fold in list(enumerate(all_folds))[::step]:
        rng = np.random.default_rng(seed)
        yield Speaker(corpus, fold, rng.permutation(corpus.words).tolist(), rng, experiment.train_engine)


def recognize_stream(engine: Engine, stream: Sequence[Observation]) -> list[Result]:
    return list(StreamingRecognizer(engine).recognize_observations(stream))


def get_spoken_words(results: Sequence[Result]) -> list[str]:
    return [word for result in results if result.word for word in result.word.split()]


def build_free_pattern(words: Sequence[str]) -> str:
    return f"({'|'.join(words)})+"


def measure_negation(experiment: Experiment) -> Iterator[Measurement]:
    """Five names stand for `(move|lift) my (arm|head)`, and a sixth for "don't"."""
    for speaker in generate_speakers(experiment, step=1):
        move, lift, my, arm, head, negation = speaker.words[:6]
        pattern = f"({move}|{lift}) {my} ({arm}|{head})"
        engines = {
            "no take": speaker.train_engine(speaker.words[:5], pattern),
            "enrolled": speaker.train_engine(speaker.words[:6], pattern),
            "in the pattern": speaker.train_engine(speaker.words[:6], f"[{negation}] {pattern}"),
        }
        for sentence in ([move, my, head], [lift, my, arm]):
            first, *rest = segments = speaker.draw_string([negation, *sentence])
            for label, words, spliced in (("plain", sentence, rest), ("negated", [negation, *sentence], segments)):
                stream = splice_segments(spliced, [REST_S, *[0] * (len(words) - 1), REST_S])
                spoken = get_spoken_words(recognize_stream(engines["in the pattern"], stream))
                yield "sentence of the pattern, said", label, spoken == words
            for (position, index), pause_s in product((("first", 0), ("inside", 1), ("last", 3)), (0, 0.3, 0.6, 0.9)):
                pauses_s = [REST_S, *(pause_s * (gap in (index, index + 1)) for gap in (1, 2, 3)), REST_S]
                stream = splice_segments([*rest[:index], first, *rest[index:]], pauses_s)
                for condition, engine in engines.items():
                    spoken = get_spoken_words(recognize_stream(engine, stream))
                    is_inverted = bool(spoken) and negation not in spoken
                    yield f"said without the negation: {condition}, {position}", f"{pause_s} s", is_inverted


def measure_strings(experiment: Experiment) -> Iterator[Measurement]:
    """One enrolled word in a string with two words that are not enrolled."""
    for speaker in generate_speakers(experiment):
        enrolled, unknown = speaker.words[:10], speaker.words[10:]
        for label, pattern in (("word list", ""), ("free pattern", build_free_pattern(enrolled))):
            engine = speaker.train_engine(enrolled, pattern)
            for (index, word), pause_s in product(enumerate(enrolled[:6]), (0, 0.1, 0.3, 0.6)):
                words = unknown[index : index + 2]
                words.insert(index % 3, word)
                stream = splice_segments(speaker.draw_string(words), [REST_S, pause_s, pause_s, REST_S])
                is_spoken = bool(get_spoken_words(recognize_stream(engine, stream)))
                yield f"part of a string said: {label}", f"{pause_s} s", is_spoken


def draw_chewing(speaker: Speaker) -> list[Observation]:
    """Two runs of four cycles. A cycle is 0.2 to 0.5 s of a word's onset, forwards and backwards, at varying speed."""
    rng = speaker.rng
    (utterance,) = speaker.draw_takes(rng.choice(speaker.words), 1)
    mouths = get_mouths(speaker.corpus, utterance, (rng.uniform(0.05, 0.3), 0.3))[: rng.integers(6, 16)]
    cycles = [build_cycle(mouths, speed) for speed in rng.choice([0.7, 1, 1.4]) * rng.uniform(0.85, 1.15, 8)]
    return splice_segments(cycles, [REST_S, 0, 0, 0, 2, 0, 0, 0, REST_S])


def get_confirmed_words(results: Sequence[Result]) -> list[str]:
    """Return the words that the conversation accepts as the first candidate of two successive results."""
    return [
        second.candidates[0].word
        for first, second in pairwise(results)
        if first.candidates[0].word == second.candidates[0].word
        and second.confidence >= DEFAULT_THRESHOLD / 2
        and not (first.suppressed or second.suppressed)
    ]


def measure_chewing(experiment: Experiment) -> Iterator[Measurement]:
    for speaker in generate_speakers(experiment):
        streams, words = [draw_chewing(speaker) for _ in range(12)], speaker.words
        for label, engine in {
            "20 words": speaker.train_engine(words),
            "4 words": speaker.train_engine(words[:4]),
            "10 words, free pattern": speaker.train_engine(words[:10], build_free_pattern(words[:10])),
            "4 words, all of them calls": speaker.train_engine(words[:4], call_words=words),
        }.items():
            for results in (recognize_stream(engine, stream) for stream in streams):
                yield f"chewing: {label}", "said", bool(get_spoken_words(results))
                yield f"chewing: {label}", "confirming pair", bool(get_confirmed_words(results))
                yield f"chewing: {label}", "offered", any(r.confidence >= SUGGESTION_CONFIDENCE for r in results)


def measure_calls(experiment: Experiment) -> Iterator[Measurement]:
    """The call word four times, with pauses of 0 to 0.2 s. Ten other names stand for the digits."""
    for session, other_session in (("same session", False), ("another session", True)):
        for speaker in generate_speakers(experiment, other_session=other_session):
            digits = speaker.words[:10]
            for call in speaker.words[10:15]:
                segments = [get_mouths(speaker.corpus, take) for take in speaker.draw_takes(call, 4)]
                stream = splice_segments(segments, [REST_S, *speaker.rng.uniform(0, 0.2, len(segments) - 1), REST_S])
                for label, pattern in (("word list", ""), ("free pattern", build_free_pattern(digits))):
                    engine = speaker.train_engine([*digits, call], pattern, [call])
                    readings = trials.collect_results(StreamingRecognizer(engine), stream)
                    results, row = [reading.result for reading, _ in readings], f"repeated call: {session}, {label}"
                    delays_s = [now - reading.result.end for reading, now in readings if reading.result.word == call]
                    yield row, "rings", bool(delays_s)
                    yield row, "or a confirming pair", bool(delays_s) or call in get_confirmed_words(results)
                    yield row, "other word said", any(result.word not in (None, call) for result in results)
                    yield from ((row, "delay", delay_s) for delay_s in delays_s)


def measure_second_tries(experiment: Experiment) -> Iterator[Measurement]:
    """A word said twice in another session, with the lips at rest in between."""
    for speaker in generate_speakers(experiment, other_session=True):
        engine = speaker.train_engine(speaker.words)
        for word in speaker.words[:10]:
            segments = [get_mouths(speaker.corpus, take, NATURAL_MARGINS_S) for take in speaker.draw_takes(word, 2)]
            for pause_s in (0, 0.3, 1):
                results = recognize_stream(engine, splice_segments(segments, [REST_S, pause_s, REST_S]))
                gap_s = pause_s + sum(NATURAL_MARGINS_S)
                yield "said within two tries", f"{gap_s:.2f} s", word in get_spoken_words(results)


def get_profile_variants(speaker: Speaker) -> dict[str, Engine]:
    words = speaker.words
    patterns = {
        "word list": "",
        "five words in a pattern": f"({words[0]}|{words[1]}) {words[2]} ({words[3]}|{words[4]})",
        "free pattern": build_free_pattern(words),
    }
    return {label: speaker.train_engine(words, pattern) for label, pattern in patterns.items()}


def measure_recordings(experiment: Experiment) -> Iterator[Measurement]:
    """Whole recordings: 20 words, about half a second apart."""
    for speaker in generate_speakers(experiment):
        recordings = list(trials.group_by_file(speaker.fold.tested).items())[:2]
        for (label, engine), (path, utterances) in product(get_profile_variants(speaker).items(), recordings):
            row = f"whole recordings: {label}"
            for trial in trials.run_live_trials(
                StreamingRecognizer(engine), speaker.corpus.get_observations(path), utterances
            ).trials:
                if trial.reference:
                    yield row, "said", trial.hypothesis == trial.reference
                    yield row, "wrong", trial.hypothesis not in (None, trial.reference)
                if trial.hypothesis and trial.delay:
                    yield row, "delay", trial.delay


def measure_excerpts(experiment: Experiment) -> Iterator[Measurement]:
    """One word, or three with their recorded pauses, and rest before and after."""
    for speaker in generate_speakers(experiment):
        utterances = next(iter(trials.group_by_file(speaker.fold.tested).values()))
        utterances = sorted(utterances, key=lambda utterance: utterance.row.start or 0)
        for (label, engine), count in product(get_profile_variants(speaker).items(), (1, 3)):
            for index in range(0, len(utterances) + 1 - count, count):
                excerpt = utterances[index : index + count]
                merged = excerpt[0]._replace(row=excerpt[0].row._replace(end=excerpt[-1].row.end))
                stream = splice_segments([get_mouths(speaker.corpus, merged, NATURAL_MARGINS_S)], [REST_S, REST_S])
                readings = trials.collect_results(StreamingRecognizer(engine), stream)
                spoken = get_spoken_words([reading.result for reading, _ in readings])
                expected, row = [utterance.word for utterance in excerpt], f"excerpts of {count}: {label}"
                yield row, "said", spoken == expected
                yield row, "in part or wrong", bool(spoken) and spoken != expected
                yield from ((row, "delay", now - r.result.end) for r, now in readings[-1:] if r.result.word)


def measure_settled(experiment: Experiment, corpus_directory: Path) -> Iterator[Measurement]:
    """Strings of four `names`, and the GRID sentences that fit_sentences.py fits on."""
    grid = Corpus(read_manifest(corpus_directory / "grid/all-words.csv"), keep_frames=True)
    held_out = {row.path for row in read_manifest(corpus_directory / "grid/manifest.csv")}
    tested = [path for path in grid.files if path not in held_out][-150:]
    for condition, profile, tests in (
        *list(sentences.build_conditions(experiment.corpus))[::4],
        *sentences.build_conditions(grid, tested=tested),
    ):
        engine = experiment.train_engine(profile)
        counts = sentences.count_settled_words(
            [sentences.recognize_sentence(engine, test, DEFAULT_THRESHOLD) for test in tests]
        )
        word_count, settled_count, error_count = counts
        yield from ((condition, "settled", index < settled_count) for index in range(word_count))
        yield from ((condition, "settled and wrong", index < error_count) for index in range(settled_count))


SECTIONS: dict[str, Callable[[Experiment], Iterator[Measurement]]] = {
    "negation": measure_negation,
    "strings": measure_strings,
    "chewing": measure_chewing,
    "calls": measure_calls,
    "second-tries": measure_second_tries,
    "recordings": measure_recordings,
    "excerpts": measure_excerpts,
}


def format_cell(column: str, values: Sequence[float]) -> str:
    if column == "delay":
        return f"delay median {np.median(values):.2f} s, p95 {np.quantile(values, 0.95):.2f} s"
    return f"{column}: {sum(values)}/{len(values)}"


def print_section(measurements: Iterable[Measurement]) -> None:
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row, column, value in measurements:
        table[row][column].append(value)
    for row, cells in sorted(table.items()):
        print(row, *(format_cell(column, values) for column, values in cells.items()), sep=" | ", flush=True)


def main(corpus_directory: Path, work_directory: Path, arguments: Sequence[str]) -> None:
    config, confidence_models = FusionConfig(), None
    if "unseen" in arguments:
        paths = work_directory / "without-names.json", work_directory / "sentences-without-names.json"
        confidence_models = read_fusion_models(*paths)
    for name, value in (argument.split("=") for argument in arguments if "=" in argument):
        config = config.with_parameter(name, float(value))
    corpus = load_scenario_runner(corpus_directory, work_directory).corpora["names"]
    experiment = Experiment(corpus, partial(train, config=config, confidence_models=confidence_models))
    sections = SECTIONS | {"settled": partial(measure_settled, corpus_directory=corpus_directory)}
    for section in [argument for argument in arguments if argument != "unseen" and "=" not in argument] or sections:
        print_section(sections[section](experiment))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
