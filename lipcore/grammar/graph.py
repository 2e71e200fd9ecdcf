"""The word graph of a set of patterns: every path from START to END is a sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from lipcore.common.caseless import CaselessIndex, matches_caseless
from lipcore.grammar.patterns import Choice, strip_punctuation

START, END = 0, 1
_MAX_PHRASE_WORDS = 12


class Arc(NamedTuple):
    source: int
    target: int
    word: str


class Graph(NamedTuple):
    """A nondeterministic finite automaton over words, with nodes numbered from 0."""

    node_count: int  # the node count
    arcs: tuple[Arc, ...]
    epsilon_transitions: tuple[
        tuple[int, int], ...
    ]  # epsilon transitions; two passes in this order give the epsilon closure

    def filter_words(self, predicate: Callable[[str], bool]) -> "Graph":
        """Return the graph with only the arcs that lie on a START-to-END path of words that satisfy `predicate`."""
        arcs = [arc for arc in self.arcs if predicate(arc.word)]
        edges = [*(arc[:2] for arc in arcs), *self.epsilon_transitions]
        reachable, coreachable = (
            _find_reachable_nodes([START], edges),
            _find_reachable_nodes([END], [step[::-1] for step in edges]),
        )
        return self._replace(arcs=tuple(arc for arc in arcs if arc.source in reachable and arc.target in coreachable))

    def relabel(self, get_label: Callable[[str], str]) -> "Graph":
        """Return the graph with `get_label` applied to each arc's word, and duplicate arcs removed."""
        return self._replace(arcs=tuple(dict.fromkeys(arc._replace(word=get_label(arc.word)) for arc in self.arcs)))

    def parse_sentence(self, text: str, get_wording: Callable[[str], str] = str) -> list[str] | None:
        """Return the words of the path with the fewest arcs that matches `text`, or None if there is no path.

        `get_wording` maps an arc's word to the form that it has in `text`.
        """
        tokens = strip_punctuation(text).split()
        paths_by_position: list[dict[int, list[str]]] = [{START: []}, *({} for _ in tokens)]
        for position, paths_by_node in enumerate(paths_by_position):
            for source, target in self.epsilon_transitions * 2 if paths_by_node else ():
                if source in paths_by_node:
                    _keep_shortest_path(paths_by_node, target, paths_by_node[source])
            for source, target, word in self.arcs if paths_by_node else ():
                if source in paths_by_node:
                    wording = strip_punctuation(get_wording(word))
                    end = position + wording.count(" ") + 1
                    if matches_caseless(wording, " ".join(tokens[position:end])):
                        _keep_shortest_path(paths_by_position[end], target, [*paths_by_node[source], word])
        return paths_by_position[-1].get(END) or None


def build_graph(patterns: Sequence[Choice], find_symbol: Callable[[str], str | None] = lambda _text: None) -> Graph:
    """Compile `patterns`, labeling each arc with its word's symbol. A multi-word symbol adds an arc over its words."""
    unknown_words = CaselessIndex[str]()
    arcs, forward_skips, backward_skips, node_count = (
        list[Arc](),
        list[tuple[int, int]](),
        list[tuple[int, int]](),
        END + 1,
    )

    def add_node() -> int:
        nonlocal node_count
        node_count += 1
        return node_count - 1

    def add_choice(choice: Choice, source: int, target: int) -> None:
        entry_node, exit_node = (add_node(), add_node()) if choice.repeats else (source, target)
        forward_skips.extend([(source, entry_node)] * choice.repeats + [(source, target)] * choice.optional)
        for items in choice.alternatives:
            boundary_nodes = [entry_node, *(add_node() for _ in items[1:]), exit_node]
            for index, item in enumerate(items):
                if isinstance(item, Choice):
                    add_choice(item, boundary_nodes[index], boundary_nodes[index + 1])
                    continue
                label = find_symbol(item) or unknown_words.setdefault(item, item)
                arcs.append(Arc(boundary_nodes[index], boundary_nodes[index + 1], label))
                for word_count, text in _iterate_phrase_prefixes(items[index : index + _MAX_PHRASE_WORDS]):
                    if symbol := find_symbol(text):
                        arcs.append(Arc(boundary_nodes[index], boundary_nodes[index + word_count], symbol))
        if choice.repeats:
            forward_skips.append((exit_node, target))
            backward_skips.append((exit_node, entry_node))

    for pattern in patterns:
        add_choice(pattern, START, END)
    return Graph(node_count, tuple(dict.fromkeys(arcs)), (*forward_skips, *backward_skips))


def build_word_loop(words: Iterable[str]) -> Graph:
    """Return the graph that accepts any non-empty sequence of `words`."""
    entry_node, exit_node = END + 1, END + 2
    arcs = tuple(Arc(entry_node, exit_node, word) for word in dict.fromkeys(words))
    return Graph(exit_node + 1, arcs, ((START, entry_node), (exit_node, END), (exit_node, entry_node)))


def _iterate_phrase_prefixes(items: Sequence[str | Choice]) -> Iterator[tuple[int, str]]:
    """Yield the word count and text of each prefix of `items` that has two or more words and no group."""
    words = []
    for item in items:
        if isinstance(item, Choice):
            return
        words.append(item)
        if len(words) > 1:
            yield len(words), " ".join(words)


def _keep_shortest_path(paths: dict[int, list[str]], node: int, path: list[str]) -> None:
    if node not in paths or len(path) < len(paths[node]):
        paths[node] = path


def _find_reachable_nodes(stack: list[int], edges: Sequence[tuple[int, ...]]) -> set[int]:
    """Return the nodes reachable along `edges` from those in `stack`, which is consumed."""
    successors, visited = defaultdict(list), set(stack)
    for source, target in edges:
        successors[source].append(target)
    while stack:
        new_nodes = set(successors[stack.pop()]) - visited
        visited |= new_nodes
        stack += new_nodes
    return visited
