"""A widget that prompts for each word, and lets the user replay or re-record any take."""

import math
import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QProgressBar, QWidget

from lipcore.common.i18n import _
from lipcore.data.clip import Clip
from lipcore.enrollment.extraction import extract_enrollment_takes, get_speaker_similarity
from lipcore.enrollment.validation import TakeValidator, ValidationIssue, filter_valid_takes, format_issues
from lipcore.media.container import VideoFile
from lipcore.profile.model import Profile, Take
from lipspike.gui.views.big_text import BigText
from lipspike.gui.views.frame_player import FramePlayer
from lipspike.gui.views.video import VideoView
from lipspike.gui.widgets import (
    BANNER_STYLE,
    create_button,
    create_column,
    create_label,
    create_row,
    format_as_sentence,
    set_accessible_name,
)
from lipspike.pipeline.recording_session import RecordingSession
from lipspike.pipeline.worker import Snapshot, TakeRecordedEvent
from lipspike.services.capture_service import CaptureService
from lipspike.services.task_queue import TaskQueue

_ValidatedTakes = tuple[list[Take], list[ValidationIssue]]
_REJECTION_TIMEOUT_S = 2.0  # maximum delay from a priority word's result to the take of the same utterance


def _get_status_symbol(recording_session: RecordingSession, word: str, current_word: str | None) -> str:
    if word in recording_session.clips:
        return "✓"
    if word == current_word:
        return "▸"
    return "–" if word in recording_session.skipped else "·"


