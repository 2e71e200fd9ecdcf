"""End-to-end conversations from recorded video, streamed into the window. The patient presses no key."""

import time
from dataclasses import replace

import numpy as np
import pytest

from lipcore import Profile, load_profile, with_patterns
from lipcore.enrollment.extraction import extract_manifest_takes
from lipcore.formats.manifest import read_manifest
from lipcore.profile import store
from lipcore.profile.model import CALIBRATION, ENROLLMENT, LEARNED, Word
from lipspike.conversation.alarm import VIDEO_TIMEOUT_S
from lipspike.conversation.draft import IDLE_TIMEOUT_S
from lipspike.gui.dialogs.checkup import CheckupDialog, CheckupResultsDialog
from lipspike.gui.dialogs.record import RecordDialog
from support.fake_video import MjpegTestServer
from support.qt_helpers import (
    click_widget,
    dismiss_message_box,
    is_history_row_struck_out,
    press_keys,
    record_speech,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)
from support.scripted_source import ScriptedSource, load_images, split_excerpts

WATER, HOT, COLD, BREATHE = (
    "May I have some water, please?",
    "I am too hot.",
    "I am too cold.",
    "It is hard to breathe.",
)
# The corpus consists of names, so each name is assigned an output or an action.
VOCABULARY = [
    Word("Georgiana", WATER),
    Word("Shaun", HOT),
    Word("Jordan", COLD),
    Word("Darcey", BREATHE, urgent=True),
    Word("Max", "5"),
    Word("Liam", "0"),
    Word("Rob", "1"),
    Word("Sophie", action="take"),
    Word("Bradley", action="next"),
    Word("Mikhayla", action="undo"),
    Word("Teodora", action="say"),
    Word("Cameron", action="spell"),
    Word("Jonathan", action="call"),
    Word("Agne", action="pause"),
    Word("Tom", action="letter t"),
    Word("James", action="letter e"),
    Word("Adam", action="letter a"),
]
NAMES = {word.action or word.output: word.text for word in VOCABULARY}
LETTER_NAMES = [NAMES[f"letter {letter}"] for letter in "tea"]


class SimulatedPatient:
    """Plays held-out takes as the patient's utterances."""

    def __init__(self, window, source, held_out_excerpts):
        self.window, self.source, self._excerpts = window, source, held_out_excerpts
        self.state, self.spoken, self._results = window.controller.conversation.state, record_speech(window), []
        window.capture_service.result_received.connect(lambda event: self._results.append(event.result))

    def play_excerpt(self, excerpt):
        """Return the most confident result, once the excerpt has ended."""
        count = len(self._results)
        self.source.queue_excerpt(excerpt, rest_s=0.5)
        wait_until(lambda: not self.source.is_playing and self._results[count:], 20)
        return max(self._results[count:], key=lambda result: result.confidence)

    def list_excerpts(self, name):
        return [excerpt for excerpt in self._excerpts if excerpt.word == name]

    def mouth_words(self, *meanings):
        """Play each word, and retry with another take if it is not accepted."""
        for name in map(NAMES.get, meanings):
            assert any(self._is_accepted(name, self.play_excerpt(excerpt)) for excerpt in self.list_excerpts(name))

    def _is_accepted(self, name, result):
        entry = self.state.transcript.newest
        accepted = result.word or name in LETTER_NAMES or (entry and entry.result[:2] == result[:2] and entry.label)
        return accepted and result.candidates[0].word == name

    def advance_clock(self, seconds):
        read_wall_time = self.state.clock.read_wall_time
        self.state.clock.read_wall_time = lambda: read_wall_time() + seconds


