import json
import os
import re
import signal
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

from lipcore import SyntheticSpeaker, load_profile
from lipcore.common.errors import ProfileError
from lipcore.profile.model import LEARNED
from lipcore.tracking.tracker import MouthTracker
from lipspike.__main__ import main
from support.fake_video import WORDS, MjpegTestServer, write_video

CLI_COMMAND = [sys.executable, "-m", "lipspike"]


def test_enroll_calibrate_recognize(run_cli, recordings, tmp_path):
    run_cli("enroll", "Zoë", recordings / "take0.mp4", "--words", ",".join(WORDS))
    run_cli("calibrate", "Zoë", recordings / "take0.mp4", "--words", ",".join(WORDS).upper())
    lines = run_cli("recognize", "Zoë", recordings / "take1.mp4", "--json", "--srt", tmp_path / "out.srt")
    assert [line["word"] for line in lines] == WORDS[1:] + WORDS[:1]
    assert list(lines[0]) == ["file", "start", "end", "word", "confidence", "candidates"]
    assert list(lines[0]["candidates"][0]) == ["word", "distance"]
    assert re.findall(r"--> .*\n(.*)", (tmp_path / "out.srt").read_text()) == WORDS[1:] + WORDS[:1]


def test_second_enrollment_adds_takes_and_sets_engine(run_cli, profile_path, profile, recordings):
    run_cli("enroll", profile_path, "--manifest", recordings / "manifest.csv", "--engine", "hmm")
    updated_profile = load_profile(profile_path)
    assert [take.id for take in updated_profile.takes[:4]] == [take.id for take in profile.takes]
    assert (len(updated_profile.takes), updated_profile.engine) == (20, "hmm")


def test_word_count_mismatch_stores_nothing(run_cli, recordings, home_directory):
    assert "found 4" in run_cli("enroll", "new", recordings / "take0.mp4", "--words", "a,b", status=1)
    assert not home_directory.exists()


def test_draft_manifest_of_rejected_video_enrolls_once_labeled(run_cli, recordings, tmp_path, capsys):
    assert main(["enroll", "new", str(recordings / "take0.mp4"), "--words", "a,b,c"]) == 1
    header, *rows = capsys.readouterr().out.splitlines()
    draft = tmp_path / "draft.csv"
    draft.write_text("\n".join([header, *rows]), encoding="utf-8")
    assert "word" in run_cli("enroll", "new", "--manifest", draft, status=1)
    labeled_rows = [row.replace(",,", f",{word},") for row, word in zip(rows, WORDS, strict=True)]
    draft.write_text("\n".join([header, *labeled_rows]), encoding="utf-8")
    run_cli("enroll", "new", "--manifest", draft)
    results = run_cli("recognize", "new", recordings / "take1.mp4", "--json")
    assert [result["word"] for result in results] == WORDS[1:] + WORDS[:1]


def test_invalid_takes_need_force_and_can_be_undone(run_cli, profile_path, recordings):
    original_bytes = profile_path.read_bytes()
    for command in ("enroll", "calibrate"):
        mislabeled_command = (command, "test", recordings / "take1.mp4", "--words", ",".join(WORDS))
        assert '"water" looks like "bathroom"' in run_cli(*mislabeled_command, status=1)
    assert profile_path.read_bytes() == original_bytes
    assert re.search(r"1\.\d\d +2\.\d\d  water\n", run_cli(*mislabeled_command, "--force"))
    assert len(load_profile(profile_path).takes) == 8
    assert "added 4 calibration takes" in run_cli("undo", "test") and len(load_profile(profile_path).takes) == 4
    assert "no change to undo" in run_cli("undo", "test", status=1)


def test_calibration_reports_rejected_and_evicted_takes(run_cli, profile_path, recordings):
    command = ("calibrate", "test", recordings / "take0.mp4", "--words", "water,bathroom,yes,bathroom")
    assert 'Left out: the take of "bathroom" looks like "phone"' in run_cli(*command)
    assert [take.word for take in load_profile(profile_path).takes[4:]] == WORDS[:3]
    assert ["dropped 3 old calibration" in run_cli(*command) for _ in range(3)] == [False, False, True]


def test_recognize_manifest_prints_one_result_per_row_in_order(run_cli, profile_path, recordings, tmp_path):
    write_video(tmp_path / "dark.mp4", np.zeros((9, 64, 64, 3), np.uint8))
    rows = [line.split(",") for line in (recordings / "manifest.csv").read_text().splitlines()[:0:-5]]
    lines = [f"{recordings / row[0]},{row[5]},{row[6]}" for row in rows]
    (tmp_path / "m.csv").write_text("\n".join(["file,start,end", *lines, "dark.mp4,,"]), encoding="utf-8")
    *results, dark_result = run_cli("recognize", "test", "--manifest", tmp_path / "m.csv", "--json")
    assert [(line["word"], line["start"]) for line in results] == [(row[4], float(row[5])) for row in rows]
    assert (dark_result["file"], dark_result["word"], dark_result["confidence"], dark_result["candidates"]) == (
        "dark.mp4",
        None,
        0,
        [],
    )
    assert run_cli("inspect", tmp_path / "dark.mp4", "--json") == [
        {"frames": 9, "rate_hz": 30, "view": "none", "tracked": 0}
    ]


