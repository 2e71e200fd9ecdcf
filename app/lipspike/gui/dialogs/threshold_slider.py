"""A slider for the acceptance threshold, which previews its effect on the last check-up."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from lipcore.common.defaults import DEFAULT_THRESHOLD, THRESHOLD_CHOICES
from lipcore.common.i18n import _
from lipcore.profile.checkups import Checkup
from lipspike.gui.dialogs.touch import MIN_TARGET_HEIGHT
from lipspike.gui.widgets import create_column, create_label, create_row, set_accessible_name
from lipspike.services.profile_service import ProfileService


def format_outcome_counts(checkup: Checkup, threshold: float) -> str:
    return _("{said} said, {unsure} unsure, {wrong} wrong").format_map(checkup.count_outcomes(threshold))


class ThresholdSlider(QWidget):
    """Moving the slider changes only the preview; `save_threshold` writes the value to the profile."""

    def __init__(self, profile_service: ProfileService) -> None:
        super().__init__()
        self._profile_service, self.effect_label = profile_service, create_label()
        self.slider = set_accessible_name(QSlider(Qt.Orientation.Horizontal), _("From cautious to eager"))
        self.slider.setRange(0, len(THRESHOLD_CHOICES) - 1)
        self.slider.setPageStep(1)
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.slider.setMinimumHeight(MIN_TARGET_HEIGHT)
        self._initial_index = min(
            range(len(THRESHOLD_CHOICES)),
            key=lambda index: abs(THRESHOLD_CHOICES[index] - profile_service.profile.threshold),
        )
        self.slider.setValue(self._initial_index)
        self.slider.valueChanged.connect(self._update_effect_label)
        layout = create_column(
            create_row(create_label(_("Cautious"), wrap=False), (self.slider, 1), create_label(_("Eager"), wrap=False)),
            self.effect_label,
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._update_effect_label()

    def _update_effect_label(self) -> None:
        threshold, checkups = THRESHOLD_CHOICES[self.slider.value()], self._profile_service.profile.checkups
        if checkups:
            effect = _("The last check-up would have had {tally}.").format(
                tally=format_outcome_counts(checkups[-1], threshold)
            )
        else:
            effect = _("Eager says more words, and more wrong ones. A check-up will show how many.")
        self.effect_label.setText(_("The usual setting.") + f" {effect}" if threshold == DEFAULT_THRESHOLD else effect)

    def save_threshold(self) -> None:
        if self.slider.value() != self._initial_index:
            threshold = THRESHOLD_CHOICES[self.slider.value()]
            self._profile_service.edit_profile(lambda profile: replace(profile, threshold=threshold))
