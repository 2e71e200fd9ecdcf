"""The utterance queue and the alarm tone, with the real speech process and a private PulseAudio server."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QProcess

from lipspike.speech import alarm_sound, process
from lipspike.speech.alarm_sound import AlarmSound
from lipspike.speech.process import SpeechProcess
from lipspike.speech.speaker import Speaker
from lipspike.speech.tone import create_alarm_tone
from support.qt_helpers import wait_until

# The speech process with Qt's mock engine, which logs each word. Some words inject a fault.
MOCK_PROCESS_SCRIPT = """
import os, sys, threading
from lipspike.speech import synthesizer, voice

class Engine(synthesizer.QTextToSpeech):
    def __init__(self):
        super().__init__("mock")
        self.sayingWord.connect(self.log_word)

    def log_word(self, word, *_):
        with open(sys.argv[1], "a") as log:
            print(word, file=log)
        if word == "crash":
            os._exit(1)
        if word == "error":
            self.errorOccurred.emit(self.ErrorReason.Playback, "device lost")
        if word == "stall":
            threading.Event().wait()

    def say(self, text):
        if text != "ignore":
            super().say(text)

synthesizer.create_engine = Engine
synthesizer.BASE_DURATION_S = 1
voice.main()
"""
LONG_TEXT = " ".join(["long"] * 400)


@pytest.fixture
def speaker(qapp):
    speaker = Speaker(qapp)
    speaker.undelivered_texts, speaker.error_messages, speaker.states = [], [], []
    speaker.undelivered.connect(speaker.undelivered_texts.append)
    speaker.failed.connect(speaker.error_messages.append)
    speaker.speaking.connect(speaker.states.append)
    yield speaker
    speaker.stop()


@pytest.fixture
def read_words(tmp_path, monkeypatch):
    """Selects the mock engine, and returns a function that lists the words that it has spoken."""
    log_path = tmp_path / "words"
    log_path.touch()
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", MOCK_PROCESS_SCRIPT, str(log_path)))
    return lambda: log_path.read_text().split()


class PulseServer:
    def __init__(self, directory):
        self.directory, self.address, self.processes = directory, f"unix:{directory / 'socket'}", []

    def start(self):
        protocol = f"module-native-protocol-unix socket={self.directory / 'socket'} auth-anonymous=1"
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "-L", protocol]
        environment = os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self.directory))
        self.processes.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        wait_until(lambda: self.run_pactl("info") == 0)
        self.add_sink()

    def stop(self):
        while self.processes:
            with self.processes.pop() as running_process:
                running_process.kill()

    def run_pactl(self, *arguments):
        return subprocess.run(["pactl", "-s", self.address, *arguments], capture_output=True).returncode

    def add_sink(self, name="speakers"):
        assert self.run_pactl("load-module", "module-null-sink", f"sink_name={name}", "norewinds=1") == 0

    def remove_sink(self):
        assert self.run_pactl("unload-module", "module-null-sink") == 0

    def record_sink(self):
        """Returns a function that gives the peak amplitude so far."""
        path = self.directory / "recording"
        with path.open("wb") as file:
            command = ["parec", "-s", self.address, "-d", "speakers.monitor", "--format=s16le", "--latency-msec=50"]
            self.processes.append(subprocess.Popen(command, stdout=file))
        wait_until(lambda: path.stat().st_size)
        return lambda: np.fromfile(path, np.int16).max()


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    if not (shutil.which("pulseaudio") and shutil.which("pactl")):
        pytest.skip("pulseaudio is not installed")
    server = PulseServer(tmp_path_factory.mktemp("pulse"))
    monkeypatch.setenv("PULSE_SERVER", server.address)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def alarm(qapp):
    spoken_texts = []
    alarm = AlarmSound(spoken_texts.append, qapp)
    alarm.spoken_texts, alarm.changes, alarm.events = spoken_texts, [], []
    alarm.changed.connect(lambda: alarm.changes.append(alarm.error_message))
    alarm.findChild(SpeechProcess).started.connect(lambda: alarm.events.append("started"))
    alarm.findChild(SpeechProcess).finished.connect(lambda: alarm.events.append("finished"))
    yield alarm
    alarm.close()


def wait_for_event(alarm, event):
    alarm.events.clear()
    wait_until(lambda: event in alarm.events)


def get_process_id(owner):
    (running,) = (child for child in owner.findChildren(QProcess) if child.processId())
    return running.processId()


def test_an_urgent_utterance_interrupts_and_the_queue_continues(speaker, read_words):
    speaker.speak_text(LONG_TEXT)
    speaker.speak_text("later")
    wait_until(lambda: speaker.states)
    speaker.speak_text("cannot breathe", urgent=True)
    speaker.speak_text("suction", urgent=True)
    wait_until(lambda: "later" in read_words())
    assert [word for word in read_words() if word != "long"] == ["cannot", "breathe", "suction", "later"]
    assert read_words().count("long") < 400 and not speaker.undelivered_texts and not speaker.error_messages


def test_an_urgent_utterance_does_not_interrupt_another(speaker, read_words):
    speaker.speak_text("it is very hard to breathe", urgent=True)
    wait_until(lambda: speaker.states)
    speaker.speak_text("help", urgent=True)
    wait_until(lambda: "help" in read_words())
    assert " ".join(read_words()) == "it is very hard to breathe help"


def test_an_utterance_interrupted_before_its_start_is_spoken_afterwards(speaker, read_words):
    speaker.speak_text("first")
    wait_until(lambda: speaker.states == [True, False])
    speaker.speak_text("some cold water please")
    speaker.speak_text("help", urgent=True)
    wait_until(lambda: read_words()[-5:] == ["help", "some", "cold", "water", "please"])


def test_a_real_engine_is_interrupted(speaker, speech_log):
    speaker.speak_text(LONG_TEXT)
    speaker.speak_text("queued words")
    wait_until(lambda: speaker.states)
    speaker.speak_text("urgent words", urgent=True)
    wait_until(lambda: speaker.states == [True, False] * 3)
    log = speech_log()
    assert 0 < log.find("CANCEL") < log.find("urgent words") < log.find("queued words") and not speaker.error_messages


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("crash 01632", "playback failed"),
        ("error here", "device lost"),
        ("stall here", "does not answer"),
        ("ignore", "does not answer"),
    ],
)
def test_a_failed_utterance_is_reported_and_the_queue_continues(speaker, read_words, text, message):
    for queued_text in ("before", text, "after"):
        speaker.speak_text(queued_text)
    wait_until(read_words)
    first_process_id = get_process_id(speaker)
    wait_until(lambda: "after" in read_words() and not speaker.states[-1])
    assert speaker.undelivered_texts == [text] and [message in error for error in speaker.error_messages] == [True]
    assert get_process_id(speaker) != first_process_id and speaker.error_message is None


@pytest.mark.parametrize("command", [(sys.executable, "-c", "raise SystemExit(1)"), (str(Path("/no/such/program")),)])
def test_every_utterance_is_reported_if_the_process_cannot_start(speaker, monkeypatch, command):
    monkeypatch.setattr(process, "COMMAND", command)
    speaker.speak_text("one")
    speaker.speak_text("two", create_alarm_tone())
    wait_until(lambda: len(speaker.undelivered_texts) == 2)
    assert speaker.undelivered_texts == ["one", "two"] and "no speech engine" in speaker.error_message


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have an engine")
def test_every_utterance_is_reported_without_an_engine(speaker):
    speaker.speak_text("one")
    speaker.speak_text("two")
    wait_until(lambda: speaker.undelivered_texts == ["one", "two"])
    assert "no speech engine" in speaker.error_message and not speaker.states


def test_sounds_and_speech_are_played_in_order(speaker, read_words, pulse):
    get_peak = pulse.record_sink()
    speaker.speak_text("one")
    speaker.speak_text("unspoken", create_alarm_tone())
    speaker.speak_text("three")
    wait_until(lambda: "three" in read_words())
    assert read_words() == ["one", "three"] and speaker.states[:4] == [True, False] * 2
    wait_until(lambda: get_peak() > 20_000)


def test_a_sound_that_fails_midway_falls_back_to_its_text(speaker, read_words, pulse):
    speaker.speak_text("water", create_alarm_tone())
    wait_until(lambda: speaker.states)
    pulse.remove_sink()
    wait_until(lambda: speaker.states == [True, False])
    assert read_words() == ["water"] and "playback failed" in speaker.error_messages[0]
    assert not speaker.undelivered_texts


def test_the_check_is_silent_and_the_tone_repeats(alarm, pulse):
    get_peak = pulse.record_sink()
    alarm.check()
    wait_for_event(alarm, "finished")
    assert get_peak() == 0
    alarm.check()
    alarm.start("Please come")
    wait_until(lambda: alarm.events.count("finished") == 4)
    assert get_peak() > 20_000 and not alarm.spoken_texts and not alarm.changes


def test_a_new_default_device_is_checked_at_once(alarm, pulse, monkeypatch):
    monkeypatch.setattr(alarm_sound, "CHECK_INTERVAL_MS", 10**7)
    alarm.check()
    wait_for_event(alarm, "finished")
    pulse.remove_sink()
    pulse.add_sink("auto_null")
    assert "no loudspeaker" in wait_until(lambda: alarm.error_message)
    pulse.remove_sink()
    pulse.add_sink()
    wait_until(lambda: alarm.error_message is None)
    assert len(alarm.changes) == 2 and not alarm.spoken_texts


@pytest.mark.parametrize(("break_output", "repair_output"), [("remove_sink", "add_sink"), ("stop", "start")])
def test_the_periodic_check_follows_the_output(alarm, pulse, monkeypatch, break_output, repair_output):
    monkeypatch.setattr(alarm_sound, "CHECK_INTERVAL_MS", 300)
    alarm.check()
    wait_for_event(alarm, "finished")
    getattr(pulse, break_output)()
    wait_until(lambda: alarm.error_message)
    getattr(pulse, repair_output)()
    wait_until(lambda: alarm.error_message is None)
    assert not alarm.spoken_texts


def test_a_process_that_exits_between_checks_is_replaced(alarm, pulse, monkeypatch):
    monkeypatch.setattr(alarm_sound, "CHECK_INTERVAL_MS", 10**7)
    alarm.check()
    wait_for_event(alarm, "finished")
    os.kill(get_process_id(alarm), signal.SIGKILL)
    wait_for_event(alarm, "finished")
    assert not alarm.changes


def test_a_known_failure_is_spoken_at_once_and_the_tone_is_retried(alarm, pulse):
    pulse.stop()
    alarm.check()
    wait_until(lambda: alarm.error_message)
    alarm.start("Please come")
    alarm.start("The camera is lost")
    assert alarm.spoken_texts == ["Please come"]
    wait_until(lambda: alarm.spoken_texts[1:] == ["The camera is lost"])
    pulse.start()
    get_peak = pulse.record_sink()
    wait_until(lambda: alarm.error_message is None and get_peak() > 20_000)


def test_a_tone_that_fails_midway_falls_back_to_speech(alarm, pulse):
    alarm.start("Please come")
    wait_for_event(alarm, "started")
    alarm.spoken_texts.clear()
    pulse.remove_sink()
    wait_until(lambda: alarm.spoken_texts and alarm.error_message)


def test_a_blocked_process_falls_back_before_the_watchdog(alarm, pulse, monkeypatch):
    monkeypatch.setattr(process, "RESPONSE_TIMEOUT_MS", 10**7)
    alarm.check()
    wait_for_event(alarm, "finished")
    os.kill(get_process_id(alarm), signal.SIGSTOP)
    alarm.start("Please come")
    assert wait_until(lambda: alarm.spoken_texts) == ["Please come"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the tone would play")
def test_the_fallback_is_rate_limited_and_ends_with_stop(alarm, monkeypatch):
    monkeypatch.setattr(alarm_sound, "FALLBACK_MS_PER_CHARACTER", 10**6)
    failures = []
    alarm.findChild(SpeechProcess).failed.connect(failures.append)
    alarm.start("Please come")
    wait_until(lambda: len(failures) == 3)
    alarm.stop()
    wait_until(lambda: len(failures) == 4)
    assert alarm.spoken_texts == ["Please come"] and len(alarm.changes) == 1
    alarm.close()
    assert not any(child.processId() for child in alarm.findChildren(QProcess))
