"""Detects a reworded word whose wording can also be parsed as other words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count, product

from lipcore.grammar.graph import END, START, Arc, Graph
from lipcore.grammar.patterns import strip_punctuation

Tag = tuple[str, int] | None  # a reworded word and the index of a token in it; None for a token of any other word


def is_ambiguous(graph: Graph, vocabulary: Iterable[str], reworded: Collection[str]) -> bool:
    """Whether some text has two parses that disagree on which tokens belong to a word in `reworded`.

    A parse is a path through `graph` or one entry of `vocabulary`. The search runs over the product of the token-level
    automaton with itself, so it is at most quadratic in the size of `graph`.
    """
    if not reworded:
        return False
    transitions: dict[int, dict[str, list[tuple[int, Tag]]]] = defaultdict(dict)
    new_nodes = count(graph.node_count)
    for source, target, word in (*graph.arcs, *(Arc(START, END, text) for text in vocabulary)):
        tokens = strip_punctuation(word).casefold().split()
        nodes = [source, *(next(new_nodes) for _ in tokens[1:]), target]
        for index, token in enumerate(tokens):
            tag = (word, index) if word in reworded else None
            transitions[nodes[index]].setdefault(token, []).append((nodes[index + 1], tag))
    skips = defaultdict(list)
    for source, target in graph.epsilon_transitions:
        skips[source].append(target)

    def iterate_successors(first: int, second: int, diverged: bool) -> Iterator[tuple[int, int, bool]]:
        yield from ((target, second, diverged) for target in skips[first])
        yield from ((first, target, diverged) for target in skips[second])
        for token in transitions[first].keys() & transitions[second].keys():
            for left, right in product(transitions[first][token], transitions[second][token]):
                yield left[0], right[0], diverged or left[1] != right[1]

    stack = [(START, START, False)]
    visited = set(stack)
    while stack:
        successors = set(iterate_successors(*stack.pop())) - visited
        visited |= successors
        stack += successors
    return (END, END, True) in visited
