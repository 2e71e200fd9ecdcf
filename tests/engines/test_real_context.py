"""Negations, chewing and repeated calls, spliced from real recordings that were not enrolled."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from lipcore import Profile, train, with_patterns
from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.evaluation import sentences, trials
from lipcore.evaluation.corpus import Corpus
from lipcore.evaluation.splicing import build_cycle, get_mouths, splice_segments
from lipcore.formats.manifest import read_manifest
from lipcore.profile.model import Take
from lipcore.recognition.recognizer import StreamingRecognizer

pytestmark = pytest.mark.xdist_group("context")

ENROLLED_FILE, TESTED_FILES = "B11.mp4", ("B12.mp4", "B13.mp4", "B14.mp4")
REST_S = 1.5
MOVE, LIFT, MY, ARM, HEAD = PATTERN_WORDS = ["Agne", "James", "Mikhayla", "Shaun", "Georgiana"]
PATTERN = f"({MOVE}|{LIFT}) {MY} ({ARM}|{HEAD})"


@pytest.fixture(scope="module")
def names(corpora_directory):
    rows = read_manifest(corpora_directory / "names/manifest.csv")
    return Corpus([row for row in rows if row.file in (ENROLLED_FILE, *TESTED_FILES)], keep_frames=True)


def train_engine(corpus, words, patterns=(), priority=None):
    """`priority` maps a word to the fields that give it priority."""
    takes = [
        Take(word, clip) for row, word, clip, _ in corpus.utterances if row.file == ENROLLED_FILE and word in words
    ]
    profile = with_patterns(Profile().with_takes(takes), list(patterns))
    entries = tuple(replace(word, **(priority or {}).get(word.text, {})) for word in profile.words)
    return train(replace(profile, words=entries))


def get_segment(corpus, file, word, *margins_s):
    utterance = next(take for take in corpus.utterances if (take.row.file, take.word) == (file, word))
    return get_mouths(corpus, utterance, *margins_s)


def recognize_segments(engine, segments, pauses_s):
    return list(
        StreamingRecognizer(engine).recognize_observations(splice_segments(segments, [REST_S, *pauses_s, REST_S]))
    )


def get_accepted_texts(results):
    return [result.word for result in results if result.word]


def test_a_sentence_that_explains_the_utterance_is_accepted(names):
    engine = train_engine(names, [*PATTERN_WORDS, "Tom"], [f"[Tom] {PATTERN}"])
    outcomes = [
        get_accepted_texts(
            recognize_segments(engine, [get_segment(names, file, word) for word in words], [0] * len(words[1:]))
        )
        == [" ".join(words)]
        for file, words in product(TESTED_FILES, ([MOVE, MY, HEAD], ["Tom", MOVE, MY, HEAD]))
    ]
    assert sum(outcomes) >= 5


@pytest.mark.parametrize("negation", ["Tan", "Tom"])
@pytest.mark.parametrize("condition", ["no take", "enrolled", "in the pattern"])
def test_a_sentence_is_never_accepted_without_its_negation(names, condition, negation):
    words = PATTERN_WORDS + [negation] * (condition != "no take")
    engine = train_engine(names, words, [f"[{negation}] {PATTERN}" if condition == "in the pattern" else PATTERN])
    for file, index, pause_s in product(TESTED_FILES[:2], (0, 1, 3), (0.1, 0.6)):
        reference = [MOVE, MY, HEAD]
        reference.insert(index, negation)
        pauses_s = [pause_s * (gap in (index, index + 1)) for gap in (1, 2, 3)]
        results = recognize_segments(engine, [get_segment(names, file, word) for word in reference], pauses_s)
        assert results and set(get_accepted_texts(results)) <= {negation, " ".join(reference)}, (file, index, pause_s)


def test_a_word_long_enough_to_hold_another_suppresses_the_sentence(names):
    engine = train_engine(names, PATTERN_WORDS, [PATTERN])
    move, my, head = (get_segment(names, "B13.mp4", word) for word in (MOVE, MY, HEAD))
    slowed = [mouth._replace(time=1.6 * mouth.time) for mouth in my]
    (unmodified,), (stretched,) = (recognize_segments(engine, [move, middle, head], [0, 0]) for middle in (my, slowed))
    assert unmodified.candidates[0].word == stretched.candidates[0].word == f"{MOVE} {MY} {HEAD}"
    assert (unmodified.suppressed, stretched.suppressed) == (False, True)


def test_replacing_the_engine_does_not_lose_the_negation(names):
    engine = train_engine(names, [*PATTERN_WORDS, "Tan"], [PATTERN])
    segments = [get_segment(names, "B13.mp4", word) for word in ("Tan", MOVE, MY, HEAD)]
    recognizer, results = StreamingRecognizer(engine), []
    for time, mouth in splice_segments(segments, [REST_S, 0.6, 0, 0, REST_S]):
        if REST_S + 0.4 < time < REST_S + 0.5:  # during the negation
            recognizer.set_engine(engine)
        if final := recognizer.accept_observation(time, mouth).final:
            results.append(final.result)
    assert not get_accepted_texts(results) and results[-1].candidates[0].word == f"{MOVE} {MY} {HEAD}"


def test_words_half_a_second_apart_are_still_accepted_from_a_word_list(names, corpora_directory):
    stream = [frame for frame in names.get_observations(corpora_directory / "names/B12.mp4") if frame[0] < 12.4]
    readings = trials.collect_results(StreamingRecognizer(train_engine(names, names.words)), stream)
    accepted_texts = get_accepted_texts(reading.result for reading, _ in readings)
    assert len(accepted_texts) >= 6 and set(accepted_texts) <= set(names.words[:9])
    assert max(now - reading.result.end for reading, now in readings) < 0.4


@pytest.mark.parametrize(("source_word", "speed"), [("Agne", 1), ("Jack", 1), ("Dylan", 1.4), ("Tan", 0.8)])
def test_chewing_is_rejected_even_for_a_call_word(names, source_word, speed):
    cycle = build_cycle(get_segment(names, "B12.mp4", source_word, (0.25, 0))[:11], speed)
    rng, result_count = np.random.default_rng(0), 0
    subsets = [["Jack", *rng.choice(names.words, 3, replace=False).tolist()] for _ in range(3)]
    for words, priority in product([names.words, *subsets], (None, {"Jack": {"action": "call"}})):
        results = recognize_segments(train_engine(names, words, priority=priority), [cycle] * 8, [0, 0, 0, 2, 0, 0, 0])
        result_count += len(results)
        assert not get_accepted_texts(results)
        assert priority or all(result.confidence < DEFAULT_THRESHOLD / 8 for result in results)
    assert result_count >= 8


@pytest.mark.parametrize("fields", [{"action": "call"}, {"urgent": True}])
def test_a_repeated_priority_word_is_accepted_equally_with_a_free_pattern(names, fields):
    digits, accepted_count = names.words[:10], 0
    for word in names.words[10:16]:
        segments = [get_segment(names, file, word) for file in TESTED_FILES]
        stream, outcomes = splice_segments(segments, [REST_S, 0.05, 0.1, REST_S]), []
        for patterns in ([], [f"({'|'.join(digits)})+"]):
            engine = train_engine(names, [*digits, word], patterns, {word: fields})
            accepted = [
                (r.result, now)
                for r, now in trials.collect_results(StreamingRecognizer(engine), stream)
                if r.result.word
            ]
            assert all(result.word == word and now - result.end < 0.45 for result, now in accepted)
            outcomes.append(accepted)
        assert outcomes[0] == outcomes[1]
        accepted_count += bool(outcomes[0])
    assert accepted_count >= 5


def test_settled_words_are_correct(names):
    conditions = list(sentences.build_conditions(names))[::2]
    engines = [train(condition.profile) for condition in conditions]
    outcomes = [
        sentences.recognize_sentence(engine, sentence, DEFAULT_THRESHOLD)
        for engine, condition in zip(engines, conditions, strict=True)
        for sentence in condition.tested
    ]
    word_count, settled_count, error_count = sentences.count_settled_words(outcomes)
    assert all(len(r.result.settled) == len(r.result.words) for outcome in outcomes for r, _ in outcome.results)
    assert sentences.summarize_outcomes(outcomes)["word_errors"] > 0.05
    assert settled_count > 0.1 * word_count and error_count == 0
