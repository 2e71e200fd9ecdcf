import json
import sys
import zipfile
from functools import cache
from string import ascii_lowercase

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from lipcore.common.errors import ProfileError
from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.data.result import Candidate, Result
from lipcore.evaluation import spelling
from lipcore.formats.word_lists import read_word_list
from lipcore.profile import files, store
from lipcore.profile.actions import get_letter
from lipcore.profile.model import Profile, Word
from lipcore.spelling import user_words
from lipcore.spelling.letters import LetterDistribution, build_exact_letter, compute_letter_distribution
from lipcore.spelling.speller import Speller
from lipcore.spelling.word_list import MAX_WORD_LENGTH, WordList, compute_letter_likelihoods, strip_accents
from lipspike.cli import cli

ALPHABET_PROFILE = Profile(
    (*(Word(letter, action=f"letter {letter}") for letter in ascii_lowercase), Word("undo", action="undo"))
)


def build_result(distances, confidence=0.95, profile=ALPHABET_PROFILE):
    """Return a result with the given word `distances`, and large random distances for the other words."""
    default_distances = np.random.default_rng(0).uniform(0.65, 0.9, len(profile.words))
    candidates = [
        Candidate(word.text, distances.get(word.text, default))
        for word, default in zip(profile.words, default_distances, strict=True)
    ]
    return Result(0, 1, None, confidence, tuple(sorted(candidates, key=lambda candidate: candidate.distance)))


def build_confident_letters(text):
    return [compute_letter_distribution(build_result({letter: 0.35}), ALPHABET_PROFILE) for letter in text]


def build_exact_letters(text):
    return [build_exact_letter(letter) for letter in text]


def test_substituted_letter_is_corrected():
    letters = [
        *build_confident_letters("wa"),
        compute_letter_distribution(build_result({"d": 0.5, "t": 0.55}, 0.4), ALPHABET_PROFILE),
        *build_confident_letters("er"),
    ]
    suggestions = Speller("en").suggest_words(letters)
    assert suggestions[0] == "water" and "wader" in suggestions


def test_deleted_and_inserted_letters_are_corrected():
    insertion = compute_letter_distribution(build_result({"q": 0.6}, 0.02), ALPHABET_PROFILE)
    assert Speller("en").suggest_words(build_confident_letters("hosptal"))[0] == "hospital"
    assert (
        Speller("en").suggest_words([*build_confident_letters("pil"), insertion, *build_confident_letters("low")])[0]
        == "pillow"
    )
    assert Speller("en").suggest_words(build_exact_letters("hosptal"))[0] == "hosptal"


@pytest.mark.parametrize("name", ["zorvek", "agne", "oyelaran", "kwesi"])
def test_confident_out_of_vocabulary_name_ranks_first(name):
    assert (
        Speller("en").suggest_words(build_confident_letters(name))[0]
        == Speller("en").suggest_words(build_exact_letters(name))[0]
        == name
    )


def test_completion_is_suggested_but_never_first():
    suggestions = Speller("en").suggest_words(build_confident_letters("hospit"))
    assert suggestions[:2] == ["hospit", "hospital"] and len(suggestions) == len(set(suggestions)) == 5


@pytest.mark.parametrize(
    ("language", "letters", "word"),
    [
        ("", "dont", "don't"),
        ("en-GB", "i", "I"),
        ("fr_FR", "ete", "été"),
        ("fr_FR", "jai", "j'ai"),
        ("fr_FR", "coeur", "cœur"),
        ("fr_FR", "aimé", "aimé"),
        ("de_DE", "heiss", "heiß"),
        ("de_AT", "heiß", "heiß"),
        ("de", "fusse", "füße"),
        ("de_DE", "grosser", "großer"),
        ("de_DE", "essen", "essen"),
        ("de_DE", "einfluss", "einfluss"),
        ("de_DE", "ausschlag", "ausschlag"),
        ("de_CH", "heiss", "heiss"),
        ("el_GR", "πονοσ", "πόνος"),
        ("el_GR", "μαιου", "μαΐου"),
        ("el_GR", "ζορβεκοσ", "ζορβεκος"),
        ("tr_TR", "İyi", "iyi"),
    ],
)
def test_accents_and_apostrophes_are_restored(language, letters, word):
    assert Speller(language).suggest_words(build_exact_letters(letters))[0] == word


