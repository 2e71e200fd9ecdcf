"""Parses and generates the sentences that a set of patterns allows over a vocabulary."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.common.text import clean_text
from lipcore.grammar.graph import Graph, build_graph
from lipcore.grammar.patterns import Choice, parse_pattern, parse_patterns
from lipcore.grammar.symbols import SymbolTable

_MAX_REPEAT_COUNT = 4  # of a repeating group, in a generated sentence


def clean_patterns(lines: Iterable[tuple[int, str]]) -> tuple[str, ...]:
    """Normalize and validate (line number, text) pairs, and drop blank lines, duplicates and # comments.

    Raises InputError, which names the line.
    """
    patterns: dict[str, None] = {}
    for line_number, line in lines:
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                patterns[clean_text(line, limits.MAX_PATTERN_CHARACTERS)] = None
                parse_pattern(line)
            except InputError as error:
                raise InputError(_("line {number}: {problem}").format(number=line_number, problem=error)) from None
            if len(patterns) > limits.MAX_PATTERNS:
                raise InputError(_("there are over {limit} patterns").format(limit=limits.MAX_PATTERNS))
    parse_patterns(patterns)
    return tuple(patterns)


class GrammarSource(Protocol):
    """The patterns and the vocabulary that define a `Grammar`. `Profile` implements it."""

    @property
    def patterns(self) -> Sequence[str]: ...

    @property
    def enrolled(self) -> Sequence[str]:
        """The texts of the words that have a take."""

    @property
    def symbols(self) -> SymbolTable: ...

    @property
    def wording_graph(self) -> Graph:
        """The graph of `patterns`, with arcs labeled by the text that is mouthed."""

    def find_word(self, text: str) -> object | None:
        """Return the vocabulary entry that matches `text`, or None."""


class Grammar:
    def __init__(self, source: GrammarSource, enrolled: Iterable[str] | None = None) -> None:
        """`enrolled` overrides `source.enrolled`."""
        self._choices, self._source = parse_patterns(source.patterns), source
        self._wording_graph = source.wording_graph
        self._enrolled = set(source.enrolled if enrolled is None else enrolled)
        self._wording_cache: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def enrolled_graph(self) -> Graph:
        """The word graph, restricted to the sentences whose words are all enrolled."""
        return self._wording_graph.filter_words(self._enrolled.__contains__)

    @cached_property
    def missing_words(self) -> list[str]:
        """The words of the patterns that are neither enrolled nor part of an enrolled phrase."""
        segmentations = (
            self._segment_into_wordings(run) for choice in self._choices for run in _iterate_word_runs(choice)
        )
        return list(dict.fromkeys(word for words in segmentations for word in words if word not in self._enrolled))

    def parse_sentence(self, text: str) -> list[str] | None:
        """Split `text` into wordings. Return None for one word, a vocabulary entry, or a text outside the grammar."""
        words = self._wording_graph.parse_sentence(text) if " " in text and not self._source.find_word(text) else None
        return words if words and len(words) > 1 else None

    def generate_examples(self, count: int) -> list[str]:
        """Sample up to `count` distinct sentences, from the patterns in rotation, with a fixed seed."""
        rng, patterns = random.Random(0), self._choices * (4 * count)
        return list(dict.fromkeys(" ".join(_sample_words(choice, rng)) for choice in patterns[: 4 * count]))[:count]

    def generate_covering_sentences(self, target_words: Iterable[str] | None = None) -> list[str]:
        """Return a greedy set cover of `target_words` by sentences. The default target is `missing_words`."""
        uncovered = {word.casefold() for word in (self.missing_words if target_words is None else target_words)}
        usage_counts, sentences = Counter[str](), []
        # Lazy greedy selection: a pattern's score never rises, so only the top of the heap is scored again.
        heap = [(-math.inf, 0.0, pattern_index) for pattern_index in range(len(self._choices))]
        while uncovered and heap:
            pattern_index = heapq.heappop(heap)[2]
            words = self._expand_choice(self._choices[pattern_index], uncovered, usage_counts)
            new_word_count, novelty = _score_coverage(words, uncovered, usage_counts)
            if new_word_count and (not heap or (-new_word_count, -novelty, pattern_index) <= heap[0]):
                usage_counts.update(word.casefold() for word in words)
                uncovered -= {word.casefold() for word in words}
                sentences.append(" ".join(words))
            if new_word_count:
                heapq.heappush(heap, (-new_word_count, -novelty, pattern_index))
        return sentences

    def _expand_choice(
        self, choice: Choice, uncovered: set[str], usage_counts: Counter[str], is_inside_repeat: bool = False
    ) -> list[str]:
        """Return the expansion of `choice` that greedily maximizes `_score_coverage`.

        Only the outermost repeat is unrolled: unrolling nested ones is exponential in their depth.
        """
        words: list[str] = []
        for repetition in range(_MAX_REPEAT_COUNT if choice.repeats and not is_inside_repeat else 1):
            remaining = uncovered - {word.casefold() for word in words}
            expansions = [
                self._expand_sequence(alternative, remaining, usage_counts, is_inside_repeat or choice.repeats)
                for alternative in choice.alternatives
            ]
            best_expansion = max(expansions, key=lambda expansion: _score_coverage(expansion, remaining, usage_counts))
            if _score_coverage(best_expansion, remaining, usage_counts)[0] or not (repetition or choice.optional):
                words += best_expansion
        return words

    def _expand_sequence(
        self, items: Sequence[str | Choice], uncovered: set[str], usage_counts: Counter[str], is_inside_repeat: bool
    ) -> list[str]:
        words: list[str] = []
        for run in _group_word_runs(items):
            remaining = uncovered - {word.casefold() for word in words} if words else uncovered
            words += (
                self._expand_choice(run, remaining, usage_counts, is_inside_repeat)
                if isinstance(run, Choice)
                else self._segment_into_wordings(run)
            )
        return words

    def _segment_into_wordings(self, words: list[str]) -> list[str]:
        """Split a pattern's consecutive `words` into wordings, joining phrases and preferring enrolled ones."""
        key = tuple(words)
        if key not in self._wording_cache:
            symbols, text = self._source.symbols, " ".join(words)
            graph = build_graph([Choice((key,))], symbols.find_symbol)
            enrolled_graph = graph.filter_words(lambda symbol: symbols.get_wording(symbol) in self._enrolled)
            self._wording_cache[key] = list(
                map(symbols.get_wording, enrolled_graph.parse_sentence(text) or graph.parse_sentence(text) or words)
            )
        return self._wording_cache[key]


