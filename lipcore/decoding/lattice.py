"""Frame-synchronous Viterbi search over a word graph, with a filler model before and after the sentence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DecoderConfig
from lipcore.decoding.emission import LOG_ZERO
from lipcore.grammar.graph import END, START, Graph

_MAX_SKIPPED_STATES = 3  # at either end of a word


class WordArc(NamedTuple):
    word_index: int
    first_frame: int
    last_frame: int

    @property
    def frame_count(self) -> int:
        return self.last_frame + 1 - self.first_frame


class DecodingGraph(NamedTuple):
    """A word graph as arrays. Each arc has one cell for each state of its word."""

    arcs: np.ndarray  # (arcs, 3): source node, target node, word index
    epsilon_arcs: np.ndarray  # (epsilon arcs, 2): source node, target node
    cell_states: np.ndarray  # (cells,): each cell's column of the emission scores
    cell_offsets: np.ndarray  # (arcs + 1,)
    node_count: int
    start_node: int = START

    @classmethod
    def from_graph(cls, graph: Graph, words: Sequence[str], state_offsets: np.ndarray) -> "DecodingGraph":
        """Expand `graph` with the (words + 1,) `state_offsets` of an emission model of `words`."""
        word_indices = {word: index for index, word in enumerate(words)}
        arcs = np.array([(source, target, word_indices[word]) for source, target, word in graph.arcs], np.int64)
        arc_states = [np.arange(state_offsets[word], state_offsets[word + 1], dtype=np.int64) for word in arcs[:, 2]]
        epsilon_arcs = np.array(graph.epsilon_transitions, np.int64).reshape(-1, 2)
        cell_offsets = np.cumsum([0, *map(len, arc_states)], dtype=np.int64)
        return cls(arcs, epsilon_arcs, np.concatenate(arc_states), cell_offsets, graph.node_count)

    def reverse_arcs(self) -> "DecodingGraph":
        """Return the graph for time-reversed scores. The order of the arcs is reversed too."""
        reversed_arrays = (
            self.arcs[::-1, [1, 0, 2]],
            self.epsilon_arcs[::-1, ::-1],
            self.cell_states[::-1],
            self.cell_offsets[-1] - self.cell_offsets[::-1],
        )
        arcs, epsilon_arcs, cell_states, cell_offsets = map(np.ascontiguousarray, reversed_arrays)
        return DecodingGraph(arcs, epsilon_arcs, cell_states, cell_offsets, self.node_count, END)


class Lattice:
    """Row t of each table describes the search after t frames. Scores are relative to the all-filler path."""

    def __init__(
        self, graph: DecodingGraph, max_frame_count: int, config: DecoderConfig = DEFAULT_DECODER_CONFIG
    ) -> None:
        self.graph, row_count = graph, max_frame_count + 1
        self._weights = (
            float(config.sentence_self_loop_penalty),
            float(config.sentence_skip_penalty),
            float(config.sentence_insertion_penalty),
            float(config.sentence_gap_penalty),
            float(config.sentence_filler_weight),
        )
        self._cell_scores = np.empty(len(graph.cell_states), np.float32)
        self._cell_entry_rows = np.zeros(len(graph.cell_states), np.int32)
        self.node_scores = np.empty((row_count, graph.node_count), np.float32)
        self._backpointers = np.empty((row_count, graph.node_count, 2), np.int32)  # the last arc, and its exit row
        self.arc_scores = np.empty((row_count, len(graph.arcs)), np.float32)  # of the best path that exits in the row
        self.arc_entry_rows = np.empty((row_count, len(graph.arcs)), np.int32)  # where that path entered the arc
        self.reset_search()

    def reset_search(self) -> None:
        self.frame_count, self.best_cell_score = 0, LOG_ZERO
        self._cell_scores[:] = self.node_scores[0] = self.arc_scores[0] = LOG_ZERO
        self._backpointers[0] = -1
        _follow_epsilon_arcs(self.node_scores[0], self._backpointers[0], self.graph.epsilon_arcs, self.graph.start_node)

    def accept_scores(self, emission_scores: np.ndarray) -> "Lattice":
        """Advance by (frames, states) float32 `emission_scores`, and return this lattice."""
        self.best_cell_score = _advance_lattice(
            emission_scores,
            self.frame_count,
            *self._weights,
            *self.graph[:4],
            self.graph.start_node,
            self._cell_scores,
            self._cell_entry_rows,
            self.node_scores,
            self._backpointers,
            self.arc_scores,
            self.arc_entry_rows,
        )
        self.frame_count += len(emission_scores)
        return self

    def get_best_path(self) -> tuple[float, list[WordArc]]:
        """Return the score and words of the best complete sentence so far, or no words if there is none."""
        return float(self.node_scores[self.frame_count, END]), self.backtrack_from_node(self.frame_count, END)

    def is_sentence_incomplete(self, row: int) -> bool:
        """Whether, after `row` frames, a prefix scored clearly above the filler and every complete sentence."""
        return bool(self.node_scores[row, END + 1 :].max(initial=LOG_ZERO) > max(self.node_scores[row, END], 0) + 1)

    def backtrack_from_node(self, row: int, node: int) -> list[WordArc]:
        """Return the words of the best path that is at `node` after `row` frames."""
        arc, exit_row = self._backpointers[row, node].tolist()
        return self.backtrack_from_arc(exit_row, arc) if arc >= 0 else []

    def backtrack_from_arc(self, row: int, arc: int) -> list[WordArc]:
        """Return the words of the best path that exits `arc` after `row` frames."""
        entry_row, (source, _, word_index) = int(self.arc_entry_rows[row, arc]), self.graph.arcs[arc].tolist()
        return [*self.backtrack_from_node(entry_row, source), WordArc(word_index, entry_row, row - 1)]


def generate_alternatives(
    forward: Lattice, backward: Lattice, max_count: int
) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Yield the score and word indices of distinct sentences, best first.

    Each is the best path through one arc at one exit time. `backward` has searched the same frames in reverse.
    """
    frame_count, targets = forward.frame_count, forward.graph.arcs[:, 1]
    totals = _sum_through_arcs(forward, backward)
    padded = np.pad(totals, ((1, 1), (0, 0)), constant_values=LOG_ZERO)
    rows, arcs = np.nonzero((totals > LOG_ZERO / 2) & (totals >= padded[:-2]) & (totals > padded[2:]))
    visited: set[tuple[int, ...]] = set()
    for index in np.argsort(-totals[rows, arcs], kind="stable")[: 12 * max_count].tolist():
        row, arc = int(rows[index]), int(arcs[index])
        suffix = backward.backtrack_from_node(frame_count - row, targets[arc])[::-1]
        words = tuple(word_arc.word_index for word_arc in (*forward.backtrack_from_arc(row, arc), *suffix))
        if words not in visited:
            visited.add(words)
            yield float(totals[row, arc]), words
            if len(visited) == max_count:
                return


