"""The status bar: the tracking state, why results are ignored, the adaptation state and the frame rate."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from lipcore.common.i18n import N_, _
from lipspike.conversation.view_state import BannerState, build_view_state
from lipspike.gui.widgets import create_label
from lipspike.pipeline.worker import Snapshot
from lipspike.services.controller import PREPARING_MESSAGE, AppController

_TRACKING_LABELS = {"face": N_("Tracking a face"), "mouth": N_("Tracking a mouth in close-up")}
_REFRESH_INTERVAL_MS = 500


class StatusBar(QStatusBar):
    def __init__(self, controller: AppController) -> None:
        super().__init__()
        self._controller, self._profile_service = controller, controller.profile_service
        self.state_label, self.adaptation_label = create_label(wrap=False), create_label(wrap=False)
        self.details_label = create_label(muted=True, wrap=False)
        for label in (self.state_label, self.details_label):
            label.setMinimumWidth(1)  # long text must not widen the window
        self.adaptation_label.setContentsMargins(0, 0, 12, 0)
        self.addWidget(self.state_label, 1)
        self.addPermanentWidget(self.adaptation_label)
        self.addPermanentWidget(self.details_label)
        self.setContentsMargins(10, 0, 0, 0)
        refresh_timer = QTimer(self, interval=_REFRESH_INTERVAL_MS)
        refresh_timer.timeout.connect(self._draw_labels)
        refresh_timer.start()

    def _draw_labels(self) -> None:
        if self.isVisible() and not self.window().isMinimized():
            snapshot = self._controller.capture_service.worker.snapshot
            self.state_label.setText(self._describe_state(snapshot))
            self.adaptation_label.setText(self._describe_adaptation())
            self.details_label.setText(self._describe_details(snapshot))

    def _describe_state(self, snapshot: Snapshot) -> str:
        if snapshot.mouth:
            tracking_text = _(_TRACKING_LABELS[snapshot.mouth.view])
        else:
            tracking_text = _("No mouth in view") if snapshot.frame else _("No picture")
        if self._profile_service.is_preparing:
            state_text = _(PREPARING_MESSAGE)
        else:
            view_state = build_view_state(self._controller.conversation.state)
            title = view_state.title if view_state.banner is BannerState.SUSPENDED else ""
            state_text = ". ".join(filter(None, (title, view_state.instruction)))
        return f"{state_text}  ·  {tracking_text}" if state_text else tracking_text

    def _describe_adaptation(self) -> str:
        if not (trained := self._profile_service.trained_engine):
            return ""
        is_adapting = self._controller.settings.adaptation_enabled.value and trained.can_adapt
        return _("Learning from use") if is_adapting else _("Not learning")

    def _describe_details(self, snapshot: Snapshot) -> str:
        source = self._controller.capture_service.source
        parts = (
            f"{source.label:.40}" if source else "",
            _("{rate} frames/s").format(rate=round(snapshot.rate_hz)),
            _("{count} dropped").format(count=snapshot.dropped_count) if snapshot.dropped_count else "",
            _("{name} engine").format(name=self._profile_service.profile.engine),
        )
        return "  ·  ".join(filter(None, parts))