def test_words_that_differ_only_in_sharp_s_are_distinct(profile_path):
    assert {"masse", "maße"} <= set(Speller("de").suggest_words(build_exact_letters("masse")))
    assert "heißen" in Speller("de").suggest_words(build_exact_letters("heiß"))
    assert user_words.count_message(profile_path, "die Maße der Masse") == {"die": 1, "Maße": 1, "der": 1, "Masse": 1}


@pytest.mark.parametrize(("language", "letters", "word"), [("de", "wasser", "Wasser"), ("tr", "izmir", "İzmir")])
def test_user_words_supply_capitals(language, letters, word):
    assert Speller(language, {word: 1}).suggest_words(build_exact_letters(letters))[0] == word


def test_user_words_rank_first_and_need_no_lexicon():
    letters = [
        compute_letter_distribution(build_result({"m": 0.5, "b": 0.52}, 0.4), ALPHABET_PROFILE),
        *build_confident_letters("ax"),
    ]
    assert Speller("en").suggest_words(letters)[0] == "max"
    assert Speller("en", {"Bax": 2}).suggest_words(letters)[0] == "Bax"
    assert Speller("eo", {"Saluton": 1}).suggest_words(build_exact_letters("sal")) == ["sal", "Saluton"]


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=MAX_WORD_LENGTH + 3), st.integers(2, 6))
def test_literal_spelling_is_always_suggested(text, count):
    suggestions = Speller("en").suggest_words(letters := build_exact_letters(text), count)
    assert len(suggestions) <= count
    literal = "".join(letter.best_letter for letter in letters).casefold()
    assert literal in [suggestion.casefold() for suggestion in suggestions] if text else suggestions == []


@given(
    st.lists(st.text("abc", min_size=1, max_size=5), min_size=1, max_size=8),
    st.lists(st.tuples(*3 * [st.floats(0.01, 0.99)]), min_size=1, max_size=4),
)
def test_scores_are_sums_over_every_alignment(words, probabilities):
    letters = [
        LetterDistribution((("a", a), ("b", 1 - a)), insertion, deletion) for a, insertion, deletion in probabilities
    ]

    @cache
    def compute_likelihood(word, observation_count):
        if not observation_count:
            return letters[0].deletion_probability ** len(word)
        letter = letters[observation_count - 1]
        total = compute_likelihood(word, observation_count - 1) * letter.insertion_probability
        if word:
            letter_likelihood = compute_letter_likelihoods(letter).get(word[-1], 0)
            total += compute_likelihood(word[:-1], observation_count - 1) * letter_likelihood
            if observation_count < len(letters):
                deletion_probability = letters[observation_count].deletion_probability
                total += compute_likelihood(word[:-1], observation_count) * deletion_probability
        return total

    word_list = WordList(dict.fromkeys(words, 1.0))
    word_scores, prefix_scores = word_list.score_words(letters)
    assert word_scores == pytest.approx([compute_likelihood(word, len(letters)) for word in word_list.words])
    expected_prefix_scores = [
        sum(compute_likelihood(word[:length], len(letters)) for length in range(1, len(word)))
        for word in word_list.words
    ]
    assert prefix_scores == pytest.approx(expected_prefix_scores)


def test_probabilities_sum_per_letter_and_exclude_other_words():
    profile = ALPHABET_PROFILE.with_words([Word("bravo", action="letter b")])
    letter = compute_letter_distribution(build_result({"p": 0.5, "b": 0.505, "bravo": 0.505}, 0.3, profile), profile)
    assert letter.best_letter == "b" and len(letter.probabilities) == 26
    assert sum(probability for _, probability in letter.probabilities) == pytest.approx(1)
    assert compute_letter_distribution(build_result({"undo": 0.2}), ALPHABET_PROFILE) is None
    assert compute_letter_distribution(build_result({"a": 0.3}, 0.0), ALPHABET_PROFILE) is None
    assert compute_letter_distribution(build_result({"a": 0.3}), Profile((Word("a"),))) is None
    assert compute_letter_distribution(Result(0, 1), ALPHABET_PROFILE) is None


@pytest.fixture
def profile_path():
    store.create_profile(store.get_profile_path("ann"), Profile())
    return store.get_profile_path("ann")