def compute_word_margins(forward: Lattice, backward: Lattice) -> list[float]:
    """For each word of the best sentence, return the score by which it beats the best sentence without that word.

    An alternative has another word at this one's midpoint, ends before it or starts after it.
    `backward` has searched the same frames in reverse.
    """
    score, word_arcs = forward.get_best_path()
    totals, entry_rows = _sum_through_arcs(forward, backward), forward.arc_entry_rows[: forward.frame_count + 1]
    margins = []
    for word_index, first_frame, last_frame in word_arcs:
        midpoint = (first_frame + last_frame) // 2
        is_alternative = (entry_rows[midpoint + 1 :] <= midpoint) & (forward.graph.arcs[:, 2] != word_index)
        substitution_score = totals[midpoint + 1 :].max(where=is_alternative, initial=LOG_ZERO)
        deletion_score = max(
            forward.node_scores[first_frame, END], backward.node_scores[forward.frame_count - last_frame - 1, START]
        )
        margins.append(score - float(max(substitution_score, deletion_score)))
    return margins


def _sum_through_arcs(forward: Lattice, backward: Lattice) -> np.ndarray:
    """Return (frames + 1, arcs): the score of the best sentence that exits each arc in each row."""
    frame_count, targets = forward.frame_count, forward.graph.arcs[:, 1]
    return forward.arc_scores[: frame_count + 1] + backward.node_scores[frame_count::-1, targets]


