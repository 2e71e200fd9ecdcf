"""The actions that record takes: enrollment, calibration and the check-up."""

import random
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.i18n import _
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import CALIBRATION, QUICK_CALIBRATION_WORD_COUNT, SAMPLE
from lipcore.profile.sentences import list_calibration_prompts
from lipspike.gui.dialogs.checkup import CheckupDialog, CheckupResultsDialog
from lipspike.gui.dialogs.record import RecordDialog, record_missing_words
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from lipspike.gui.widgets import add_action
from lipspike.services.controller import AppController

_WIZARD_DELAY_MS = 150  # for the window manager to position the window on which the wizard is centered


class EnrollmentActions(QObject):
    def __init__(self, controller: AppController, window: QWidget) -> None:
        super().__init__(window)
        self._capture_service, self._profile_service = controller.capture_service, controller.profile_service
        self._profile_selector, self._window = controller.profile_selector, window
        self._wizard: EnrollmentWizard | None = None
        self._profile_selector.enrollment_required.connect(self._schedule_wizard)

    def add_to_menu(self, menu: QMenu) -> None:
        self._resume_action = add_action(menu, _("&Go on enrolling"), self._resume_enrollment)
        self.calibrate_action = add_action(menu, _("&Calibrate"), self._open_calibration, "Ctrl+L")
        self.quick_calibrate_action = add_action(
            menu, _("Q&uick calibration"), partial(self._open_calibration, is_quick=True), "Ctrl+Shift+L"
        )
        self.quick_calibrate_action.setIconText(_("Quick"))
        self.checkup_action = add_action(menu, _("Chec&k-up"), self._open_checkup, "Ctrl+U")
        self._threshold_action = add_action(menu, _("Cau&tious or eager…"), self._open_checkup_results)
        self._profile_service.changed.connect(self._draw_actions)
        self._draw_actions()

    def open_wizard(self, profile_path: Path | None = None) -> None:
        self._profile_selector.begin_enrollment()
        self._wizard = EnrollmentWizard(self._capture_service, self._profile_service, profile_path, self._window)
        self._wizard.finished.connect(self._handle_wizard_result)
        self._wizard.open()

    def _schedule_wizard(self, profile_path: Path | None) -> None:
        QTimer.singleShot(_WIZARD_DELAY_MS, self, partial(self.open_wizard, profile_path))

    def _handle_wizard_result(self, dialog_code: int) -> None:
        wizard, self._wizard = self._wizard, None
        if dialog_code and wizard and wizard.is_checkup_requested:
            QTimer.singleShot(0, self, self._open_checkup)
        self._profile_selector.end_enrollment(is_enrolled=bool(dialog_code))

    def _draw_actions(self) -> None:
        profile = self._profile_service.profile
        self._resume_action.setEnabled(bool(profile.missing_words or Grammar(profile).missing_words))
        for action in (self.calibrate_action, self.quick_calibrate_action, self.checkup_action, self._threshold_action):
            action.setEnabled(bool(profile.enrolled))

    def _open_checkup(self) -> None:
        CheckupDialog(self._capture_service, self._profile_service, self._window).open()

    def _open_checkup_results(self) -> None:
        CheckupResultsDialog(self._capture_service, self._profile_service, self._window).open()

    def _resume_enrollment(self) -> None:
        record_missing_words(self._capture_service, self._profile_service, self._window)

    def _open_calibration(self, is_quick: bool = False) -> None:
        prompts, take_kind = list_calibration_prompts(self._profile_service.profile), CALIBRATION
        if is_quick and len(prompts) > QUICK_CALIBRATION_WORD_COUNT:
            prompts, take_kind = random.sample(prompts, QUICK_CALIBRATION_WORD_COUNT), SAMPLE
        title = _("Calibrate")
        RecordDialog(self._capture_service, self._profile_service, title, prompts, take_kind, self._window).open()
