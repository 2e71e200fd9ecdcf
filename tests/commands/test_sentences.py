"""End-to-end tests of sentence recognition, on the synthetic speaker and on real recordings."""

import csv

import pytest

import lipcore
from lipcore.profile.model import LEARNED
from support.fake_video import write_video

PATTERN = "my (window|shoulder|pillow) (moves|itches) [today]"
ENROLLED_SENTENCES = [
    "my window moves today",
    "my shoulder itches",
    "my pillow moves",
    "my window itches today",
    "my shoulder moves",
]
GRID_PATTERN = (
    "(bin|lay|place|set) (blue|green|red|white) (at|by|in|with) (a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q|r|s|t|u|v|x|y|z) "
    "(zero|one|two|three|four|five|six|seven|eight|nine) (again|now|please|soon)"
)


@pytest.fixture
def set_patterns(run_cli, tmp_path):
    def run_sentences(text, status=0):
        (tmp_path / "patterns.txt").write_text(text, encoding="utf-8")
        return run_cli("sentences", "me", tmp_path / "patterns.txt", status=status)

    return run_sentences


def _write_synthetic_video(path, script, seed):
    return write_video(path, (frame.rgb for frame in lipcore.SyntheticSpeaker(script, seed=seed).frames()))


def test_patterns_are_stored_printed_and_unchanged_by_invalid_file(run_cli, set_patterns):
    assert "Left out until they are enrolled: my, window, shoulder, pillow, moves, itches, today." in set_patterns(
        PATTERN
    )
    assert 'patterns.txt, line 2: the "(" at column 1 is never closed' in set_patterns("yes please\n(one|two", status=1)
    assert run_cli("sentences", "me") == f"{PATTERN}\n"
    set_patterns("")
    assert run_cli("sentences", "me") == ""


def test_unseen_sentence_and_isolated_word_are_recognized_and_learned(run_cli, set_patterns, tmp_path):
    set_patterns(PATTERN)
    script = [*ENROLLED_SENTENCES, "bathroom"]
    run_cli("enroll", "me", _write_synthetic_video(tmp_path / "a.mp4", script, 1), "--words", ",".join(script))
    assert set(lipcore.load_profile("me").enrolled) == {*" ".join(ENROLLED_SENTENCES).split(), "bathroom"}
    video = _write_synthetic_video(tmp_path / "b.mp4", ["my pillow itches today", "bathroom"], 2)
    sentence, word = run_cli("recognize", "me", video, "--json", "--learn")
    assert (sentence["word"], word["word"]) == ("my pillow itches today", "bathroom") and "words" not in word
    assert [alignment["word"] for alignment in sentence["words"]] == sentence["candidates"][0]["word"].split()
    times = [alignment[key] for alignment in sentence["words"] for key in ("start", "end")]
    assert times == sorted(times) and (times[0], times[-1]) == (sentence["start"], sentence["end"])
    learned_words = [take.word for take in lipcore.load_profile("me").takes if take.kind == LEARNED]
    assert learned_words == ["my", "pillow", "itches", "today", "bathroom"]


def _write_grid_manifest(corpora, path, is_test_set):
    """Write 30 sentences held out from the lip network, or 50 others, without word times. Return file -> text."""
    held_out_files = {row["file"] for row in csv.DictReader((corpora / "grid/manifest.csv").read_text().splitlines())}
    words_by_file = {}
    for row in csv.DictReader((corpora / "grid/all-words.csv").read_text().splitlines()):
        if (row["file"] in held_out_files) == is_test_set:
            words_by_file.setdefault(corpora / "grid" / row["file"], []).append(row["word"])
    transcripts = {file: " ".join(words) for file, words in list(words_by_file.items())[: 30 if is_test_set else 50]}
    path.write_text("file,word\n" + "".join(f"{file},{text}\n" for file, text in transcripts.items()), encoding="utf-8")
    return transcripts


def test_real_sentences_are_enrolled_without_word_times(run_cli, set_patterns, corpora_directory, tmp_path):
    set_patterns(GRID_PATTERN)
    _write_grid_manifest(corpora_directory, tmp_path / "enrolled.csv", is_test_set=False)
    run_cli("enroll", "me", "--manifest", tmp_path / "enrolled.csv")
    transcripts = _write_grid_manifest(corpora_directory, tmp_path / "tested.csv", is_test_set=True)
    for results in (
        run_cli("recognize", "me", *transcripts, "--json"),
        run_cli("recognize", "me", "--manifest", tmp_path / "tested.csv", "--json"),
    ):
        pairs = [(transcripts[corpora_directory / "grid" / line["file"]], line) for line in results]
        correct_count = sum(
            word == alignment["word"]
            for text, line in pairs
            for word, alignment in zip(text.split(), line.get("words", ()), strict=False)
        )
        assert correct_count > 0.7 * 6 * len(transcripts)
        assert sum(line["word"] not in (None, text) for text, line in pairs) <= 1


def test_sentence_protocol_splices_isolated_words(run_cli, recordings):
    (report,) = run_cli("evaluate", recordings / "manifest.csv", "--protocol", "sentences", "--json")
    assert [condition["name"].removeprefix("pauses cut out, ") for condition in report["conditions"]] == [
        "same session",
        "another session",
    ]
    assert all(condition["word_errors"] < 0.2 and condition["trials"] >= 4 for condition in report["conditions"])
    assert "only it takes --tested" in run_cli("evaluate", "a.csv", "--protocol", "live", "--tested", "b.csv", status=2)