def _score_coverage(words: list[str], uncovered: set[str], usage_counts: Counter[str]) -> tuple[int, float]:
    """Return the number of `uncovered` words in `words`, and the negated mean usage count as a tie-breaker.

    Varied contexts make word boundaries easier to align.
    """
    folded_words = {word.casefold() for word in words}
    return len(folded_words & uncovered), -sum(usage_counts[word] for word in folded_words) / max(len(folded_words), 1)


def _group_word_runs(items: Sequence[str | Choice]) -> list[list[str] | Choice]:
    """Collect each run of consecutive words into a list, and keep the groups between the runs."""
    runs: list[list[str] | Choice] = []
    for item in items:
        if isinstance(item, str) and runs and isinstance(runs[-1], list):
            runs[-1].append(item)
        else:
            runs.append([item] if isinstance(item, str) else item)
    return runs


def _iterate_word_runs(choice: Choice) -> Iterator[list[str]]:
    """Yield every run of consecutive words in `choice`, at any depth."""
    for alternative in choice.alternatives:
        for run in _group_word_runs(alternative):
            yield from _iterate_word_runs(run) if isinstance(run, Choice) else [run]


def _sample_words(choice: Choice, rng: random.Random, is_inside_repeat: bool = False) -> Iterator[str]:
    """Yield a random expansion of `choice`. Only the outermost repeat is unrolled, to bound the length."""
    repeat_count = rng.randint(2, _MAX_REPEAT_COUNT) if choice.repeats and not is_inside_repeat else 1
    for _repetition in range(0 if choice.optional and rng.random() < 0.5 else repeat_count):
        for item in rng.choice(choice.alternatives):
            yield from [item] if isinstance(item, str) else _sample_words(item, rng, is_inside_repeat or choice.repeats)
