"""The application without its widgets: constructs the services, connects them, and drives their periodic updates."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from lipcore.common.i18n import N_, _
from lipcore.media.container import PlaybackOptions
from lipspike.conversation.events import TimerTicked, VisibilityChanged
from lipspike.conversation.scanning import ScanCursor
from lipspike.conversation.view_state import TalkViewState, build_view_state
from lipspike.pipeline.worker import Snapshot
from lipspike.services.alarm_service import AlarmService
from lipspike.services.capture_service import CaptureService
from lipspike.services.conversation_service import ConversationService
from lipspike.services.input_service import InputService
from lipspike.services.output_service import OutputService
from lipspike.services.profile_selector import ProfileSelector
from lipspike.services.profile_service import ProfileService
from lipspike.services.settings import SIGNALS_VIEW, TALK_VIEW, AppSettings

PREPARING_MESSAGE = N_("Getting ready (the first start takes longer)")
_TICK_INTERVAL_MS = 500
_SHORT_TICK_INTERVAL_MS = 100  # while scanning, or while text is queued for typing
_MOUTH_DEBOUNCE_S = 1.0  # a shorter tracking dropout is not shown, so that the banner does not flicker


class AppController(QObject):
    """It runs with or without a window. A window calls its methods, and redraws on its signals."""

    state_changed = Signal()  # `view_state` has been rebuilt; at least twice a second
    view_selected = Signal()  # `select_view` was called
    engine_changed = Signal()  # `profile_service.trained` has been passed to the worker
    failed = Signal(str)  # the error message of an operation that has failed
    warned = Signal(str)  # the error message of a speech or tone failure

    def __init__(
        self,
        source: str | None,
        profile_path: Path | None,
        playback: PlaybackOptions,
        is_other_application_focused: Callable[[], bool],
        start_in_talk: bool = False,
    ) -> None:
        """A `source` or `profile_path` of None selects the one used last.

        Unless `start_in_talk`, the view is the one used last, or Signals for the demo.
        """
        super().__init__()
        settings = self.settings = AppSettings(self)
        profile_service = self.profile_service = ProfileService(self)
        capture_service = CaptureService(settings, playback, lambda: profile_service.is_preparing, self)
        self.capture_service = capture_service
        if source is None:
            capture_service.open_default_source()
        else:
            capture_service.open_source(source)
        self.profile_selector = ProfileSelector(settings, capture_service, profile_service, self)
        self.profile_selector.select_profile(profile_path)
        self.conversation_service = ConversationService(
            settings, capture_service, profile_service, is_other_application_focused, self
        )
        conversation = self.conversation = self.conversation_service.conversation
        self.output_service = OutputService(settings, profile_service, conversation, self)
        self.input_service = InputService(settings, conversation, self)
        self.alarm_service = AlarmService(
            settings, capture_service, profile_service, conversation, self.output_service.speaker, self
        )
        self.is_talk_view = start_in_talk or (not capture_service.is_demo and settings.view.value == TALK_VIEW)
        self.is_minimized = False
        self.snapshot, self._mouth_tracked_at = Snapshot(), -math.inf
        self.view_state: TalkViewState = build_view_state(conversation.state)
        self._tick_timer = QTimer(self, interval=_TICK_INTERVAL_MS)
        self._connect_signals()
        self._tick_timer.start()
        self._handle_profile_change()
        self._update_state()

    @property
    def is_scanning(self) -> bool:
        return self.is_talk_view and self.settings.scanning_enabled.value

    @property
    def scan_cursor(self) -> ScanCursor | None:
        return self.input_service.scanner.cursor if self.is_scanning else None

    @property
    def is_word_board_visible(self) -> bool:
        return self.settings.word_board_visible.value or self.is_scanning or self.input_service.keypad.needs_letter_keys

    @property
    def is_mouth_visible(self) -> bool:
        return bool(self.snapshot.mouth) or time.monotonic() - self._mouth_tracked_at < _MOUTH_DEBOUNCE_S

    @property
    def needs_exclusive_keys(self) -> bool:
        """Whether the user depends on a key that a focused text field would consume."""
        return self.is_scanning or self.settings.hold_to_talk.value

    def describe_audio_status(self) -> str:
        """Return a label that says why speech or the tone would not be heard, or an empty string."""
        if self.output_service.is_muted:
            return _("Sound off")
        if self.output_service.speaker.error_message:
            return _("No sound")
        return _("No call tone") if self.alarm_service.sound.error_message else ""

    def select_view(self, is_talk_view: bool) -> None:
        """Switch to Talk or to Signals, and store the choice."""
        self.settings.view.set_value(TALK_VIEW if is_talk_view else SIGNALS_VIEW)
        self.is_talk_view = is_talk_view
        if is_talk_view:
            self.conversation.state.transcript.follow_newest()  # corrections must apply to the word on screen
            self.input_service.scanner.restart()
        self.alarm_service.schedule_tone_check(is_talk_view)
        self.view_selected.emit()
        self._update_state()

    def set_window_state(self, is_minimized: bool, is_blocked: bool) -> None:
        """`is_blocked` is true while a modal dialog is open."""
        self.is_minimized = self.capture_service.repaint_throttle.is_hidden = is_minimized
        self.conversation.dispatch(VisibilityChanged(not (is_minimized or is_blocked)))

    def save_transcript(self, path: Path) -> None:
        text = self.conversation.state.transcript.format_text()
        self.profile_service.disk_queue.submit_task(partial(path.write_text, text, encoding="utf-8"))

    def shut_down(self) -> None:
        """Complete the pending saves, and stop all threads and child processes."""
        self._tick_timer.stop()
        self.conversation_service.close()
        self.output_service.close()
        self.alarm_service.close()
        self.profile_service.close()
        self.capture_service.close()
        self.settings.flush()

    def _connect_signals(self) -> None:
        self._tick_timer.timeout.connect(partial(self.conversation.dispatch, TimerTicked()))
        for signal in (
            self.conversation_service.state_changed,
            self.input_service.changed,
            self.alarm_service.sound.changed,
            self.settings.video_alarm_enabled.changed,
        ):
            signal.connect(self._update_state)
        self.conversation_service.output_requested.connect(self.output_service.execute_effect)
        self.capture_service.snapshot_published.connect(self._handle_snapshot)
        self.profile_service.changed.connect(self._handle_profile_change)
        self.profile_service.retrained.connect(self._apply_engine)
        self.settings.scanning_enabled.changed.connect(self._select_view_for_scanning)
        self.profile_service.failed.connect(self.failed)
        self.output_service.failed.connect(self.failed)
        self.output_service.speaker.failed.connect(self.warned)
        self.alarm_service.sound.changed.connect(self._report_tone_failure)

    def _update_state(self) -> None:
        """Apply the policies that depend on the conversation's state, then emit `state_changed`."""
        state = self.conversation.state
        self.alarm_service.update_video_alarm(self.is_talk_view)
        self.view_state = build_view_state(state, self._get_suspension_reason())
        self.alarm_service.update_tone(self.view_state.alarm)
        use_short_interval = self.is_scanning or state.output.typing_queue.pending_texts
        interval_ms = _SHORT_TICK_INTERVAL_MS if use_short_interval else _TICK_INTERVAL_MS
        if interval_ms != self._tick_timer.interval():
            self._tick_timer.setInterval(interval_ms)
        if self.is_scanning and not (self.view_state.alarm or self.is_minimized):
            self.input_service.scanner.update_cursor()
        self.state_changed.emit()

    def _get_suspension_reason(self) -> str | None:
        if self.profile_service.trained_engine:
            return None
        return _(PREPARING_MESSAGE) if self.profile_service.is_preparing else _("No words yet")

    def _handle_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        if snapshot.mouth:
            previous_time, self._mouth_tracked_at = self._mouth_tracked_at, time.monotonic()
            if self._mouth_tracked_at - previous_time >= _MOUTH_DEBOUNCE_S and not self.is_minimized:
                self._update_state()

    def _handle_profile_change(self) -> None:
        self.alarm_service.schedule_tone_check(self.is_talk_view)
        if not self.profile_service.profile.enrolled:
            self._apply_engine()

    def _apply_engine(self) -> None:
        trained = self.profile_service.trained_engine
        self.capture_service.worker.set_engine(trained.engine if trained else None)
        self.capture_service.set_vocabulary(trained.engine.words if trained else ())
        self.engine_changed.emit()

    def _select_view_for_scanning(self) -> None:
        """Scanning works only in Talk."""
        self.select_view(self.settings.scanning_enabled.value or self.is_talk_view)

    def _report_tone_failure(self) -> None:
        error_message = self.alarm_service.sound.error_message
        if error_message and not self.alarm_service.is_inaudible:
            self.warned.emit(
                _("a call will be spoken, since its tone cannot play: {problem}").format(problem=error_message)
            )
