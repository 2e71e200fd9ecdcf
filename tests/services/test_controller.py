"""The controller and its services, with no window."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from lipcore.common.errors import LipSpikeError
from lipcore.media.container import PlaybackOptions
from lipcore.profile.actions import CALL, PAUSE
from lipcore.profile.model import Word
from lipspike.conversation.alarm import VIDEO_TIMEOUT_S, AlarmCause
from lipspike.conversation.events import AlarmAcknowledged, CommandPressed, TimerTicked
from lipspike.services.controller import AppController
from lipspike.services.settings import ENTER_SWITCH, SIGNALS_VIEW, SPACE_SWITCH, AppSettings
from lipspike.speech.alarm_sound import AlarmSound
from lipspike.speech.speaker import Speaker
from support.fake_video import MjpegTestServer
from support.qt_helpers import inject_result, record_speech, wait_until


@pytest.fixture
def tone_calls(monkeypatch):
    """The calls to the alarm tone, as tuples of the method name and its arguments."""
    calls = []
    for name in ("check", "start", "stop"):
        monkeypatch.setattr(AlarmSound, name, lambda _self, *arguments, name=name: calls.append((name, *arguments)))
    return calls


@pytest.fixture
def create_controller(qtbot, profile_path, tmp_path, monkeypatch, tone_calls):
    """A function that creates a controller. The default source is a missing file, so that no video is processed."""
    monkeypatch.setattr(Speaker, "start", lambda _self: None)
    controllers = []

    def create_started_controller(source=str(tmp_path / "missing.mp4"), profile_path=profile_path):
        controller = AppController(source, profile_path, PlaybackOptions(), is_other_application_focused=lambda: True)
        controllers.append(controller)
        if profile_path.exists():
            wait_until(lambda: controller.profile_service.trained_engine)
        return controller

    yield create_started_controller
    for controller in controllers:
        controller.shut_down()
        controller.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def freeze_clock(controller):
    """Return a function that advances the conversation's clock by a number of seconds."""
    wall_time = time.time()
    controller.conversation.state.clock.read_wall_time = lambda: wall_time

    def advance_clock(seconds):
        nonlocal wall_time
        wall_time += seconds
        controller.conversation.dispatch(TimerTicked())

    return advance_clock


def assign_call_word(controller):
    profile_service = controller.profile_service
    profile_service.edit_profile(lambda profile: profile.with_words([Word("phone", action=CALL)]))
    wait_until(lambda: profile_service.profile.get_word("phone").action)


def test_services_import_no_widgets():
    script = "import sys, lipspike.services.controller; print({'PySide6.QtGui', 'PySide6.QtWidgets'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("is_talk_view", [True, False])
def test_call_sounds_until_acknowledged_while_paused_muted_and_minimized(create_controller, tone_calls, is_talk_view):
    controller = create_controller()
    assign_call_word(controller)
    controller.select_view(is_talk_view)
    controller.settings.speech_enabled.set_value(False)
    controller.conversation.dispatch(CommandPressed(PAUSE))
    controller.set_window_state(is_minimized=True, is_blocked=True)
    tone_calls.clear()
    inject_result(controller, "phone")
    controller.conversation.dispatch(TimerTicked())
    assert tone_calls == [("start", "Please come.")] and controller.view_state.alarm.cause is AlarmCause.CALL
    controller.conversation.dispatch(AlarmAcknowledged())
    assert tone_calls[1:] == [("stop",)] and controller.view_state.alarm is None


def test_tone_is_checked_only_if_a_call_can_be_made_without_a_keyboard(create_controller, tone_calls, qtbot):
    settings = AppSettings()
    settings.view.set_value(SIGNALS_VIEW)
    controller = create_controller()
    qtbot.wait(1200)
    assert not tone_calls
    assign_call_word(controller)
    assert wait_until(lambda: tone_calls) == [("check",)]


def test_video_alarm_needs_talk_and_its_setting(create_controller):
    with MjpegTestServer() as server:
        controller = create_controller(server.url)
        wait_until(lambda: controller.snapshot.mouth)
        advance_clock = freeze_clock(controller)
        server.state = "frozen"
        wait_until(lambda: controller.conversation.state.transcript.video_lost)
        for is_talk_view, is_enabled in ((False, True), (True, False), (True, True)):
            controller.select_view(is_talk_view)
            controller.settings.video_alarm_enabled.set_value(is_enabled)
            advance_clock(VIDEO_TIMEOUT_S + 1)
            assert bool(controller.view_state.alarm) == (is_talk_view and is_enabled)


def test_speech_follows_its_setting(create_controller):
    controller = create_controller()
    spoken = record_speech(controller)
    inject_result(controller, "yes")
    controller.settings.speech_enabled.set_value(False)
    inject_result(controller, "water", 2)
    assert spoken == ["yes"] and controller.describe_audio_status() == "Sound off"


def test_keyboard_failure_disables_typing_and_is_reported(create_controller, monkeypatch):
    def type_text(text):
        raise LipSpikeError(f"cannot type {text.strip()}")

    keyboard = SimpleNamespace(type_text=type_text, close=lambda: None)
    monkeypatch.setattr("lipspike.services.output_service.open_keyboard", lambda: keyboard)
    controller, error_messages = create_controller(), []
    record_speech(controller)
    controller.failed.connect(error_messages.append)
    controller.output_service.set_typing_enabled(True)
    inject_result(controller, "yes")
    assert wait_until(lambda: error_messages) == ["cannot type yes"]
    assert not (controller.output_service.is_typing_enabled or controller.conversation.state.output.typing_enabled)


def test_scanning_selects_talk_and_stops_while_minimized(create_controller):
    controller = create_controller()
    advance_clock = freeze_clock(controller)
    controller.select_view(is_talk_view=False)
    controller.settings.scanning_enabled.set_value(True)
    assert controller.is_talk_view and controller.is_word_board_visible
    first_cursor = controller.scan_cursor
    controller.set_window_state(is_minimized=True, is_blocked=False)
    advance_clock(controller.settings.step_interval_s.value + 0.1)
    assert controller.scan_cursor == first_cursor
    controller.set_window_state(is_minimized=False, is_blocked=False)
    assert controller.scan_cursor != first_cursor


def test_space_as_the_switch_disables_hold_to_talk(create_controller):
    controller = create_controller()
    settings = controller.settings
    settings.switch.set_value(ENTER_SWITCH)
    settings.scanning_enabled.set_value(True)
    settings.hold_to_talk.set_value(True)
    assert settings.hold_to_talk.value and controller.input_service.is_hold_to_talk_available
    settings.switch.set_value(SPACE_SWITCH)
    assert not (settings.hold_to_talk.value or controller.input_service.is_hold_to_talk_available)


def test_missing_profile_requires_enrollment(create_controller, tmp_path):
    requested_paths, path = [], tmp_path / "new.lipspike"
    create_controller(profile_path=path).profile_selector.enrollment_required.connect(requested_paths.append)
    assert wait_until(lambda: requested_paths) == [path]