@jit_kernel
def _follow_epsilon_arcs(scores: np.ndarray, backpointers: np.ndarray, epsilon_arcs: np.ndarray, start: int) -> None:
    scores[start], backpointers[start, 0], backpointers[start, 1] = 0, -1, -1
    for k in range(2 * len(epsilon_arcs)):
        source, target = epsilon_arcs[k % len(epsilon_arcs), 0], epsilon_arcs[k % len(epsilon_arcs), 1]
        if scores[source] > scores[target]:
            scores[target] = scores[source]
            backpointers[target, 0], backpointers[target, 1] = backpointers[source, 0], backpointers[source, 1]


@jit_kernel
def _advance_lattice(
    emission_scores: np.ndarray,
    row: int,
    self_loop_penalty: float,
    skip_penalty: float,
    insertion_penalty: float,
    gap_penalty: float,
    filler_weight: float,
    arcs: np.ndarray,
    epsilon_arcs: np.ndarray,
    cell_states: np.ndarray,
    cell_offsets: np.ndarray,
    start_node: int,
    cell_scores: np.ndarray,
    cell_entry_rows: np.ndarray,
    node_scores: np.ndarray,
    backpointers: np.ndarray,
    arc_scores: np.ndarray,
    arc_entry_rows: np.ndarray,
) -> float:
    """Fill the tables after `row`, and return the best cell score at the last frame."""
    # cell[t, j] = max(cell[t-1, j] - self_loop, cell[t-1, j-1], cell[t-1, j-2] - skip,
    #                  node[t-1] - insertion - j * skip) + emission[t, j] - filler[t]
    self_loop, skip, best_score = np.float32(self_loop_penalty), np.float32(skip_penalty), np.float32(LOG_ZERO)
    final_node = START + END - start_node
    for frame_scores in emission_scores:
        filler, best_score = np.float32(filler_weight * max(frame_scores.max(), 0.0)), np.float32(LOG_ZERO)
        previous_nodes, current_nodes, row = node_scores[row], node_scores[row + 1], row + 1
        for node in range(len(current_nodes)):
            current_nodes[node] = previous_nodes[node] - (0 if node == final_node else gap_penalty + filler)
            backpointers[row, node, 0] = backpointers[row - 1, node, 0]
            backpointers[row, node, 1] = backpointers[row - 1, node, 1]
        for arc in range(len(arcs)):
            first, stop = cell_offsets[arc], cell_offsets[arc + 1]
            entry_score = previous_nodes[arcs[arc, 0]] - np.float32(insertion_penalty)
            exit_score, arc_entry_row = np.float32(LOG_ZERO), 0
            for j in range(stop - 1, first - 1, -1):
                score, entry_row = cell_scores[j] - self_loop, cell_entry_rows[j]
                if j > first and cell_scores[j - 1] > score:
                    score, entry_row = cell_scores[j - 1], cell_entry_rows[j - 1]
                if j > first + 1 and cell_scores[j - 2] - skip > score:
                    score, entry_row = cell_scores[j - 2] - skip, cell_entry_rows[j - 2]
                if j - first <= _MAX_SKIPPED_STATES and entry_score - skip * np.float32(j - first) > score:
                    score, entry_row = entry_score - skip * np.float32(j - first), row - 1
                score += frame_scores[cell_states[j]] - filler
                cell_scores[j], cell_entry_rows[j], best_score = score, entry_row, max(best_score, score)
                if stop - 1 - j <= _MAX_SKIPPED_STATES and score - skip * np.float32(stop - 1 - j) > exit_score:
                    exit_score, arc_entry_row = score - skip * np.float32(stop - 1 - j), entry_row
            arc_scores[row, arc], arc_entry_rows[row, arc], target = exit_score, arc_entry_row, arcs[arc, 1]
            if exit_score > current_nodes[target]:
                current_nodes[target], backpointers[row, target, 0], backpointers[row, target, 1] = exit_score, arc, row
        _follow_epsilon_arcs(current_nodes, backpointers[row], epsilon_arcs, start_node)
    return float(best_score)
