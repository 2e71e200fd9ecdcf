"""The check-up dialogs: one records every word, the other shows the results and recommendations."""

import random
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from lipcore.common.errors import InputError
from lipcore.common.i18n import N_, _
from lipcore.engines.registry import train
from lipcore.enrollment.checkup import (
    ADD_TAKE,
    CHECK_AGAIN,
    MOVE_MORE,
    RETAKE,
    REWORD,
    CheckupReport,
    Recommendation,
    run_checkup,
)
from lipcore.profile.checkups import WRONG
from lipcore.profile.model import ENROLLMENT, Profile
from lipcore.profile.sentences import list_calibration_prompts
from lipspike.gui.dialogs.record import RecordDialog, TakesDialog
from lipspike.gui.dialogs.threshold_slider import ThresholdSlider, format_outcome_counts
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.idle_timer import ATTENDED_TIMEOUT_S, IdleTimer
from lipspike.gui.views.history_chart import HistoryChart
from lipspike.gui.widgets import (
    ask_text,
    create_button,
    create_column,
    create_label,
    create_row,
    set_accessible_name,
    show_warning,
)
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_service import ProfileService

_RECOMMENDATION_TEXTS = {  # recommendation kind -> (text, caption of the button that applies it)
    CHECK_AGAIN: (N_("Today's take should help: check again."), ""),
    ADD_TAKE: (N_("Add a take, said as you usually say it."), N_("Add a &take")),
    RETAKE: (N_("It is weak each time: record it afresh."), N_("R&etake")),
    REWORD: (N_("It looks like “{rival:.30}”: mouth other words for it."), N_("Re&word it…")),
    MOVE_MORE: (N_("The lips hardly move: mouth a longer phrase for it."), N_("Re&word it…")),
}


class CheckupDialog(TakesDialog):
    """Records one take of each word, evaluates the takes and opens `ResultsDialog`."""

    def __init__(self, capture_service: CaptureService, profile_service: ProfileService, parent: QWidget) -> None:
        super().__init__(capture_service, profile_service, _("Check-up"), parent, is_new_speaker=False)
        self._main_window, self.finish_button = parent, create_button(_("&Show how it went"), self._save_takes)
        self.finish_button.setDefault(True)
        self.setLayout(
            create_column(
                (self.recorder, 1), create_row((self.message_label, 1), self.cancel_button, self.finish_button)
            )
        )
        fit_to_screen(self, 860, 560)
        self.recorder.validation_enabled = False  # rejecting misrecognized takes would bias the check-up
        self.recorder.progress_changed.connect(self._update_buttons)
        words = list_calibration_prompts(profile_service.profile)
        self.recorder.start_prompting(words if self.recorder.video_file else random.sample(words, len(words)))

    def _update_buttons(self) -> None:
        self.finish_button.setEnabled(bool(self.recorder.recorded))
        if self.recorder.is_complete:
            self.finish_button.setFocus()

    def _save_takes(self) -> None:
        profile = self._profile_service.profile
        trained = self._profile_service.trained_engine
        recorded = self.recorder.recorded
        self._begin_save()
        self._profile_service.compute_queue.submit_task(
            lambda: run_checkup(train(profile, previous=trained.engine if trained else None), recorded),
            self._save_report,
            self._show_save_error,
        )

    def _save_report(self, report: CheckupReport) -> None:
        def show_results() -> None:
            self.accept()
            CheckupResultsDialog(self._capture_service, self._profile_service, self._main_window, report).open()

        self._profile_service.edit_profile(report.apply_to_profile, show_results, self._show_save_error)