class TakeRecorder(QWidget):
    progress_changed = Signal()

    def __init__(self, capture_service: CaptureService, task_queue: TaskQueue, profile: Profile) -> None:
        """New takes are validated against `profile`, on `task_queue`."""
        super().__init__()
        self._capture_service, self._task_queue, self._validator = capture_service, task_queue, TakeValidator(profile)
        self._profile, self.validation_enabled = profile, bool(profile.enrolled)
        self.recording_session = RecordingSession()
        self._request_token: object = None  # identifies the pending prompt or task; None while stopped
        self.is_paused = False
        self._last_recorded_word: str | None = None
        self._last_priority_word = "", -math.inf  # (word, monotonic time) accepted during a prompt
        self.prompt_view, self.video_view = BigText(64), set_accessible_name(VideoView(), _("Camera picture"))
        self.video_view.setMinimumHeight(100)
        self.take_player = set_accessible_name(FramePlayer(), _("Replay of the take"))
        self.take_player.setMinimumHeight(72)
        self._hint_label = create_label(muted=True)
        self.progress_bar = set_accessible_name(QProgressBar(format=_("%v of %m")), _("Words recorded"))
        self._hint_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.error_label = create_label()
        self.keep_button = create_button(_("&Keep anyway"), self._accept_rejected_takes)
        self.error_label.setStyleSheet(BANNER_STYLE)
        self.word_list = set_accessible_name(QListWidget(), _("Words"))
        self.word_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.word_list.currentRowChanged.connect(self._play_selected_take)
        self.redo_button = create_button("", lambda: self.redo_words([self._replay_word or ""]))
        self.pause_button = create_button("", self._toggle_pause)
        self.skip_button = create_button(_("Sk&ip this word"), self._skip_word)
        self.side_layout = create_column((self.word_list, 3), (self.take_player, 1), self.redo_button)
        control_row = create_row(self.pause_button, self.skip_button, (self.progress_bar, 1))
        main_layout = create_column(
            (self.prompt_view, 1),
            self._hint_label,
            create_row((self.error_label, 1), self.keep_button),
            (self.video_view, 3),
            control_row,
        )
        layout = create_row((main_layout, 3), (self.side_layout, 1))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        capture_service.snapshot_published.connect(self._show_snapshot)
        capture_service.take_recorded.connect(self._handle_take)
        capture_service.take_rejected.connect(self._handle_priority_word)
        capture_service.source_changed.connect(self._handle_source_change)

    @property
    def recorded(self) -> list[tuple[str, Clip]]:
        return self.recording_session.recorded

    @property
    def is_complete(self) -> bool:
        """Whether there are takes, and every word has been recorded or skipped."""
        return bool(self.recording_session.clips) and not self.recording_session.missing_words

    @property
    def selected_word(self) -> str | None:
        index = self.word_list.currentRow()
        return self.recording_session.words[index] if 0 <= index < len(self.recording_session.words) else None

    @property
    def _replay_word(self) -> str | None:
        """The selected word if it is recorded or skipped; otherwise the last recorded word."""
        if self.selected_word in self.recording_session.clips or self.selected_word in self.recording_session.skipped:
            return self.selected_word
        return self._last_recorded_word if self._last_recorded_word in self.recording_session.clips else None

    @property
    def video_file(self) -> VideoFile | None:
        return self._capture_service.source if isinstance(self._capture_service.source, VideoFile) else None

    def start_prompting(self, words: Sequence[str]) -> None:
        """Prompt for `words`, keeping any takes already recorded for them."""
        skipped, self.is_paused = self.recording_session.skipped, False
        self.recording_session = RecordingSession(words, self.recorded)
        self.recording_session.skipped = skipped & set(words)
        self.word_list.clear()
        self.word_list.addItems(self.recording_session.words)
        self._prompt_next_word()

    def stop_prompting(self) -> None:
        self._request_token = None
        self._capture_service.set_prompt(())

    def redo_words(self, words: Sequence[str]) -> None:
        self.recording_session.redo_words(words)
        self.is_paused = False
        self._prompt_next_word()

    def pause_prompting(self) -> None:
        self.is_paused = self.recording_session.current is not None
        self._prompt_next_word()

    def _toggle_pause(self) -> None:
        self.is_paused = not self.is_paused
        self._prompt_next_word()

    def _skip_word(self) -> None:
        self.recording_session.skip_word()
        self._prompt_next_word()

    def _accept_rejected_takes(self) -> None:
        self.recording_session.accept_rejected_takes()
        self._prompt_next_word(read_file=False)

    def _handle_source_change(self) -> None:
        if self._request_token:
            self._prompt_next_word()

    def _prompt_next_word(self, read_file: bool = True) -> None:
        """Prompt for the current word. A video file cannot respond to prompts, so it is segmented in one pass."""
        word, token = None if self.is_paused else self.recording_session.current, object()
        self._request_token = token
        self._capture_service.set_prompt(
            self.recording_session.words if self.video_file else [word] if word else [], token
        )
        if word and self.video_file and read_file:
            task = partial(
                self._extract_takes,
                self._capture_service.playback.open_recording(self.video_file.path),
                self.recording_session.missing_words,
            )
            self._task_queue.submit_task(
                task, partial(self._handle_extracted_takes, token), partial(self._show_task_error, token)
            )
            self._update_widgets(_("Reading the video…"))
        else:
            self._update_widgets()

    def _extract_takes(self, video_file: VideoFile, words: list[str]) -> _ValidatedTakes:
        timed_takes = extract_enrollment_takes(
            video_file, words, speaker_similarity=get_speaker_similarity(self._profile)
        )
        return self._validate_takes([take for take, _span in timed_takes])

    def _validate_takes(self, takes: list[Take]) -> _ValidatedTakes:
        return takes, self._validator.find_issues(takes) if self.validation_enabled else []

    def _handle_extracted_takes(self, token: object, validated: _ValidatedTakes) -> None:
        if token is self._request_token:
            takes, issues = validated
            self.recording_session.accept_takes(
                {take.word or "": take.clip for take in filter_valid_takes(takes, issues)}
            )
            if rejected_clips := {
                take.word: take.clip
                for take in takes
                if take.word and take.word in self.recording_session.missing_words
            }:
                self.recording_session.reject_takes(rejected_clips, format_issues(issues))
            self._prompt_next_word(read_file=False)

    def _show_task_error(self, token: object, error_message: str) -> None:
        if token is self._request_token:
            message = _("{problem} Correct the words, or choose another source.").format(
                problem=format_as_sentence(error_message)
            )
            self._update_widgets(_("Nothing was recorded"), message)

    def _handle_priority_word(self, priority_word: str) -> None:
        self._last_priority_word = priority_word, time.monotonic()

    def _handle_take(self, event: TakeRecordedEvent) -> None:
        word, (clip, has_inner_pause) = self.recording_session.current, event.take
        if event.token is not self._request_token or word is None:
            return

        def add_validated_take(validated: _ValidatedTakes) -> None:
            if event.token is self._request_token:
                self.recording_session.add_take(word, clip, has_inner_pause, format_issues(validated[1]))
                self._last_recorded_word = word
                self._prompt_next_word()

        (priority_word, rejected_at), self._last_priority_word = self._last_priority_word, ("", -math.inf)
        if time.monotonic() - rejected_at < _REJECTION_TIMEOUT_S:
            message = _('the take of "{word:.30}" looks like "{other:.30}"').format(word=word, other=priority_word)
            add_validated_take(([], [ValidationIssue(Take(word, clip), message)]))
        elif self.validation_enabled:
            self._task_queue.submit_task(
                partial(self._validate_takes, [Take(word, clip)]),
                add_validated_take,
                partial(self._show_task_error, event.token),
            )
        else:  # bypass the task queue, which may be busy with JIT compilation
            add_validated_take(([], []))

    def _update_widgets(self, status: str = "", error_message: str = "") -> None:
        recording_session, current_word = self.recording_session, self.recording_session.current
        if current_word is None:
            status = status or (_("No more words") if recording_session.skipped else _("All recorded"))
        elif self.is_paused:
            status = _("Paused")
        self.prompt_view.show_text(status or current_word or "", muted=bool(status))
        if recording_session.rejection and not error_message:
            is_retry = current_word in recording_session.rejection.clips and not self.video_file
            reason = format_as_sentence(recording_session.rejection.message)
            self.error_label.setText(_("{problem} Say it again.").format(problem=reason) if is_retry else reason)
        else:
            self.error_label.setText(error_message)
        self.error_label.setVisible(bool(self.error_label.text()))
        self.keep_button.setVisible(recording_session.rejection is not None and not error_message)
        self._update_word_list()
        self.progress_bar.setRange(0, len(recording_session.words))
        self.progress_bar.setValue(len(recording_session.clips))
        self.pause_button.setText(_("G&o on") if self.is_paused and current_word else _("&Pause"))
        self.pause_button.setEnabled(current_word is not None and (self.is_paused or not self.video_file))
        self.skip_button.setEnabled(current_word is not None)
        self._play_selected_take()
        self.progress_changed.emit()

    def _update_word_list(self) -> None:
        recording_session, current_word = self.recording_session, self.recording_session.current
        for index, word in enumerate(recording_session.words):
            self.word_list.item(index).setText(f"{_get_status_symbol(recording_session, word, current_word)}  {word}")
        if (highlighted_word := current_word or self._last_recorded_word) in recording_session.words:
            self.word_list.setCurrentRow(recording_session.words.index(highlighted_word))

    def _play_selected_take(self) -> None:
        word, rejection = self._replay_word, self.recording_session.rejection
        rejected_clip = rejection.clips.get(self.selected_word or "") if rejection else None
        self.take_player.play_clip(rejected_clip or self.recording_session.clips.get(word or ""))
        self.redo_button.setEnabled(word is not None)
        self.redo_button.setText(
            _("&Redo this word") if word in (self.selected_word, None) else _("&Redo the last word")
        )

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self.video_view.show_snapshot(snapshot)
        if self.recording_session.current is None:
            hint = _("Select a word to replay or redo it.")
        elif self.is_paused:
            hint = _("Rest as long as you like. You can also stop here, and record the rest another day.")
        elif snapshot.speaking:
            hint = _("Reading…")
        else:
            hint = "" if self.video_file else _("Say it once, aloud or silently, then keep your lips still.")
        self._hint_label.setText(hint)
