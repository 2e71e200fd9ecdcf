"""The "Inside" dialog: an engine's code vectors, neuron states and preprocessing stages for one word."""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QDialog, QListWidget, QListWidgetItem, QTabWidget, QWidget

from lipcore.common.defaults import ENGINE_NAMES
from lipcore.common.i18n import N_, _
from lipcore.data.clip import Clip
from lipcore.engines.base import Engine
from lipcore.engines.hmm.engine import HmmEngine
from lipcore.engines.hmm.preprocess import PreprocessingStages
from lipcore.engines.registry import train
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.profile.model import Profile
from lipspike.conversation.entry import TranscriptEntry
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.views.complex_plane import ComplexPlane
from lipspike.gui.views.frame_player import FramePlayer
from lipspike.gui.views.text_delegate import BidiTextDelegate
from lipspike.gui.widgets import create_column, create_label, create_panel, create_row, set_accessible_name, to_image
from lipspike.services.profile_service import ProfileService, TrainedEngine

_STAGE_LABELS = (
    N_("Raw (rho)"),
    N_("Symmetrised (sigma)"),
    N_("Differences (delta)"),
    N_("Filtered and scaled"),
    N_("State centroids"),
)
_NEURON_NOTES = {
    "fusion": N_("Dots: the STANs' states at the moment the selected movement agrees most with this word."),
    "stan": N_("Dots: the state of this word's STAN after the selected movement, one for each input."),
}
_CENTROID_PERIOD_S = 0.5
_NEURONS_TAB, _HMM_TAB = 1, 2
_get_hmm_engine = lru_cache(maxsize=1)(HmmEngine)


class _HmmImages(NamedTuple):
    stages: PreprocessingStages
    centroids: np.ndarray


def _compute_hmm_images(profile: Profile, clip: Clip, word_index: int) -> _HmmImages:
    engine = _get_hmm_engine(profile)
    return _HmmImages(engine.compute_stages(clip), engine.get_centroids(word_index))


