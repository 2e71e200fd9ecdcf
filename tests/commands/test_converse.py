import json

import pytest

from lipcore import Profile, SyntheticSpeaker, enroll
from lipcore.profile import store
from lipcore.profile.model import Word
from lipspike.__main__ import main
from support.fake_video import write_video

VOCABULARY = [
    Word("water", "Water, please"),
    Word("phone", "5"),
    Word("bathroom", action="say"),
    Word("yes", action="call"),
    Word("window", action="spell"),
]


@pytest.fixture
def run_converse(tmp_path, capsys):
    words = [word.text for word in VOCABULARY]
    store.create_profile(
        store.get_profile_path("me"), enroll(Profile(), SyntheticSpeaker(words), words).with_words(VOCABULARY)
    )

    def run_script(script, *options):
        speaker, original_bytes = SyntheticSpeaker(script, seed=3), store.get_profile_path("me").read_bytes()
        video = write_video(tmp_path / "talk.mp4", (frame.rgb for frame in speaker.frames()))
        assert main(["converse", "me", str(video), *options]) == 0
        assert store.get_profile_path("me").read_bytes() == original_bytes
        return *capsys.readouterr(), speaker.spoken

    return run_script


def test_each_spoken_message_is_printed_as_one_line(run_converse):
    out, err, word_times = run_converse(["water", "window", "phone", "phone", "bathroom"], "--json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [line["text"] for line in lines] == ["Water, please", "55"] and not err
    assert all(0 < line["time"] - end < 1 for line, (*_, end) in zip(lines, list(word_times)[::4], strict=True))


def test_alarm_and_unfinished_message_are_reported_on_stderr(run_converse):
    out, err, _ = run_converse(["yes", "window", "water"])
    assert not out and "call for attention" in err and "not said by the end: Water, please" in err
