from dataclasses import replace

import pytest

from lipcore import load_profile
from lipcore.profile import store
from lipcore.profile.model import Word
from lipspike.__main__ import main

WATER = Word("water", "=1+1", "ctrl+s", "call", b"RIFF")


@pytest.fixture
def apply_word_list(profile_path, tmp_path):
    store.update_profile(profile_path, lambda profile: profile.with_words([WATER, Word("yes", "Oui, ça va")]))

    def run_words(text, profile="test"):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return main(["words", profile, str(tmp_path / "list.csv")])

    return run_words


def test_applying_printed_list_changes_nothing(apply_word_list, profile_path, capsys):
    assert main(["words", "test"]) == 0
    printed_list, original_bytes = capsys.readouterr().out, profile_path.read_bytes()
    assert printed_list.lstrip("\ufeff").splitlines()[:2] == ["word,output,action,urgent", "water,'=1+1,call,"]
    assert apply_word_list(printed_list) == 0
    assert "changed nothing" in capsys.readouterr().out and profile_path.read_bytes() == original_bytes


def test_word_list_updates_only_its_columns_and_can_be_undone(apply_word_list, profile_path, capsys):
    original_profile = load_profile(profile_path)
    assert apply_word_list("Action;Word\n;WATER\nLetter E;echo\n") == 0
    updated_profile = load_profile(profile_path)
    assert updated_profile.words == (
        replace(WATER, action=""),
        *original_profile.words[1:],
        Word("echo", action="letter e"),
    )
    assert updated_profile.missing_words == ("echo",) and len(updated_profile.takes) == len(original_profile.takes)
    assert '"echo" is new, and needs enrolment before it can be recognised.' in capsys.readouterr().err
    assert main(["undo", "test"]) == 0 and load_profile(profile_path).words == original_profile.words
    assert apply_word_list("word,output\nwater") == 0 and load_profile(profile_path).words[0] == replace(
        WATER, output=""
    )


def test_urgent_words_are_suggested_until_a_list_sets_a_flag(apply_word_list, profile_path, capsys):
    assert apply_word_list("word,output\nphone,I need suction please\nbathroom,help me") == 0
    assert main(["words", "test"]) == 0
    captured = capsys.readouterr()
    assert captured.err.count('Suggested as urgent: "bathroom", "phone".') == 2 and "Suggested" not in captured.out
    assert apply_word_list("word,urgent\nphone,TRUE\nbathroom,no") == 0
    assert main(["words", "test"]) == 0
    captured = capsys.readouterr()
    assert 'marked "phone" as urgent' in captured.out and "phone,I need suction please,,yes\n" in captured.out
    assert not captured.err
    assert apply_word_list("word,urgent\nphone,") == 0 and not load_profile(profile_path).get_word("phone").urgent


def test_ignored_columns_are_reported_on_stderr(apply_word_list, profile_path, recordings, tmp_path, capsys):
    assert apply_word_list("word,sortie,command\nphone,Hello,call") == 0
    assert 'the column "sortie" was ignored' in capsys.readouterr().err
    assert load_profile(profile_path).get_word("phone") == Word("phone", action="call")
    header, row = (recordings / "manifest.csv").read_text(encoding="utf-8").splitlines()[:2]
    (manifest := tmp_path / "manifest.csv").write_text(f"{header},output\n{recordings}/{row},Hello", encoding="utf-8")
    assert main(["enroll", "new", "--manifest", str(manifest)]) == 0
    assert 'the column "output" was ignored' in capsys.readouterr().err


def test_invalid_list_or_missing_profile_changes_nothing(apply_word_list, profile_path, capsys):
    original_bytes = profile_path.read_bytes()
    assert apply_word_list("word,action\nyes,take\nwater,fly") == 1
    assert 'line 3: "fly" is no action' in capsys.readouterr().err
    assert apply_word_list("yes", "nobody") == 1 and "no profile" in capsys.readouterr().err
    assert profile_path.read_bytes() == original_bytes and store.list_profiles() == [profile_path]
