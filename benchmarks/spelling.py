"""Measures the speller's latency and memory, with synthetic distances."""

import tracemalloc
from functools import partial
from string import ascii_lowercase

import numpy as np

from lipcore.data.result import Candidate, Result
from lipcore.profile.model import Profile, Word
from lipcore.spelling.frequencies import load_frequencies
from lipcore.spelling.letters import compute_letter_distribution
from lipcore.spelling.lexicon import load_lexicon
from lipcore.spelling.speller import Speller
from lipcore.spelling.user_words import MAX_USER_WORD_COUNT
from timing import least_cpu, wall

_FRAME_BUDGET_S = 0.03
_PROFILE = Profile(tuple(Word(letter, action=f"letter {letter}") for letter in ascii_lowercase))


def _generate_results(word):
    """Yield a recognition result for each letter of `word`."""
    rng = np.random.default_rng(0)
    for reference in word:
        candidates = [
            Candidate(letter, rng.normal(0.5 if letter == reference else 0.7, 0.08)) for letter in ascii_lowercase
        ]
        yield Result(0.0, 1.0, None, 0.5, tuple(sorted(candidates, key=lambda candidate: candidate.distance)))


def _suggest_words(speller, results):
    return speller.suggest_words([compute_letter_distribution(result, _PROFILE) for result in results])


def spelling():
    """Yield rows of (task, target, measurement, whether the target is met)."""
    load_time_s = wall(partial(load_lexicon, "en"))
    yield "loading the English words, in the background", "5 s", f"{load_time_s:.2f} s", load_time_s <= 5
    tracemalloc.start()
    load_lexicon("fi")  # Finnish has the longest words
    memory_mb = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    yield "memory for a language's words", "20 MB", f"{memory_mb:.0f} MB", memory_mb <= 20
    user_word_counts = dict.fromkeys(load_frequencies("en", MAX_USER_WORD_COUNT), 3)
    tasks = {f"a speller with {MAX_USER_WORD_COUNT} own words": partial(Speller, "en", user_word_counts)}
    for word in ("w", "water", "physiotherapist"):
        tasks[f"offers after letter {len(word)}"] = partial(
            _suggest_words, Speller("en", user_word_counts), list(_generate_results(word))
        )
    for name, task in tasks.items():
        seconds = least_cpu(task, 10)
        yield name, "a frame, 30 ms", f"{seconds * 1e3:.1f} ms", seconds <= _FRAME_BUDGET_S