class CheckupResultsDialog(QDialog):
    """Shows the check-up history and the threshold slider, plus the recommendations of `report`, if given."""

    def __init__(
        self,
        capture_service: CaptureService,
        profile_service: ProfileService,
        parent: QWidget,
        report: CheckupReport | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Check-up"))
        self._capture_service, self._profile_service = capture_service, profile_service
        self._recommendations = list(report.recommendations) if report else []
        self._attempts = report.checkup.attempts if report else ()
        checkups = profile_service.profile.checkups
        self.summary_label = create_label(
            format_outcome_counts(checkups[-1], checkups[-1].threshold) if checkups else _("No check-up yet"), 1.6
        )
        self.note_label = create_label(_get_report_note(report) if report else "", muted=True)
        self.recommendation_list = set_accessible_name(QListWidget(), _("Weak words"))
        self.history_chart = HistoryChart(checkups)
        self.threshold_slider = ThresholdSlider(profile_service)
        self.recommendation_list.setWordWrap(True)
        self.recommendation_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recommendation_list.addItems(
            [
                _format_recommendation(recommendation, report.checkup.threshold)
                for recommendation in self._recommendations
            ]
            if report
            else []
        )
        self.action_button = create_button("", self._apply_recommendation)
        self.close_button = create_button(_("Done"), self._save_and_close)
        self.close_button.setDefault(True)
        results_row = create_row((self.recommendation_list, 3), (self.history_chart, 2))
        self.setLayout(
            create_column(
                self.summary_label,
                self.note_label,
                (results_row, 1),
                self.threshold_slider,
                create_row(self.action_button, None, self.close_button),
            )
        )
        self.recommendation_list.setVisible(bool(self._recommendations))
        self.history_chart.setVisible(bool(checkups))
        fit_to_screen(self, 860 if self._recommendations else 560, 440 if checkups else 200)
        self.recommendation_list.currentRowChanged.connect(self._update_action_button)
        self.action_button.hide()
        self.recommendation_list.setCurrentRow(0)
        self.finished.connect(self.deleteLater)
        self.idle_timer = IdleTimer(self, self.reject)
        if report:  # opened automatically, and covers the Talk view
            self.idle_timer.restart(ATTENDED_TIMEOUT_S)

    def _update_action_button(self, index: int) -> None:
        caption = _RECOMMENDATION_TEXTS[self._recommendations[index].kind][1]
        self.action_button.setText(caption and _(caption))
        self.action_button.setVisible(bool(caption))

    def _save_and_close(self) -> None:
        self.threshold_slider.save_threshold()
        self.accept()

    def _apply_recommendation(self) -> None:
        (word, *_rest), kind, _confused_word = self._recommendations[self.recommendation_list.currentRow()]
        if kind in (REWORD, MOVE_MORE):
            ask_text(self, _("What will you mouth instead?"), partial(self._open_record_dialog, word, True), word)
        else:
            self._open_record_dialog(word, kind == RETAKE, word)

    def _open_record_dialog(self, word: str, replace_takes: bool, wording: str) -> None:
        """Record a take of `wording`. With `replace_takes`, the save deletes the takes of `word` and rewords it."""

        def apply_rewording(profile: Profile) -> Profile:
            if not replace_takes:
                return profile
            old_take_ids = [take.id for take in profile.takes if take.word == word]
            return profile.without_takes(old_take_ids).with_word_changed(
                word, profile.get_word(word).with_wording(wording)
            )

        try:
            apply_rewording(self._profile_service.profile)
        except InputError as error:
            show_warning(self, str(error))
            return
        dialog = RecordDialog(
            self._capture_service, self._profile_service, _("Record"), [wording], ENROLLMENT, self, apply_rewording
        )
        dialog.accepted.connect(partial(self._mark_completed, self.recommendation_list.currentRow()))
        dialog.open()

    def _mark_completed(self, index: int) -> None:
        # Rewording also updates the stored check-up, so its attempts have the current word texts.
        updated_attempts = dict(zip(self._attempts, self._profile_service.profile.checkups[-1].attempts, strict=False))
        self._attempts = self._profile_service.profile.checkups[-1].attempts
        self._recommendations = [
            recommendation._replace(attempt=updated_attempts[recommendation.attempt])
            for recommendation in self._recommendations
        ]
        self._recommendations[index] = self._recommendations[index]._replace(kind=CHECK_AGAIN)
        self.recommendation_list.item(index).setText(f"✓  {self.recommendation_list.item(index).text()}")
        self._update_action_button(index)


def _get_report_note(report: CheckupReport) -> str:
    if not report.takes:
        return _("No take was kept: too many look like other words, or like another person.")
    return _("Today's takes are kept, so LipSpike now knows today's light.")


def _format_recommendation(recommendation: Recommendation, threshold: float) -> str:
    word, nearest, _confidence = recommendation.attempt
    is_wrong = recommendation.attempt.get_outcome(threshold) == WRONG
    template = _("“{word:.40}” was read as “{other:.40}”.") if is_wrong else _("“{word:.40}” was unsure.")
    advice = _(_RECOMMENDATION_TEXTS[recommendation.kind][0]).format(rival=recommendation.confused_word)
    return f"{template.format(word=word, other=nearest)} {advice}"
