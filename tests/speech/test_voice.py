import io
import os
import sys
import wave

import numpy as np
import pytest
from PySide6.QtTextToSpeech import QTextToSpeech

from lipcore.profile.preferences import Voice
from lipspike.speech import errors, synthesizer, voice
from lipspike.speech.alarm_sound import REPEAT_INTERVAL_MS
from lipspike.speech.digits import separate_digits
from lipspike.speech.language import select_language, select_voice
from lipspike.speech.speaker import Speaker
from lipspike.speech.tone import create_alarm_tone
from support.qt_helpers import wait_until


@pytest.mark.parametrize(
    ("requested", "ui_languages", "system_default", "expected"),
    [
        ("", ["C"], "C", "en_US"),
        ("", ["xx_XX", "fr_BE"], "af_ZA", "fr_BE"),
        ("", ["fr_LU"], "af_ZA", "fr_FR"),
        ("", ["en_US"], "en_GB", "en_GB"),
        ("", ["af_NA"], "en_GB", "af_ZA"),
        ("en_US", ["fr_FR"], "en_GB", "en_US"),
        ("es_ES", ["en_US"], "en_US", "es_MX"),
        ("ja_JP", ["fr_FR"], "en_US", "fr_FR"),
    ],
)
def test_language_falls_back_to_a_variant_then_the_ui_then_english(requested, ui_languages, system_default, expected):
    available = ["C", "af_ZA", "en_GB", "en_US", "es_MX", "fr_BE", "fr_FR"]
    assert select_language(available, requested, ui_languages, system_default) == expected


def test_language_falls_back_to_the_system_default():
    assert select_language(["af_ZA", "ja_JP"], "", ["C"], "ja_JP") == "ja_JP"


def test_the_default_voice_of_another_synthesizer_is_kept():
    assert select_voice(["Alan", "English (America)"], "", ["en_US"], "Alan") == "Alan"


@pytest.mark.usefixtures("speech_log")
@pytest.mark.parametrize(
    ("locale", "requested_voice", "expected"),
    [
        ("C", Voice(), "English (America)"),
        ("zu_ZA", Voice(), "English (America)"),
        ("fr_LU", Voice(), "French (France)"),
        ("pt_BR", Voice(), "Portuguese (Brazil)"),
        ("en_US", Voice("pt_PT"), "Portuguese (Portugal)"),
        ("en_US", Voice("en_US", "English (Caribbean)"), "English (Caribbean)"),
    ],
)
def test_a_real_engine_selects_the_regional_voice(qapp, monkeypatch, locale, requested_voice, expected):
    for name, value in {"LC_ALL": locale, "LANG": locale, "LANGUAGE": ""}.items():
        monkeypatch.setenv(name, value)
    speaker, reports = Speaker(qapp), []
    speaker.voices_listed.connect(reports.append)
    speaker.set_voice(requested_voice)
    speaker.start()
    (choices,) = wait_until(lambda: reports)
    speaker.stop()
    assert choices["voice"] == expected and expected.split()[0] in choices["languages"][choices["language"]]


@pytest.mark.parametrize("listed_names", [["sapi", "mock", "winrt"], ["mock", "winrt", "sapi"]])
@pytest.mark.parametrize(("broken_name", "expected"), [("", "winrt"), ("winrt", "sapi")])
def test_the_engine_does_not_depend_on_the_listed_order(qapp, monkeypatch, listed_names, broken_name, expected):
    class FakeEngine:
        State = QTextToSpeech.State
        availableEngines = staticmethod(lambda: listed_names)

        def __init__(self, name):
            self.name = name

        def state(self):
            return self.State.Error if self.name == broken_name else self.State.Ready

    monkeypatch.setattr(synthesizer, "QTextToSpeech", FakeEngine)
    monkeypatch.setattr(synthesizer.QLocale, "setDefault", lambda _locale: None)
    assert synthesizer.create_engine().name == expected


def test_every_installed_engine_is_ranked(qapp):
    assert set(QTextToSpeech.availableEngines()) - {"mock"} <= set(synthesizer.ENGINE_NAMES)


def test_a_device_bound_engine_follows_the_default_output(qapp, monkeypatch):
    output_ids, engines, results = [b"headset"], [], []
    monkeypatch.setattr(synthesizer, "DEVICE_BOUND_ENGINE_NAMES", ("mock",))
    monkeypatch.setattr(synthesizer, "get_output_id", lambda: output_ids[-1])
    monkeypatch.setattr(synthesizer, "create_engine", lambda: engines.append(QTextToSpeech("mock")) or engines[-1])
    subject = synthesizer.Synthesizer(None)
    subject.finished.connect(lambda: results.append("finished"))
    subject.failed.connect(results.append)
    subject.configure_voice("fi_FI", "", 0.5)

    def speak_and_switch_output(next_output_id):
        subject.speak_text("hello", 0.5)
        output_ids.append(next_output_id)
        return wait_until(lambda: results).pop(), len(engines)

    assert speak_and_switch_output(b"headset") == ("finished", 1)
    assert speak_and_switch_output(b"speakers") == (errors.PLAYBACK_FAILED, 1)
    assert speak_and_switch_output(b"speakers") == ("finished", 2)
    assert (engines[1].locale().name(), engines[1].rate(), engines[1].volume()) == ("fi_FI", 0.5, 0.5)
    output_ids.append(None)
    assert speak_and_switch_output(None) == (errors.NO_OUTPUT, 3)


def test_cfrunloop_is_enabled_before_qt_starts(monkeypatch):
    name, values_at_startup = "QT_EVENT_DISPATCHER_CORE_FOUNDATION", []
    monkeypatch.setenv(name, "0")
    monkeypatch.setattr(voice, "QCoreApplication", lambda _: sys.exit(values_at_startup.append(os.environ[name])))
    with pytest.raises(SystemExit):
        voice.main()
    assert values_at_startup == ["1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ring 12345.", "ring 1 2 3 4 5."),
        ("007, then 0", "0 0 7, then 0"),
        *((text, text) for text in ("in 1984", "at 08:30", "0.05 mg", "10,000", "3.14159")),
    ],
)
def test_codes_are_spoken_digit_by_digit(text, expected):
    assert separate_digits(text) == expected


def test_the_tone_is_loud_and_ends_before_it_repeats():
    with wave.open(io.BytesIO(create_alarm_tone())) as sound:
        samples, rate = np.frombuffer(sound.readframes(sound.getnframes()), np.int16), sound.getframerate()
    assert 28_000 < samples.max() < 32_000 and np.abs(np.diff(samples.astype(int))).max() < 10_000  # nothing wraps
    assert 1000 * len(samples) / rate < REPEAT_INTERVAL_MS - 500
