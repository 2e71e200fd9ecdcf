"""Runs an engine on test utterances, either segmented by their labels or live through the streaming recognizer."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lipcore.data.mouth import Observation
from lipcore.data.result import Result
from lipcore.engines.base import Engine, NBestList
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.formats.manifest import ManifestRow
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.results import FinalResult, build_result

_LIP_LEAD_S, _LIP_LAG_S = 0.25, 0.1  # labels are aligned to the audio; lip motion starts earlier and ends later
_EXCERPT_MARGIN_S = 0.6
_SECOND_TRY_GAP_S = 1.0


class Trial(NamedTuple):
    """A reference word paired with a recognition result."""

    row: ManifestRow | None  # None for an insertion
    reference: str | None  # None for an insertion
    result: Result | None  # None for a miss
    in_vocabulary: bool = True
    delay: float | None = None  # live only: seconds from the result's end time to its emission
    nbest: NBestList | None = None  # of this utterance alone, before combination with an earlier try

    def is_within_top(self, count: int) -> bool:
        """Return whether the reference is among the first `count` candidates, at any confidence."""
        return self.result is not None and self.reference in [word for word, _ in self.result.candidates[:count]]

    @property
    def hypothesis(self) -> str | None:
        """The accepted word, or None for a miss or a rejection."""
        return self.result.word if self.result else None


class TrialRun(NamedTuple):
    trials: list[Trial]
    seconds: float = 0.0  # duration of the video that was decoded live; 0 for segmented trials


def run_segmented_trials(engine: Engine, utterances: Sequence[Utterance], threshold: float) -> Iterator[Trial]:
    """Classify each utterance's test clip, with its labelled start and end."""
    for row, word, _, clip in utterances:
        nbest = engine.rank(clip) if clip else None
        result = build_result(engine, clip.start, clip.end, nbest, threshold) if clip and nbest else None
        yield Trial(row, word, result, word in engine.words, None, nbest)


def group_by_file(utterances: Iterable[Utterance]) -> dict[Path, list[Utterance]]:
    utterances_by_path = defaultdict(list)
    for utterance in utterances:
        utterances_by_path[utterance.row.path].append(utterance)
    return utterances_by_path


def collect_results(
    recognizer: StreamingRecognizer, observations: Sequence[Observation]
) -> list[tuple[FinalResult, float]]:
    """Return each final result, without its crops, and its emission time in seconds."""
    timed_results = [
        (final, time) for time, mouth in observations if (final := recognizer.accept_observation(time, mouth).final)
    ]
    timed_results += [(final, observations[-1][0]) for final in recognizer.flush()]
    return [(final._replace(crops=None), time) for final, time in timed_results]


def run_live_trials(
    recognizer: StreamingRecognizer, observations: Sequence[Observation], references: Sequence[Utterance]
) -> TrialRun:
    """Decode the unsegmented `observations`. `references` are used only for scoring."""
    return TrialRun(
        match_results(references, collect_results(recognizer, observations), recognizer.words),
        observations[-1][0] - observations[0][0] if observations else 0.0,
    )


def run_second_try_trials(
    engine: Engine, corpus: Corpus, utterances: Sequence[Utterance], threshold: float
) -> Iterator[TrialRun]:
    """Decode each utterance live. If it is missed or rejected, score the word's next take in its stead.

    The second try goes to the same recognizer, `_SECOND_TRY_GAP_S` later. The insertions of both tries count.
    """
    takes_by_word = defaultdict(list)
    for utterance in utterances:
        takes_by_word[utterance.word].append(utterance)
    for takes in takes_by_word.values():
        for first_take, second_take in zip(takes, [*takes[1:], takes[0]], strict=True):
            recognizer = StreamingRecognizer(engine, threshold)
            observations, reference = extract_excerpt(corpus, first_take, 0.0)
            run = run_live_trials(recognizer, observations, [reference])
            is_accepted = any(trial.hypothesis for trial in run.trials if trial.row)
            if observations and second_take is not first_take and not is_accepted:
                observations, reference = extract_excerpt(corpus, second_take, observations[-1][0] + _SECOND_TRY_GAP_S)
                second_run = run_live_trials(recognizer, observations, [reference])
                insertions = [trial for trial in run.trials if not trial.row]
                second_trials = [trial._replace(row=trial.row and first_take.row) for trial in second_run.trials]
                run = TrialRun(insertions + second_trials, run.seconds + second_run.seconds)
            yield run