def _list_learned_words(profile):
    return [take.word for take in load_profile(profile).takes if take.kind == LEARNED]


def test_adaptation_is_opt_in_and_forget_can_be_undone(run_cli, profile_path, recordings):
    videos = recordings / "take1.mp4", recordings / "take2.mp4"
    run_cli("recognize", "test", videos[0])
    assert "nothing learned" in run_cli("forget", "test")
    words = [line["word"] for line in run_cli("recognize", "test", *videos, "--learn", "--json")]
    assert words == _list_learned_words(profile_path) == WORDS[1:] + WORDS[:1] + WORDS[2:] + WORDS[:2]
    assert "no change to undo" in run_cli("undo", "test", status=1)
    assert "Forgot 8 learned takes" in run_cli("forget", "test") and len(load_profile(profile_path).takes) == 4
    assert "removed 8 learned takes" in run_cli("undo", "test") and _list_learned_words(profile_path) == words


@pytest.fixture
def unpaced_capture(monkeypatch):
    """Replace the capture thread with two synthetic words, delivered without real-time pacing."""
    frames = SyntheticSpeaker(WORDS[:2], seed=3).frames()
    monkeypatch.setattr("lipspike.commands.recognize.CaptureThread", lambda source: nullcontext(frames))


def test_listen_stores_adaptation_takes(run_cli, profile_path, unpaced_capture):
    lines = run_cli("listen", "test", "--source", "demo", "--learn", "--json")
    assert [line["word"] for line in lines] == _list_learned_words(profile_path) == WORDS[:2]


def test_listen_continues_when_adaptation_takes_cannot_be_stored(profile_path, unpaced_capture, monkeypatch, capsys):
    def raise_disk_full(*_):
        raise ProfileError("the disk is full")

    monkeypatch.setattr("lipcore.profile.files.write", raise_disk_full)
    assert main(["listen", "test", "--source", "demo", "--learn"]) == 0
    out, err = capsys.readouterr()
    assert [line.split()[-1] for line in out.splitlines()] == WORDS[:2] and err.count("the disk is full") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "recognize test --manifest {one}",
        "calibrate test --manifest {one}",
        "calibrate test {video}",
        "listen test --source demo",
    ],
)
def test_tracker_receives_enrolled_speaker_similarity(
    run_cli, profile_path, recordings, tmp_path, unpaced_capture, monkeypatch, arguments
):
    header, row = (recordings / "manifest.csv").read_text().splitlines()[:2]
    (tmp_path / "one.csv").write_text(f"{header}\n{recordings / row}", encoding="utf-8")
    similarity_functions, track_frame = set(), MouthTracker.track_frame

    def record_similarity_function(tracker, frame):
        similarity_functions.add(tracker.speaker_similarity)
        return track_frame(tracker, frame)

    monkeypatch.setattr(MouthTracker, "track_frame", record_similarity_function)
    run_cli(*(part.format(one=tmp_path / "one.csv", video=recordings / "take0.mp4") for part in arguments.split()))
    (speaker_similarity,) = similarity_functions
    assert speaker_similarity(load_profile(profile_path).takes[0].clip.decode_gray().mean(axis=0)) == pytest.approx(
        1, abs=1e-3
    )


def test_pool_merges_profiles_and_refuses_to_overwrite(run_cli, profile_path, recordings):
    run_cli("enroll", "second", "--manifest", recordings / "manifest.csv")
    run_cli("pool", "guest", "test", "second")
    assert len(load_profile("guest").takes) == 20
    assert "already exists" in run_cli("pool", "test", "second", status=1)


@pytest.mark.parametrize("protocol", ["cross-session", "live", "rejection", "learning", "two-tries"])
def test_protocol_has_perfect_top1_on_synthetic_speaker(run_cli, recordings, protocol):
    (evaluation,) = run_cli("evaluate", recordings / "manifest.csv", "--protocol", protocol, "--json")
    assert evaluation["conditions"] and all(condition["top1"] == 1 for condition in evaluation["conditions"])


def test_evaluate_prints_mode_and_headline_metrics(run_cli, recordings, tmp_path):
    manifest = recordings / "one session.csv"
    manifest.write_text("\n".join((recordings / "manifest.csv").read_text().splitlines()[:9]))
    write_video(tmp_path / "dark.mp4", np.zeros((9, 64, 64, 3), np.uint8))
    options = ("--live", "--words", 2, "--others", tmp_path, "--test-brightness", 0.9, "--refilm-enrolment")
    first, *_, last = run_cli("evaluate", manifest, "--protocol", "one-pass", *options).splitlines()
    headline = r"said 100\.0% \(.*?\), wrong 0\.0%, false words a minute 0\.00, other words accepted "
    assert re.match(rf"fusion, same session, live for 0\.\d min, 4 trials: {headline}", first)
    assert last == "fusion, other videos, live for 0.0 min: false words a minute 0.00"


