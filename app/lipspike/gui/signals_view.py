"""The Signals view: the video with its overlay, the spike raster, and each word's distance."""

import numpy as np
from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import _
from lipspike.conversation.machine import Conversation
from lipspike.conversation.view_state import TalkViewState
from lipspike.gui.results_panel import ResultsPanel
from lipspike.gui.text_direction import isolate_text
from lipspike.gui.views.raster import SpikeRaster
from lipspike.gui.views.video import VideoView
from lipspike.gui.widgets import create_column, create_label, create_row
from lipspike.services.profile_service import TrainedEngine

_MAX_MESSAGE_LENGTH = 60  # a longer message is elided at its start


class SignalsView(QWidget):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self.video, self.raster, self.results = VideoView(), SpikeRaster(), ResultsPanel(conversation)
        self._raster_title, self.draft_label = create_label(muted=True), create_label(scale=1.2, wrap=False)
        self.draft_label.setMinimumWidth(1)
        self.draft_label.hide()
        self._code_vector_images: np.ndarray | None = None
        columns = create_row(
            (create_column((self.video, 3), self._raster_title, (self.raster, 2)), 5), (self.results, 4)
        )
        columns.setSpacing(12)
        layout = create_column((columns, 1), self.draft_label)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def show_engine(self, trained: TrainedEngine | None) -> None:
        images = trained.code_vector_images if trained else np.empty((0, 1, 1, 3), np.uint8)
        if images is not self._code_vector_images:
            self._code_vector_images = images
            self.raster.set_rows(images)
        has_no_spikes = trained is not None and not len(trained.code_vector_images)
        self._raster_title.setText(
            _("This engine has no spikes") if has_no_spikes else _("Spikes: one row for each mouth shape")
        )

    def add_spikes(self, frames: list[tuple[float, np.ndarray | None]]) -> None:
        if self.isVisible() and not self.window().isMinimized():
            self.raster.add_spikes(frames)

    def draw_state(self, view_state: TalkViewState) -> None:
        """Show the draft and the suggestions in one line."""
        message = (
            view_state.message
            if len(view_state.message) <= _MAX_MESSAGE_LENGTH
            else f"…{view_state.message[-_MAX_MESSAGE_LENGTH:]}"
        )
        choices = (
            f"[{word}]" if index == view_state.choice_index else word for index, word in enumerate(view_state.choices)
        )
        parts = (
            message and _("Message: {text}").format(text=isolate_text(message)),
            "" if view_state.letters is None else _("Spelling: {letters}").format(letters=f"{view_state.letters}_"),
            isolate_text(view_state.question),
            _("Offered: {words}").format(words="  ".join(map(isolate_text, choices))) if view_state.choices else "",
        )
        if (text := "   ·   ".join(filter(None, parts))) != self.draft_label.text():
            self.draft_label.setText(text)
            self.draft_label.setVisible(bool(text))