@pytest.fixture(scope="module")
def session_b(corpora_directory):
    """A profile from three takes of session B, and the excerpts of two held-out takes."""
    rows = [row for row in read_manifest(corpora_directory / "names/manifest.csv") if row.session == "B"]
    takes = list(dict.fromkeys(row.take for row in rows))
    enrolled_rows = [row for row in rows if row.take in takes[:3] and row.word in NAMES.values()]
    profile = Profile().with_words(VOCABULARY).with_takes(extract_manifest_takes(enrolled_rows, ENROLLMENT))
    held_out_excerpts = [
        excerpt for take in takes[3:5] for excerpt in split_excerpts([row for row in rows if row.take == take])
    ]
    return replace(profile, voice=replace(profile.voice, language="en_GB")), held_out_excerpts


@pytest.fixture
def open_patient(open_main_window, session_b, monkeypatch):
    (profile, held_out_excerpts), source = session_b, ScriptedSource(session_b[1][0])
    monkeypatch.setattr("lipspike.speech.speaker.Speaker.start", lambda _: None)
    for method in ("check", "start"):
        monkeypatch.setattr(f"lipspike.speech.alarm_sound.AlarmSound.{method}", lambda *_: None)

    def open_window(meanings=tuple(NAMES)):
        names = [NAMES[meaning] for meaning in meanings]
        words = tuple(profile.get_word(name) for name in names)
        store.create_profile(
            store.get_profile_path("me"),
            replace(profile, words=words, takes=tuple(take for take in profile.takes if take.word in names)),
        )
        window = open_main_window(phone.url, store.get_profile_path("me"), learning=True, speaking=True, talk=True)
        wait_until(lambda: window.video.snapshot.mouth)
        return SimulatedPatient(window, source, held_out_excerpts)

    with MjpegTestServer(speaker=source) as phone:
        yield open_window


def test_hands_free_conversation(open_patient):
    patient = open_patient()
    window, state, spoken, mouth_words = patient.window, patient.state, patient.spoken, patient.mouth_words

    mouth_words(WATER)
    assert spoken == [WATER] and window.talk_view.utterance_text.text == WATER

    mouth_words(HOT, "undo", "next")  # as if a confusable word had been meant
    assert spoken[-1] == HOT and is_history_row_struck_out(window, 1)
    while state.suggestions.current != "Jordan":
        assert "Jordan" in state.suggestions.choices
        mouth_words("next")
    mouth_words("take")
    assert spoken[2:] == [COLD]

    mouth_words("spell", "letter t", "letter e", "letter a")
    assert state.suggestions.current == "tea"
    mouth_words("take", "say")
    assert spoken[3:] == ["tea"]

    mouth_words("spell", *"5501", "say")
    assert (
        spoken[4:] == ["5 5 0 1"]
        and window.talk_view.utterance_text.text == "5501"
        and not window.alarm_screen.isVisible()
    )

    mouth_words("call")
    assert window.alarm_screen.isVisible() and len(spoken) == 5


def test_calls_and_urgent_words_bypass_the_pause_and_retracted_words_are_not_kept(open_patient):
    patient = open_patient()
    window, spoken, mouth_words = patient.window, patient.spoken, patient.mouth_words
    window.profile_service.edit_profile(lambda profile: profile.without_word("Liam"))

    mouth_words("pause", WATER, BREATHE, "call")
    assert (
        spoken == [BREATHE]
        and BREATHE in window.alarm_screen.accessibleDescription()
        and window.alarm_screen.isVisible()
    )
    mouth_words("undo")
    assert not window.alarm_screen.isVisible() and window.talk_view.banner.status.word == "Paused"
    mouth_words("pause")
    wait_until(lambda: not window.profile_service.disk_queue.pending_count)
    assert not [take for take in load_profile("me").takes if take.kind == LEARNED]

    mouth_words("spell", "letter t", BREATHE, "undo", "undo", "5")
    assert spoken == [BREATHE] * 2 and window.talk_view.message.text() == "5"
    patient.advance_clock(IDLE_TIMEOUT_S)
    wait_until(lambda: spoken[2:] == ["5"] and window.talk_view.banner.status.word == "Listening", 5)
    mouth_words("undo", "undo", "say")
    assert len(spoken) == 3

    trigger_menu_item(window.profile_menu, "Undo")
    assert 'removed the word "Liam"' in dismiss_message_box("Undo")
    wait_until(lambda: "Liam" in window.profile_service.profile.enrolled and window.profile_service.trained_engine)

    patient.source.show_image(np.full((200, 400, 3), 120, np.uint8))
    wait_until(lambda: window.talk_view.banner.status.word == "No mouth in view")
    patient.advance_clock(VIDEO_TIMEOUT_S)
    wait_until(window.alarm_screen.isVisible, 5)
    assert window.alarm_screen.accessibleName() == "The mouth is out of view"
    assert window.results.transcript.format_text().count("alarm raised") == 2