class InsidePanel(QDialog):
    def __init__(self, profile_service: ProfileService, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Inside"))
        self._profile_service = profile_service
        self._clip: Clip | None = None
        self._profile_shapes: np.ndarray | None = None  # code vector images of the profile's engine
        self._displayed_engine: TrainedEngine | None = None  # the profile's engine, or a preview
        self.engine_combo = set_accessible_name(QComboBox(), _("Engine"))
        self.word_combo = set_accessible_name(QComboBox(), _("Word"))
        self.engine_combo.addItems(ENGINE_NAMES)
        self.word_combo.setItemDelegate(BidiTextDelegate(self.word_combo))
        self.word_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.code_vector_list = set_accessible_name(QListWidget(), _("Code vectors"))
        self.code_vector_list.setViewMode(QListWidget.ViewMode.IconMode)
        self.code_vector_list.setIconSize(QSize(96, 60))
        self.code_vector_list.setSpacing(6)
        self.code_vector_list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.code_vector_list.setMovement(QListWidget.Movement.Static)
        self.complex_plane = ComplexPlane()
        self._neuron_label = create_label(muted=True)
        self._code_vector_label = create_label(muted=True)
        self.stage_players = [FramePlayer(smooth=index < 3) for index in range(len(_STAGE_LABELS))]
        stage_columns = [
            create_column(create_label(_(name), muted=True), (player, 1))
            for name, player in zip(_STAGE_LABELS, self.stage_players, strict=True)
        ]
        self.tabs = QTabWidget()
        self.tabs.addTab(
            create_panel(create_column(self._code_vector_label, (self.code_vector_list, 1)), 8), _("&Code vectors")
        )
        self.tabs.addTab(create_panel(create_column(self._neuron_label, (self.complex_plane, 1)), 8), _("&Neurons"))
        self.tabs.addTab(
            create_panel(create_column((create_row(*stage_columns[:3]), 1), (create_row(*stage_columns[3:]), 1)), 8),
            _("&Movellan"),
        )
        header_row = create_row(
            create_label(_("Engine"), wrap=False),
            self.engine_combo,
            create_label(_("Compare with"), wrap=False),
            (self.word_combo, 1),
        )
        self.setLayout(create_column(header_row, (self.tabs, 1)))
        fit_to_screen(self, 760, 560)
        self.engine_combo.textActivated.connect(self._preview_engine)
        self.word_combo.activated.connect(self.update_current_tab)
        self.tabs.currentChanged.connect(self.update_current_tab)
        profile_service.switched.connect(self._clear_clip)
        profile_service.retrained.connect(self._handle_retrained)
        self._handle_retrained()

    def show_entry(self, entry: TranscriptEntry | None) -> None:
        """Analyze the clip of `entry`, against its first candidate."""
        if entry and entry.clip and entry.clip is not self._clip:
            self._clip = entry.clip
            self.word_combo.setCurrentText(entry.result.candidates[0].word)
            self.update_current_tab()

    def _clear_clip(self) -> None:
        self._clip = None

    def _handle_retrained(self) -> None:
        trained = self._profile_service.trained_engine
        if (
            trained and trained.code_vector_images is self._profile_shapes
        ):  # adaptation does not change the code vectors
            return
        self._profile_shapes = trained.code_vector_images if trained else None
        self.engine_combo.setCurrentText(self._profile_service.profile.engine)
        self._show_engine(trained)

    def _preview_engine(self, engine_name: str) -> None:
        """Train and display `engine_name` without changing the profile's engine."""
        profile, shapes = self._profile_service.profile, self._profile_shapes

        def train_preview_engine() -> TrainedEngine:
            engine = train(profile, engine_name)
            return TrainedEngine(engine, *engine.get_code_vectors(), can_adapt=False)

        self._profile_service.compute_queue.submit_task(
            train_preview_engine,
            lambda previewed: self._show_engine(previewed) if shapes is self._profile_shapes else None,
        )

    def _show_engine(self, trained: TrainedEngine | None) -> None:
        self._displayed_engine, selected_word = trained, self.word_combo.currentText()
        self.word_combo.clear()
        self.code_vector_list.clear()
        if trained:
            self.word_combo.addItems(trained.engine.words)
            self.word_combo.setCurrentText(selected_word)
            for number, (shape, role) in enumerate(
                zip(trained.code_vector_images, trained.code_vector_roles, strict=True), 1
            ):
                icon = QPixmap.fromImage(to_image(shape)).scaledToWidth(96, Qt.TransformationMode.SmoothTransformation)
                self.code_vector_list.addItem(QListWidgetItem(icon, f"{number} {role and _(role)}"))
        explanation = _("Each is a row of the raster, shown by the mouth that it stands for.")
        self._code_vector_label.setText(
            explanation if self.code_vector_list.count() else _("This engine has no code vectors.")
        )
        self.update_current_tab()

    def update_current_tab(self) -> None:
        """Recompute the current tab in the background. Without a selected clip, use the word's first take."""
        trained, word_index = self._displayed_engine, self.word_combo.currentIndex()
        if not (trained and self.isVisible()):
            return
        engine: Engine = trained.engine
        clip = self._clip or next(take.clip for take in engine.takes if take.word == engine.words[word_index])
        if self.tabs.currentIndex() == _NEURONS_TAB:
            self._profile_service.compute_queue.submit_task(
                partial(engine.get_neuron_state, clip, word_index), partial(self._show_neuron, engine.name)
            )
        elif self.tabs.currentIndex() == _HMM_TAB:
            self._profile_service.compute_queue.submit_task(
                partial(_compute_hmm_images, engine.profile, clip, word_index), self._show_hmm_images
            )

    def _show_neuron(self, engine_name: str, vectors: tuple[np.ndarray, np.ndarray] | None) -> None:
        self.complex_plane.show_vectors(*(vectors or (np.empty(0, complex),) * 2))
        weights_note = _("Rings: its weights. Shorter lines mean a better match.")
        self._neuron_label.setText(
            f"{_(_NEURON_NOTES[engine_name])} {weights_note}" if vectors else _("This engine has no neurons.")
        )

    def _show_hmm_images(self, hmm_images: _HmmImages) -> None:
        stages = hmm_images.stages._replace(delta=128 + 4 * hmm_images.stages.delta)
        for player, images in zip(self.stage_players, (*stages, hmm_images.centroids), strict=True):
            player.play_frames(
                images.clip(0, 255).astype(np.uint8),
                _CENTROID_PERIOD_S if images is hmm_images.centroids else 2 / FEATURE_RATE_HZ,
            )