def extract_excerpt(corpus: Corpus, utterance: Utterance, start_time: float) -> tuple[list[Observation], Utterance]:
    """Return the observations around `utterance`, shifted to begin at `start_time`, and the shifted utterance.

    The excerpt extends `_EXCERPT_MARGIN_S` to each side, or to about the midpoint of the gap to an adjacent word.
    """
    row = utterance.row
    start, end = row.start or 0.0, row.end or math.inf
    neighbors = [neighbor.row for neighbor in corpus.files[row.path] if neighbor is not utterance]
    earlier_ends = [neighbor.end for neighbor in neighbors if neighbor.end and neighbor.end <= start]
    later_starts = [neighbor.start for neighbor in neighbors if neighbor.start and neighbor.start >= end]
    excerpt_start = max([start - _EXCERPT_MARGIN_S, *((time + start) / 2 - 0.05 for time in earlier_ends)])
    excerpt_end = min([end + _EXCERPT_MARGIN_S, *((end + time) / 2 - 0.05 for time in later_starts)])
    shift_s = start_time - max(excerpt_start, 0)
    observations = [
        (time + shift_s, mouth and mouth._replace(time=time + shift_s))
        for time, mouth in corpus.get_observations(row.path)
        if excerpt_start <= time <= excerpt_end
    ]
    return observations, utterance._replace(row=row._replace(start=start + shift_s, end=end + shift_s))


class _Overlap(NamedTuple):
    """A candidate pairing. Tuple order is the order of preference, lowest first."""

    is_accepted: bool
    duration_s: float
    reference_index: int
    result_index: int


def _compute_overlap_s(row: ManifestRow, result: Result) -> float:
    """Return the seconds common to `result` and the widened label. The value is negative if they are disjoint."""
    return min((row.end or 0) + _LIP_LAG_S, result.end) - max((row.start or 0) - _LIP_LEAD_S, result.start)


def match_results(
    references: Sequence[Utterance], timed_results: Sequence[tuple[FinalResult, float]], vocabulary: Sequence[str]
) -> list[Trial]:
    """Pair references with (result, emission time) entries. Return the insertions, then a trial for each reference.

    Each result is assigned to the reference that it overlaps most. Of its results, a reference keeps an accepted one
    in preference to a rejected one, and then the longest overlap. The other results are insertions.
    """
    overlaps = [
        _Overlap(final.result.word is not None, duration_s, reference_index, result_index)
        for reference_index, reference in enumerate(references)
        for result_index, (final, _) in enumerate(timed_results)
        if (duration_s := _compute_overlap_s(reference.row, final.result)) > 0
    ]
    # In both dictionaries, the last entry in sorted order overwrites the others.
    reference_indices = {
        overlap.result_index: overlap.reference_index
        for overlap in sorted(overlaps, key=lambda overlap: overlap.duration_s)
    }
    result_indices = {
        overlap.reference_index: overlap.result_index
        for overlap in sorted(overlaps)
        if reference_indices[overlap.result_index] == overlap.reference_index
    }
    trials = [
        Trial(None, None, final.result, nbest=final.nbest)
        for result_index, (final, _) in enumerate(timed_results)
        if result_index not in result_indices.values()
    ]
    for reference_index, reference in enumerate(references):
        trial = Trial(reference.row, reference.word, None, reference.word in vocabulary)
        if reference_index in result_indices:
            final, emission_time = timed_results[result_indices[reference_index]]
            trial = trial._replace(result=final.result, delay=emission_time - final.result.end, nbest=final.nbest)
        trials.append(trial)
    return trials
