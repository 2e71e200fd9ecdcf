import os
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if os.name == "nt":  # Qt's offscreen platform finds no system fonts on Windows, which inflates text widths
    os.environ["QT_QPA_FONTDIR"] = str(Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf")
os.environ["LIPSPIKE_LANGUAGE"] = "en"
os.environ |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")

from lipcore import Profile, SyntheticSpeaker, enroll
from lipcore.profile import store
from support.fake_video import WORDS, write_video

pytest_plugins = ["support.desktop_fixtures"]
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home_directory(tmp_path, monkeypatch):
    """An isolated data directory."""
    monkeypatch.setenv("LIPSPIKE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def check_no_leaked_threads():
    yield
    application_threads = [thread for thread in threading.enumerate() if thread.name in ("capture", "worker", "jobs")]
    for thread in application_threads:
        thread.join(60)
    assert not [thread.name for thread in application_threads if thread.is_alive()]


@pytest.fixture(scope="session")
def corpora_directory():
    """The directory of real recordings. The test is skipped without it."""
    directory = os.environ.get("LIPSPIKE_CORPORA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("real recordings are needed: set LIPSPIKE_CORPORA to their directory")
    return Path(directory)


@pytest.fixture(scope="session")
def profile():
    """A profile with one take of each of WORDS by the synthetic speaker."""
    return enroll(Profile(), SyntheticSpeaker(WORDS), WORDS)


@pytest.fixture
def profile_path(profile):
    """The path of `profile`, saved under the name "test"."""
    store.create_profile(store.get_profile_path("test"), profile)
    return store.get_profile_path("test")


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """A directory with manifest.csv: two sessions of two synthetic takes. takeN.mp4 is WORDS rotated by N."""
    directory, lines = tmp_path_factory.mktemp("synthetic é"), ["file,speaker,session,take,word,start,end"]
    for take in range(4):
        speaker = SyntheticSpeaker(WORDS[take:] + WORDS[:take], seed=take + 1)
        write_video(directory / f"take{take}.mp4", (frame.rgb for frame in speaker.frames()))
        prefix = f"take{take}.mp4,s,{'AB'[take // 2]},{take}"
        lines += [f"{prefix},{word},{start:.3f},{end:.3f}" for word, start, end in speaker.spoken]
    (directory / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return directory