def test_report_is_self_contained_and_escapes_words(run_cli, recordings, tmp_path, monkeypatch):
    monkeypatch.setattr("lipcore.evaluation.experiments.KMEANS_RUN_COUNT", 2)
    manifest = recordings / "marked up.csv"
    manifest.write_text((recordings / "manifest.csv").read_text().replace("yes", "<script>{{7*7}}"))
    write_video(dark_video := tmp_path / "dark.mp4", np.zeros((9, 64, 64, 3), np.uint8))
    text = run_cli(
        "evaluate", manifest, "--protocol", "one-pass", "--others", dark_video, "--report", tmp_path / "r.html"
    )
    assert "top-1 100.0%" in text and "word times given, 16 trials: said" in text
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;{{7*7}}" in page and "<script" not in page
    assert "Word times given.\nSaid <b>" in page and "False words a minute: <b>0.00</b>" in page
    assert page.count("<svg") == 3 and not re.search(r'(src|href)="[^#]', page)


@pytest.mark.parametrize(
    ("arguments", "status", "expected_message"),
    [
        ("recognize nobody {video}", 1, "no profile at"),
        ("recognize {video} {video}", 1, "not a LipSpike profile"),
        ("recognize test", 2, "either VIDEO"),
        ("recognize test missing.mp4", 1, "missing.mp4"),
        ("recognize test {video} --engine best", 2, "best"),
        ("recognize test {video} --threshold nan", 2, "nan"),
        ("recognize test {video} --srt {video}", 1, "left as it is"),
        ("recognize test --manifest {manifest} --learn", 2, "--learn goes with VIDEO"),
        ("recognize test {video} --learn --engine stan", 1, "only fusion can"),
        ("listen test --source demo --learn --engine stan", 1, "only fusion can"),
        ("forget nobody", 1, "no profile at"),
        ("evaluate {manifest} --protocol live --others nowhere", 1, "nowhere is neither"),
        ("evaluate {manifest} --protocol live --others {home}", 1, "no videos in"),
        ("evaluate {manifest} --protocol live --refilm-enrolment", 2, "--test-noise"),
        ("evaluate {manifest} --protocol live --test-noise -1", 2, "--test-noise"),
        ("enroll test {video}", 2, "--words"),
        ("enroll test {video} --words a,,b", 1, "empty"),
        ("calibrate test {video} --words milk", 1, '"milk" is not in the vocabulary'),
        ("evaluate {manifest} --protocol speaker-independent", 1, "two speakers"),
        ("evaluate {manifest} --protocol one-pass --takes 2", 1, "more than 2 takes"),
        ("listen test --source nothing", 1, "neither a file nor a camera"),
        ("--profile test inspect {video}", 2, "after the command"),
    ],
)
def test_errors_are_one_line(run_cli, profile_path, recordings, arguments, status, expected_message):
    paths = {"video": recordings / "take0.mp4", "manifest": recordings / "manifest.csv", "home": profile_path.parent}
    assert expected_message in run_cli(*(part.format(**paths) for part in arguments.split()), status=status)


def test_dependencies_write_nothing_to_stderr(recordings):
    process = subprocess.run(
        [*CLI_COMMAND, "enroll", "x", recordings / "take0.mp4", "--words", "a"], capture_output=True
    )
    assert (process.returncode, len(process.stderr.splitlines())) == (1, 1)
    assert process.stdout.startswith(b"file,word,start,end")


def test_help_imports_no_slow_dependencies():
    script = "import sys; from lipspike.__main__ import main; main(['--help']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "recognize" in output and not {"PySide6", "pyqtgraph", "cv2", "numba", "numpy"} & set(output)


def test_cli_runs_without_numba_cache(recordings, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "ZipCacheLocator")  # it matches no source file
    process = subprocess.run(
        [*CLI_COMMAND, "inspect", recordings / "take0.mp4", "--json"], capture_output=True, check=True
    )
    assert json.loads(process.stdout)["view"] == "mouth"


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_listen_streams_results_and_reconnects(profile_path):
    with MjpegTestServer() as server:
        server.speaker.set_random_words(["bathroom"])
        command = [*CLI_COMMAND, "listen", "test", "--source", server.url, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                results = (line for line in map(json.loads, process.stdout) if line["word"])
                first_result = next(results)
                server.state = "off"
                assert "reconnecting" in process.stderr.readline()
                server.state = "on"
                reconnected_result = next(line for line in results if line["start"] > first_result["end"] + 1)
            finally:
                process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate()[1]
    assert (first_result["word"], reconnected_result["word"], process.returncode) == ("bathroom", "bathroom", 130)


def test_listen_fails_if_stream_never_opens(run_cli, profile_path):
    with MjpegTestServer() as server:
        server.state = "denied"
        assert "403" in run_cli("listen", "test", "--source", server.url, status=1)
