"""The typed settings and their file format."""

import configparser

import pytest

from lipspike.conversation.scanning import DEFAULT_STEP_INTERVAL_S
from lipspike.services.settings import AppSettings

pytestmark = pytest.mark.usefixtures("qapp")

# The attribute, its default, another value, and that value's key and text in the file.
SETTINGS = [
    ("view", "talk", "signals", "view", "signals"),
    ("theme", "system", "dark", "theme", "dark"),
    ("launch_in_talk", True, False, "launch_in_talk", "false"),
    ("last_camera", "", "Cam", "source", "Cam"),
    ("last_profile", "", "anna.lipspike", "profile", "anna.lipspike"),
    ("speech_enabled", True, False, "speak", "false"),
    ("adaptation_enabled", True, False, "learn", "false"),
    ("hold_to_talk", False, True, "hold", "true"),
    ("word_board_visible", False, True, "board", "true"),
    ("video_alarm_enabled", True, False, "call_when_blind", "false"),
    ("scanning_enabled", False, True, "scan", "true"),
    ("switch", "space", "mouse", "switch", "mouse"),
    ("step_interval_s", 1.5, 2.0, "pace", "2.0"),
    ("debounce_s", 0.15, 0.5, "debounce", "0.5"),
    ("default_language", "", "fr_FR", "language", "fr_FR"),
    ("default_voice_name", "", "Marie", "voice", "Marie"),
]


def write_settings_file(home, text):
    home.mkdir(exist_ok=True)
    (home / "settings.ini").write_text(f"[General]\n{text}\n")


def read_settings_file(settings):
    settings.flush()
    parser = configparser.ConfigParser()
    parser.read(settings.path)
    return dict(parser["General"])


@pytest.mark.parametrize(("attribute", "default", "value", "key", "text"), SETTINGS)
def test_setting_is_written_under_its_key(attribute, default, value, key, text):
    settings = AppSettings()
    assert getattr(settings, attribute).value == default
    getattr(settings, attribute).set_value(value)
    assert read_settings_file(settings) == {key: text}


def test_every_setting_is_read_from_the_file(home_directory):
    write_settings_file(home_directory, "\n".join(f"{key}={text}" for *_fields, key, text in SETTINGS))
    settings = AppSettings()
    assert [getattr(settings, row[0]).value for row in SETTINGS] == [row[2] for row in SETTINGS]


def test_invalid_choices_give_the_defaults(home_directory):
    write_settings_file(home_directory, "pace=0\nswitch=pedal\nview=1,2")
    settings = AppSettings()
    assert settings.step_interval_s.value == DEFAULT_STEP_INTERVAL_S
    assert (settings.switch.value, settings.view.value) == ("space", "talk")


def test_changed_is_emitted_only_for_a_new_value():
    settings, observed_values = AppSettings(), []
    settings.switch.changed.connect(lambda: observed_values.append(settings.switch.value))
    for value in ("space", "enter", "enter", "space"):
        settings.switch.set_value(value)
    assert observed_values == ["enter", "space"]


def test_empty_text_removes_the_key(home_directory):
    write_settings_file(home_directory, "source=Cam\ntheme=dark")
    settings = AppSettings()
    settings.last_camera.set_value("")
    assert read_settings_file(settings) == {"theme": "dark"}
