"""Rewording changes what is mouthed, and nothing that is spoken."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipcore import Profile, SyntheticSpeaker, enroll, load_profile, read_words, train, update_profile, with_patterns
from lipcore.common.errors import InputError
from lipcore.grammar.grammar import Grammar
from lipcore.grammar.graph import END, START
from lipcore.profile.changes import describe_change
from lipcore.profile.checkups import Attempt, Checkup
from lipcore.profile.model import Word
from lipcore.profile.sentence_outputs import get_sentence_outputs
from lipcore.profile.sentences import list_enrollment_prompts


def make_profile(words, *patterns):
    return with_patterns(Profile(tuple(Word(word) if isinstance(word, str) else word for word in words)), patterns)


def reword_word(profile, old_text, new_text):
    """Reword as the check-up and the wizard do."""
    return profile.with_word_changed(old_text, profile.get_word(old_text).with_wording(new_text))


def edit_text(profile, old_text, new_text):
    """Change only the text, as the Words table does."""
    return profile.with_word_changed(old_text, replace(profile.get_word(old_text), text=new_text))


def get_spoken_text(profile, text):
    word = profile.find_word(text)
    return word.spoken_text if word else " ".join(get_sentence_outputs(profile, text))


@pytest.mark.parametrize("change", [reword_word, edit_text])
@pytest.mark.parametrize(
    "word", [Word("no"), Word("no", "No."), Word("no", "No, thank you"), Word("no", action="undo")]
)
def test_a_sentence_is_unchanged_by_rewording_twice_and_back(change, word):
    original = profile = make_profile([word, "more", "water"], "no more water")
    old_text = "no"
    for new_text in ("banana", "a (big) apple", "no"):
        profile, old_text = change(profile, old_text, new_text), new_text
        assert get_sentence_outputs(profile, f"{new_text} more water") == ["no", "more", "water"]
        assert profile.get_word(new_text).spoken_text == word.spoken_text
    assert profile == original


def test_replacing_a_word_with_a_bare_one_keeps_its_sentences():
    profile = make_profile([Word("no", "No.")], "no more").with_word_changed("no", Word("banana"))
    assert get_spoken_text(profile, "banana more") == "no more"


def test_a_phrase_and_its_words_are_reworded_independently():
    profile = make_profile(["my", "leg", "left leg"], "my (leg|left leg)")
    first = reword_word(profile, "leg", "banana")
    assert Grammar(first).parse_sentence("my left leg") == ["my", "left leg"]
    assert [get_spoken_text(first, text) for text in ("my banana", "my left leg", "my leg")] == [
        "my leg",
        "my left leg",
        "",
    ]
    second = reword_word(first, "left leg", "port side")
    assert get_spoken_text(second, "my port side") == "my left leg"
    assert Grammar(second, enrolled=["my"]).missing_words == ["banana", "port side"]


@pytest.mark.parametrize(("word_text", "pattern_text"), [("don’t", "don't"), ("don't", "Don’t"), ("İlaç!", "ilaç")])
def test_apostrophes_case_and_punctuation_do_not_orphan_a_pattern_word(word_text, pattern_text):
    profile = reword_word(make_profile([word_text, "move"], f"[{pattern_text}] move"), word_text, "banana")
    assert get_spoken_text(profile, "banana move") == f"{word_text} move"
    assert list_enrollment_prompts(profile) == ["banana", "move"]


def test_a_freed_wording_can_be_reused():
    profile = make_profile(["yes", "no"], "(yes|no) please")
    for old_text, new_text in (("no", "banana"), ("yes", "no"), ("banana", "yes")):
        profile = reword_word(profile, old_text, new_text)
    assert [get_spoken_text(profile, text) for text in ("yes please", "no please")] == ["no please", "yes please"]


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [("no", "more"), ("no", "some more"), ("no", "some more water"), ("tea", "water"), ("tea", "no more water")],
)
def test_a_wording_that_would_change_a_sentence_is_rejected(old_text, new_text):
    with pytest.raises(InputError, match=f'already use "{new_text}"'):
        reword_word(make_profile(["no", "tea"], "(no|some) [more] water"), old_text, new_text)


def test_a_wording_may_repeat_words_of_the_patterns_where_it_is_unambiguous():
    profile = reword_word(make_profile(["no", "water"], "no more water"), "water", "no water")
    assert get_spoken_text(profile, "no more no water") == "no more water"


def test_corrections_of_spelling_change_what_is_spoken():
    profile = edit_text(edit_text(make_profile(["watr", "adam"], "water for adam"), "watr", "water"), "adam", "Adam")
    assert profile.words == (Word("water"), Word("Adam"))
    assert get_spoken_text(profile, "water for adam") == "water for Adam"


def test_an_alias_ends_with_its_pattern_or_when_a_new_word_has_its_text():
    profile = reword_word(make_profile(["tea"], "more tea"), "tea", "banana")
    assert with_patterns(profile, ["less tea"]).words == (Word("banana", "tea", aliases=("tea",)),)
    assert with_patterns(profile, ["more banana"]).words == (Word("banana", "tea"),)
    assert Grammar(profile.with_new_word("Tea")).parse_sentence("more tea") == ["more", "Tea"]
    assert profile.with_fields([Word("banana", "tea")], ["output"]) == profile


def test_the_check_up_history_follows_a_rewording(profile):
    def make_checkup(*pairs):
        return Checkup(1, 0.8, tuple(Attempt(prompted, nearest, 0.9) for prompted, nearest in pairs))

    history = make_checkup(("leg", "left leg"), ("my", "leg"), ("my leg", "my left leg"), ("leg my", None))
    before = replace(make_profile(["my", "leg", "left leg"], "my (leg|left leg)"), checkups=(history,))
    before = before.with_takes([replace(profile.takes[0], word="leg")])
    after = reword_word(before, "leg", "knee")
    expected = make_checkup(("knee", "left leg"), ("my", "knee"), ("my knee", "my left leg"), ("knee my", None))
    assert after.checkups == (expected,)
    assert describe_change(before, after) == 'renamed "leg" to "knee"'


def test_a_stored_rewording_is_recognized_in_a_sentence():
    profile = reword_word(make_profile([Word("no", "No."), "more", "water"], "no more water"), "no", "banana")
    texts = list_enrollment_prompts(profile)
    update_profile("reworded", lambda _stored: enroll(profile, SyntheticSpeaker(texts), texts))
    stored = load_profile("reworded")
    (result,) = read_words(SyntheticSpeaker(["banana more water"], seed=1), train(stored))
    assert get_spoken_text(stored, result.candidates[0].word) == "no more water"


TOKENS = ["no", "more", "left", "leg", "don't"]
TEXTS = st.lists(st.sampled_from(TOKENS), min_size=1, max_size=2).map(" ".join)
OUTPUTS = st.sampled_from(["", "", "No.", "5", "left", "a much longer output text"])
VOCABULARIES = st.lists(st.builds(Word, TEXTS, OUTPUTS), min_size=1, max_size=5, unique_by=lambda word: word.text)
SLOTS = st.builds(
    lambda form, texts: form.format("|".join(texts)),
    st.sampled_from(["({})", "[{}]", "({})+"]),
    st.lists(TEXTS | st.just("Don’t"), min_size=1, max_size=2),
)
PATTERNS = st.lists(st.lists(TEXTS | SLOTS, min_size=1, max_size=3).map(" ".join), min_size=1, max_size=2)
WORDINGS = st.lists(st.sampled_from([*TOKENS, "banana", "apple", "pear", "(plum)"]), min_size=1, max_size=2)
REWORDINGS = st.lists(st.tuples(st.integers(0, 4), WORDINGS.map(" ".join)), min_size=1, max_size=5)


def list_utterances(profile, max_word_count=3):
    """Map each word and short sentence to what it speaks. A word is identified by its index in the vocabulary."""
    graph, indices = profile.wording_graph, {word.text: index for index, word in enumerate(profile.words)}
    transitions = [*((source, target, (word,)) for source, target, word in graph.arcs)]
    transitions += [(source, target, ()) for source, target in graph.epsilon_transitions]
    visited, frontier = set(), {(START, ())}
    while frontier:
        visited |= frontier
        frontier = {
            (target, path + words)
            for node, path in frontier
            for source, target, words in transitions
            if source == node and len(path + words) <= max_word_count
        } - visited
    paths = {path for node, path in visited if node == END and path} | {(text,) for text in indices}
    return {tuple(indices.get(text, text) for text in path): get_spoken_text(profile, " ".join(path)) for path in paths}


@settings(max_examples=200)
@given(VOCABULARIES, PATTERNS, REWORDINGS)
def test_rewordings_leave_everything_that_can_be_spoken_unchanged(words, patterns, rewordings):
    profile = make_profile(words, *patterns)
    expected = list_utterances(profile)
    for step, (index, new_text) in enumerate(rewordings):
        old_text = profile.words[index % len(words)].text
        try:
            profile = reword_word(profile, old_text, new_text)
        except InputError:  # a wording made of unused tokens is never refused
            profile = reword_word(profile, old_text, f"unused{step}")
        assert list_utterances(profile) == expected
