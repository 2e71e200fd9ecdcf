"""Persists the most recently used camera or network stream."""

import logging
import tempfile
from pathlib import Path

from lipspike.services.settings import AppSettings

_log = logging.getLogger(__name__)


class LastSourceStore:
    """A camera is stored in the settings. A stream address may contain a password, so it has an owner-only file."""

    def __init__(self, settings: AppSettings) -> None:
        self._settings = settings
        self._address_path = settings.path.with_name("stream-address")
        if "://" in self.camera_spec:  # version 0.1.0 stored addresses in the world-readable settings file
            self.save_stream_address(self.camera_spec)

    @property
    def camera_spec(self) -> str:
        return self._settings.last_camera.value

    def read_stream_address(self) -> str:
        """Return the stored address, or an empty string if the last source was not a stream."""
        try:
            is_stored = self._address_path.exists() and not self.camera_spec
            return self._address_path.read_text("utf-8", "replace") if is_stored else ""
        except OSError:
            _log.warning("cannot read the stream address from %s", self._address_path, exc_info=True)
            return ""

    def save_camera_spec(self, spec: str) -> None:
        self._settings.last_camera.set_value(spec)
        try:
            self._address_path.unlink(missing_ok=True)
        except OSError:
            _log.warning("cannot remove %s", self._address_path, exc_info=True)

    def save_stream_address(self, address: str) -> None:
        self._settings.last_camera.set_value("")
        self._settings.flush()
        try:
            self._address_path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._address_path.parent) as temporary_directory:
                temporary_path = Path(temporary_directory, self._address_path.name)
                temporary_path.touch(0o600)
                temporary_path.write_text(address, "utf-8")
                temporary_path.replace(self._address_path)
        except OSError:
            _log.warning("cannot write the stream address to %s", self._address_path, exc_info=True)
