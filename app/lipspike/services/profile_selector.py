"""Decides which profile is open: at start-up, and when the source changes to or from the demo."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from lipcore.profile import store
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_service import ProfileService
from lipspike.services.settings import AppSettings

DEMO_PROFILE_NAME = "Demo (synthetic)"


class ProfileSelector(QObject):
    """The synthetic speaker has a separate profile, so that its takes never enter a user's."""

    enrollment_required = Signal(object)  # the path that was requested, or None; always emitted from the event loop

    def __init__(
        self, settings: AppSettings, capture_service: CaptureService, profile_service: ProfileService, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._settings, self._capture_service, self._profile_service = settings, capture_service, profile_service
        self._is_demo_selected, self._is_enrolling = capture_service.is_demo, False
        capture_service.source_changed.connect(self._match_profile_to_source)
        profile_service.changed.connect(self._save_last_profile)

    def select_profile(self, requested_path: Path | None, may_enroll: bool = True) -> None:
        """Open `requested_path`, or the default profile if it is None. If there is no such file, ask for enrollment."""
        path = requested_path or self._find_default_profile()
        if path and path.exists():
            self._profile_service.open_profile(path)
        elif may_enroll:
            QTimer.singleShot(0, self, lambda: self.enrollment_required.emit(requested_path))

    def begin_enrollment(self) -> None:
        """Until `end_enrollment`, a change of source does not change the profile."""
        self._is_enrolling = True

    def end_enrollment(self, is_enrolled: bool) -> None:
        self._is_enrolling = False
        if is_enrolled:
            self._is_demo_selected = self._capture_service.is_demo
        self._match_profile_to_source(may_enroll=False)

    def _find_default_profile(self) -> Path | None:
        if self._capture_service.is_demo:
            return store.get_profile_path(DEMO_PROFILE_NAME)
        last_path = Path(self._settings.last_profile.value)
        user_paths = (path for path in store.list_profiles() if not path.stem.startswith(DEMO_PROFILE_NAME))
        return last_path if last_path.is_file() else next(user_paths, None)

    def _match_profile_to_source(self, may_enroll: bool = True) -> None:
        if not self._is_enrolling and self._capture_service.is_demo != self._is_demo_selected:
            self._is_demo_selected = self._capture_service.is_demo
            self._profile_service.close_profile()
            self.select_profile(None, may_enroll)

    def _save_last_profile(self) -> None:
        if (path := self._profile_service.path) and not self._capture_service.is_demo:
            self._settings.last_profile.set_value(str(path.resolve()))