@pytest.mark.parametrize(("key", "dialog_type"), [("Ctrl+L", RecordDialog), ("Ctrl+U", CheckupDialog)])
def test_call_sounds_during_and_after_a_self_closing_dialog(open_patient, monkeypatch, key, dialog_type):
    monkeypatch.setattr("lipspike.gui.dialogs.checkup.ATTENDED_TIMEOUT_S", 1.0)
    monkeypatch.setattr("lipspike.gui.dialogs.checkup.random.sample", lambda words, _count: words)
    patient = open_patient([WATER, "call", BREATHE])
    window = patient.window
    press_keys(window, key)
    recorder = wait_for_window(dialog_type).recorder

    patient.mouth_words("call")
    assert window.alarm_screen.isVisible() and window.talk_view.banner.status.word == "Listening"
    deadline = time.monotonic() + 1.5
    wait_until(lambda: time.monotonic() > deadline)
    assert not recorder.recorded
    click_widget(window.alarm_screen.acknowledge_button)
    assert window.talk_view.banner.status.word == "Recording"

    while name := recorder.recording_session.current:
        patient.play_excerpt(patient.list_excerpts(name)[0])
        wait_until(lambda: recorder.recording_session.current != name, 20)
    assert not window.alarm_screen.isVisible() and not patient.spoken
    wait_until(lambda: sum(take.kind == CALIBRATION for take in window.profile_service.profile.takes) == 3, 30)
    if dialog_type is CheckupDialog:
        wait_for_window(CheckupResultsDialog)
    wait_until(lambda: patient.state.window_visible, 10)
    patient.mouth_words("call")
    assert window.alarm_screen.isVisible()


def test_negation_and_chewing_are_not_spoken_and_an_unseen_suggestion_cannot_be_accepted(open_patient):
    patient = open_patient([WATER, HOT, COLD, "5", "take"])
    window, source = patient.window, patient.source
    window.profile_service.edit_profile(lambda profile: with_patterns(profile, ["[Mikhayla] Georgiana (Shaun|Max)"]))
    wait_until(lambda: window.profile_service.trained_engine.engine.profile.patterns)

    def splice_words(*names):
        words = (patient.list_excerpts(name)[0] for name in names)
        return [
            image
            for excerpt in words
            for image in load_images(excerpt._replace(first=excerpt.start - 0.15, last=excerpt.end))
        ]

    def play_and_wait(sequence):
        source.play_images(sequence, rest_s=2.0)
        wait_until(lambda: not source.is_playing)

    play_and_wait(splice_words("Mikhayla", "Georgiana", "Max"))  # the first stands for "don't", and has no take
    assert (
        not patient.spoken and window.talk_view.suggestion_row.keys and not window.talk_view.utterance_text.isVisible()
    )

    opening = splice_words("Jordan")[:11]
    play_and_wait((opening + opening[::-1]) * 5)
    assert not patient.spoken

    window.showMinimized()
    play_and_wait(splice_words("Mikhayla", "Georgiana", "Max"))
    patient.mouth_words("take")
    assert not patient.spoken
    window.showNormal()
    play_and_wait(opening[:1])
    patient.mouth_words("take")
    assert patient.spoken == ["Georgiana 5"]
