"""The enrollment wizard: choose the words, check the framing, record one take of each word."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import N_, _, ngettext
from lipcore.enrollment.confusable_pairs import ConfusablePair, find_confusable_pairs
from lipcore.enrollment.sentences import add_takes
from lipcore.profile import store
from lipcore.profile.model import ENROLLMENT, Profile, Take, Word
from lipcore.profile.sentences import list_enrollment_prompts
from lipspike.gui.dialogs.record import TakesDialog
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.dialogs.wizard_pages import FramingPage, WordsPage
from lipspike.gui.idle_timer import ATTENDED_TIMEOUT_S
from lipspike.gui.widgets import ask_text, create_button, create_column, create_label, create_row, format_as_sentence
from lipspike.pipeline.warm_up import warm_up_without_profile
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_selector import DEMO_PROFILE_NAME
from lipspike.services.profile_service import ProfileEdit, ProfileService

_PAGE_TITLES = (N_("1. Choose your words"), N_("2. Check the picture"), N_("3. Say each word once"))
_NEXT_BUTTON_LABELS = (N_("Next"), N_("Start"), N_("Finish"))
_RECORDING_PAGE_INDEX = 2
_MAX_LISTED_PAIRS = 4


def _make_unique_profile_name(name: str) -> str:
    candidates = (f"{name} {number}" if number > 1 else name for number in range(1, 10_000))
    return next(candidate for candidate in candidates if not store.get_profile_path(candidate).exists())


class EnrollmentWizard(TakesDialog):
    complete_timeout_s = ATTENDED_TIMEOUT_S  # leaves time to read the list of confusable pairs

    def __init__(
        self, capture_service: CaptureService, profile_service: ProfileService, path: Path | None, parent: QWidget
    ) -> None:
        super().__init__(capture_service, profile_service, _("Enrol"), parent, is_new_speaker=True)
        self._draft_profile = Profile()  # words, patterns and language, without takes
        self._confusable_pairs: list[ConfusablePair] = []
        self._default_name = self._get_default_name()
        self.words_page, self.framing_page = WordsPage(self._default_name, path), FramingPage(capture_service)
        self.page_stack, self._title_label = QStackedWidget(), create_label(scale=1.5)
        for page in (self.words_page, self.framing_page, self.recorder):
            self.page_stack.addWidget(page)
        self.reword_button = create_button(_("Re&word it…"), self._ask_rewording)
        self.recorder.side_layout.addWidget(self.reword_button)
        self.redo_confusable_button = create_button(_("Redo &those"), self._redo_confusable_words)
        self.finish_early_button = create_button(_("&Finish with these"), self._submit_page)
        self.finish_and_check_button = create_button(_("Finish and chec&k"), self._finish_and_check)
        self.is_checkup_requested = False  # whether the user requested a check-up after enrollment
        self.back_button = create_button(_("&Back"), lambda: self._show_page(self.page_stack.currentIndex() - 1))
        self.next_button = create_button("", self._submit_page)
        self.next_button.setDefault(True)
        button_row = create_row(
            (self.message_label, 1),
            self.redo_confusable_button,
            self.finish_early_button,
            self.cancel_button,
            self.back_button,
            self.finish_and_check_button,
            self.next_button,
        )
        self.setLayout(create_column(self._title_label, (self.page_stack, 1), button_row))
        fit_to_screen(self, 900, 600)
        self.recorder.progress_changed.connect(self._handle_progress)
        self.recorder.word_list.currentRowChanged.connect(
            lambda row: self.reword_button.setEnabled(0 <= row < len(self._draft_profile.words))
        )
        self.reword_button.setEnabled(False)
        capture_service.source_changed.connect(self._update_default_name)
        profile_service.compute_queue.submit_task(warm_up_without_profile)
        self._show_page(0)

    def _get_default_name(self) -> str:
        return _make_unique_profile_name(DEMO_PROFILE_NAME if self._capture_service.is_demo else _("My profile"))

    def _update_default_name(self) -> None:
        name_edit, previous_default = self.words_page.name_edit, self._default_name
        self._default_name = self._get_default_name()
        if name_edit.text() == previous_default:
            name_edit.setText(self._default_name)

    def _show_page(self, page_index: int) -> None:
        self.page_stack.setCurrentIndex(page_index)
        self._title_label.setText(_(_PAGE_TITLES[page_index]))
        no_camera_message = _("No camera was found. The next page offers a video file or the demo.")
        self.message_label.setText(
            no_camera_message if page_index == 0 and self._capture_service.source is None else ""
        )
        self.redo_confusable_button.hide()
        self.finish_early_button.hide()
        self.finish_and_check_button.hide()
        self.back_button.setEnabled(page_index > 0)
        self.next_button.setText(_(_NEXT_BUTTON_LABELS[page_index]))
        self.next_button.setEnabled(True)
        self.next_button.setFocus()
        if page_index == _RECORDING_PAGE_INDEX:
            self.words_page.action_words_panel.pin_wordings()
            self.recorder.start_prompting(list_enrollment_prompts(self._draft_profile))
        else:
            self.idle_timer.stop()
            self.recorder.stop_prompting()

    def _finish_and_check(self) -> None:
        self._submit_page()
        self.is_checkup_requested = True

    def _submit_page(self) -> None:
        """Validate the words page, then show the next page or, on the last page, save the profile."""
        page_index, self.is_checkup_requested = self.page_stack.currentIndex(), False
        try:
            self._draft_profile, path = self.words_page.build_profile(), self.words_page.get_profile_path()
        except LipSpikeError as error:
            self.message_label.setText(format_as_sentence(str(error)))
            return
        if page_index < _RECORDING_PAGE_INDEX:
            self._show_page(page_index + 1)
        else:
            self._begin_save()
            self._profile_service.create_profile(
                path, self._build_enrollment_edit(), self.accept, self._show_save_error
            )

    def _save_takes(self) -> None:
        self._submit_page()

    def _handle_idle(self) -> None:
        """Save a complete enrollment; pause an incomplete one until the user resumes or cancels it."""
        if self.recorder.is_complete:
            self._save_takes()
        else:
            self.recorder.pause_prompting()

    def _build_enrollment_edit(self) -> ProfileEdit:
        return partial(_apply_enrollment, self._draft_profile, self._build_takes(ENROLLMENT))

    def _handle_progress(self) -> None:
        is_complete, take_count = self.recorder.is_complete, len(self.recorder.recorded)
        self.next_button.setEnabled(is_complete)
        self.finish_and_check_button.setVisible(is_complete and not self.recorder.video_file)
        self.finish_early_button.setVisible(bool(take_count) and not is_complete)
        self.redo_confusable_button.hide()
        self.message_label.clear()
        if is_complete and not self._is_saving:
            self.next_button.setFocus()
            enrollment_edit = self._build_enrollment_edit()
            self._profile_service.compute_queue.submit_task(
                lambda: find_confusable_pairs(enrollment_edit(Profile())), self._show_confusable_pairs
            )
        elif take_count and self.recorder.is_paused:
            remaining_count = len(self.recorder.recording_session.words) - take_count
            template = ngettext(
                "{count} word can wait for another day.", "{count} words can wait for another day.", remaining_count
            )
            self.message_label.setText(template.format(count=remaining_count))

    def _show_confusable_pairs(self, confusable_pairs: list[ConfusablePair]) -> None:
        if self._is_closed or not self.recorder.is_complete or self.page_stack.currentIndex() != _RECORDING_PAGE_INDEX:
            return
        recorded_words = set(self.recorder.recording_session.clips)
        self._confusable_pairs = [pair for pair in confusable_pairs if {pair.one, pair.other} <= recorded_words][
            :_MAX_LISTED_PAIRS
        ]
        pairs_text = "; ".join(
            _("“{one:.30}” and “{other:.30}”").format(**pair._asdict()) for pair in self._confusable_pairs
        )
        warning = _("These look alike on your lips: {pairs}. Redo them more distinctly, or select one and reword it.")
        self.message_label.setText(
            warning.format(pairs=pairs_text) if self._confusable_pairs else _("No two words look alike.")
        )
        self.redo_confusable_button.setVisible(bool(self._confusable_pairs))

    def _redo_confusable_words(self) -> None:
        self.recorder.redo_words([word for pair in self._confusable_pairs for word in pair[:2]])

    def _ask_rewording(self) -> None:
        word = self._draft_profile.words[self.recorder.word_list.currentRow()]
        self.recorder.pause_prompting()
        ask_text(self, _("What will you mouth instead?"), partial(self._reword_entry, word), word.text)

    def _reword_entry(self, word: Word, text: str) -> None:
        try:
            self.words_page.reword_entry(word, text)
            self._draft_profile = self.words_page.build_profile()
        except LipSpikeError as error:
            self.message_label.setText(format_as_sentence(str(error)))
            return
        self._show_page(_RECORDING_PAGE_INDEX)


def _apply_enrollment(draft_profile: Profile, takes: list[Take], profile: Profile) -> Profile:
    """Return `profile` with the language, patterns and words of `draft_profile`, and with `takes` added."""
    voice = (
        replace(profile.voice, language=draft_profile.voice.language, name="")
        if draft_profile.voice.language
        else profile.voice
    )
    configured_profile = replace(profile, voice=voice).with_patterns(draft_profile.patterns or profile.patterns)
    return add_takes(configured_profile.with_words(draft_profile.words), takes)