def test_user_word_counts_exclude_numbers_and_addresses(profile_path):
    user_words.count_message(profile_path, "Call Zorvek, I said. PIN 4821, door b12 ann@example.org")
    counts = user_words.count_message(profile_path, "«Zorvek» won’t call!")
    assert counts == {"call": 2, "Zorvek": 2, "I": 1, "said": 1, "PIN": 1, "door": 1, "won't": 1}
    assert user_words.load_counts(profile_path) == counts
    assert sys.platform == "win32" or files.get_user_words_path(profile_path).stat().st_mode & 0o777 == 0o600
    user_words.clear_counts(profile_path)
    assert user_words.load_counts(profile_path) == {} and not files.get_user_words_path(profile_path).exists()


def test_least_recently_used_words_are_evicted(profile_path, monkeypatch):
    monkeypatch.setattr(user_words, "MAX_USER_WORD_COUNT", 3)
    assert user_words.count_message(profile_path, "one two three one four") == {"three": 1, "one": 2, "four": 1}


@pytest.mark.parametrize("content", [b"", b"[1]", b"\xff{", b'{"a": "1", "b": -1, "4821": 2}', b"[" * 100_000], ids=len)
def test_corrupt_user_word_file_counts_as_empty(profile_path, content):
    files.get_user_words_path(profile_path).write_bytes(content)
    assert user_words.count_message(profile_path, "tea") == {"tea": 1}


def test_user_words_follow_rename_and_delete_but_not_export(profile_path, tmp_path):
    user_words.count_message(profile_path, "zorvek")
    renamed = store.rename_profile(profile_path, "bea")
    assert (user_words.load_counts(profile_path), user_words.load_counts(renamed)) == ({}, {"zorvek": 1})
    (tmp_path / "out").mkdir()
    store.export_profile(renamed, exported := tmp_path / "out" / "copy.lipspike")
    with zipfile.ZipFile(exported) as archive:
        assert not any(b"zorvek" in archive.read(name) for name in archive.namelist())
    assert list(exported.parent.iterdir()) == [exported]
    store.delete_profile(renamed)
    with pytest.raises(ProfileError, match="no profile"):
        user_words.count_message(renamed, "zorvek")
    assert not list(profile_path.parent.glob("*words*"))


@pytest.mark.parametrize("is_renamed", [False, True])
def test_new_profile_does_not_inherit_stale_user_words(profile_path, is_renamed):
    user_words.count_message(profile_path, "zorvek")
    profile_path.unlink()
    store.create_profile(new_path := store.get_profile_path("bea") if is_renamed else profile_path, Profile())
    if is_renamed:
        store.rename_profile(new_path, "ann")
    assert profile_path.exists() and user_words.load_counts(profile_path) == {}


@pytest.mark.parametrize(
    "file", sorted(RESOURCE_DIRECTORY.glob("words/*/alphabet.csv")), ids=lambda file: file.parent.name
)
def test_a_shipped_alphabet_has_every_letter_and_no_word_of_another_list(file):
    words = read_word_list(file)
    assert {get_letter(word.action) for word in words} >= set(ascii_lowercase)
    assert all(strip_accents(get_letter(word.action)) in strip_accents(word.text) for word in words)
    other_words = {
        word.text
        for other_file in file.parent.glob("*.csv")
        if other_file != file
        for word in read_word_list(other_file)
    }
    assert not other_words & {word.text for word in words}


def test_protocol_spells_text_from_concatenated_synthetic_clips(recordings, monkeypatch):
    monkeypatch.setattr(spelling, "TOTAL_WORD_COUNT", 4)
    command = ["evaluate", str(recordings / "manifest.csv"), "--protocol", "spelling"]
    evaluation = json.loads(CliRunner().invoke(cli, [*command, "--json"], catch_exceptions=False).stdout)
    assert 0.02 < evaluation["text_covered"] < 0.1  # four letters: e, t, a and o
    for condition in evaluation["conditions"]:
        assert (condition["words"], condition["words_first"], condition["letters_right"]) == (4, 1, 1)
    invalid_run = CliRunner().invoke(cli, [*command, "--others", str(recordings)])
    assert invalid_run.exit_code == 2 and "neither --report nor --others" in invalid_run.output
