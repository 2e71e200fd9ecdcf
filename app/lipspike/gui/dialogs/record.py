"""The base class of the recording dialogs, and the dialog for calibration, retakes and new words."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QWidget

from lipcore.common.i18n import _, ngettext
from lipcore.enrollment.sentences import add_takes
from lipcore.profile.model import ENROLLMENT, SAMPLE, Profile, Take
from lipcore.profile.sentences import list_enrollment_prompts
from lipspike.gui.dialogs.recorder import TakeRecorder
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.idle_timer import IdleTimer
from lipspike.gui.widgets import (
    ask_confirmation,
    create_button,
    create_column,
    create_label,
    create_row,
    format_as_sentence,
)
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_service import ProfileEdit, ProfileService

COMPLETE_TIMEOUT_S = 4.0  # delay before the automatic save, during which a take can be redone
UNANSWERED_TIMEOUT_S = 60.0  # an active prompt suppresses normal recognition output


class TakesDialog(QDialog):
    """Base class of the dialogs that record takes.

    Takes are saved only at the end, so canceling leaves the profile unchanged and a failed save loses no take. For
    hands-free use, the dialog finishes automatically `complete_timeout_s` after the last take, or after
    `UNANSWERED_TIMEOUT_S` without an accepted take.
    """

    complete_timeout_s = COMPLETE_TIMEOUT_S

    def __init__(
        self,
        capture_service: CaptureService,
        profile_service: ProfileService,
        title: str,
        parent: QWidget,
        is_new_speaker: bool,
    ) -> None:
        """With `is_new_speaker`, takes are not validated against the open profile, and may go to a new file."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self._capture_service, self._profile_service = capture_service, profile_service
        self._is_saving = self._is_closed = False
        self.recorder = TakeRecorder(
            capture_service, profile_service.compute_queue, Profile() if is_new_speaker else profile_service.profile
        )
        self.message_label, self.cancel_button = create_label(), create_button(_("Cancel"), self.reject)
        self._last_progress: object = None
        self.idle_timer = IdleTimer(self, self._handle_idle)
        self.recorder.progress_changed.connect(self._restart_idle_timer)
        capture_service.set_recording(True, is_new_speaker)

    def _save_takes(self) -> None:
        """Save the takes recorded so far."""
        raise NotImplementedError

    def _restart_idle_timer(self) -> None:
        recorder = self.recorder
        previous_progress = self._last_progress
        self._last_progress = (len(recorder.recorded), recorder.is_complete, recorder.is_paused)
        if recorder.is_paused or self._is_saving:
            self.idle_timer.stop()
        elif previous_progress != self._last_progress or not self.idle_timer.isActive():
            self.idle_timer.restart(self.complete_timeout_s if recorder.is_complete else UNANSWERED_TIMEOUT_S)

    def _handle_idle(self) -> None:
        if self.recorder.recorded:
            self._save_takes()
        else:
            self.reject()

    def _build_takes(self, kind: str) -> list[Take]:
        return [Take(None if kind == SAMPLE else word, clip, kind) for word, clip in self.recorder.recorded]

    def _begin_save(self) -> None:
        self._set_saving(True)
        self.recorder.pause_prompting()

    def _set_saving(self, is_saving: bool) -> None:
        self._is_saving = is_saving
        self.setEnabled(not is_saving)

    def _show_save_error(self, error_message: str) -> None:
        self._set_saving(False)
        self.message_label.setText(
            _("{problem} Your takes are still here: try again.").format(problem=format_as_sentence(error_message))
        )

    def reject(self) -> None:
        if self._is_saving:
            return
        if take_count := len(self.recorder.recorded):
            question = ngettext(
                "Discard the take just recorded?", "Discard the {count} takes just recorded?", take_count
            )
            ask_confirmation(
                self, question.format(count=take_count), _("Discard"), lambda: self.done(QDialog.DialogCode.Rejected)
            )
        else:
            super().reject()

    def done(self, result: int) -> None:
        self._is_closed = True
        self.idle_timer.stop()
        self.recorder.stop_prompting()
        self._capture_service.set_recording(False)
        super().done(result)
        self.deleteLater()


class RecordDialog(TakesDialog):
    """Records a take of each of `words` and adds the takes to the open profile."""

    def __init__(
        self,
        capture_service: CaptureService,
        profile_service: ProfileService,
        title: str,
        words: Sequence[str],
        kind: str,
        parent: QWidget,
        preceding_edit: ProfileEdit = lambda profile: profile,
    ) -> None:
        """`preceding_edit` is applied in the same save, before the takes are added."""
        super().__init__(capture_service, profile_service, title, parent, is_new_speaker=False)
        self._take_kind, self._preceding_edit = kind, preceding_edit
        self.save_button = create_button(_("&Save"), self._save_takes)
        self.save_button.setDefault(True)
        self.setLayout(
            create_column((self.recorder, 1), create_row((self.message_label, 1), self.cancel_button, self.save_button))
        )
        fit_to_screen(self, 860, 560)
        self.recorder.progress_changed.connect(self._update_buttons)
        self.recorder.start_prompting(words)

    def _update_buttons(self) -> None:
        self.save_button.setEnabled(bool(self.recorder.recorded))
        self.save_button.setText(_("&Save") if self.recorder.is_complete else _("&Save these"))
        if self.recorder.is_complete:
            self.save_button.setFocus()

    def _save_takes(self) -> None:
        takes = self._build_takes(self._take_kind)
        if self._profile_service.path:
            self._begin_save()
            self._profile_service.edit_profile(
                lambda profile: add_takes(self._preceding_edit(profile), takes), self.accept, self._show_save_error
            )


def record_missing_words(capture_service: CaptureService, profile_service: ProfileService, parent: QWidget) -> None:
    """Resume enrollment: prompt for any words that have no take, in isolation or in sentences."""
    if prompts := list_enrollment_prompts(profile_service.profile):
        RecordDialog(
            capture_service, profile_service, _("Record the missing words"), prompts, ENROLLMENT, parent
        ).open()
