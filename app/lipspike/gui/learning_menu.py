"""The Learn menu: enables adaptation, and deletes what was learned."""

from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.i18n import _, ngettext
from lipcore.enrollment.adaptation import forget
from lipcore.profile.model import LEARNED
from lipspike.gui.setting_actions import add_toggle_action
from lipspike.gui.widgets import add_action, ask_confirmation
from lipspike.services.controller import AppController


class LearningMenu(QMenu):
    def __init__(self, controller: AppController, window: QWidget) -> None:
        super().__init__(_("Le&arn"), window)
        self._controller, self._profile_service, self._window = controller, controller.profile_service, window
        add_toggle_action(self, _("&Learn from use"), controller.settings.adaptation_enabled)
        self._forget_takes_action = add_action(self, _("&Forget what was learned…"), self._confirm_forget_takes)
        self._forget_words_action = add_action(self, _("Forget my &spelled words…"), self._confirm_forget_words)
        self.aboutToShow.connect(self._draw_actions)

    def _count_learned_takes(self) -> int:
        return sum(take.kind == LEARNED for take in self._profile_service.profile.takes)

    def _draw_actions(self) -> None:
        self._forget_takes_action.setEnabled(self._count_learned_takes() > 0)
        self._forget_words_action.setEnabled(self._profile_service.path is not None)

    def _confirm_forget_takes(self) -> None:
        take_count = self._count_learned_takes()
        question = ngettext(
            "Forget the {count} take learned from use?", "Forget the {count} takes learned from use?", take_count
        ).format(count=take_count)
        note = _("What you recorded or corrected stays. “Undo last change”, in the Profile menu, takes this back.")
        ask_confirmation(
            self._window, f"{question} {note}", _("Forget"), lambda: self._profile_service.edit_profile(forget)
        )

    def _confirm_forget_words(self) -> None:
        question = _("Forget the words of your past messages? Spelling will no longer offer them first.")
        ask_confirmation(self._window, question, _("Forget"), self._controller.conversation_service.clear_word_counts)
