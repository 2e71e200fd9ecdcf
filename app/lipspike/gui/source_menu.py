"""The Source menu."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QWidget

from lipcore.common.i18n import N_, _
from lipcore.common.limits import RATE_RANGE_HZ
from lipcore.media.camera import Camera, format_camera_spec
from lipcore.media.devices import list_cameras
from lipspike.gui.widgets import add_action, ask_file, ask_text, escape_mnemonics
from lipspike.services.capture_service import CaptureService

_DEINTERLACE_LABELS = {
    "auto": N_("&Automatic"),
    "off": N_("&Off"),
    "top": N_("&Top field first"),
    "bottom": N_("&Bottom field first"),
}
_VIDEO_FILE_PATTERNS = " (*.mp4 *.mov *.mkv *.avi *.webm *.mpg *.mpeg *.ts *.m4v *.dv)"


class SourceMenu(QMenu):
    def __init__(self, capture_service: CaptureService, parent: QWidget) -> None:
        super().__init__(_("&Source"), parent)
        self._capture_service, self._window = capture_service, parent
        self._deinterlace_menu = QMenu(_("De-&interlacing"), self)
        self.aboutToShow.connect(self._populate_menu)

    def _populate_menu(self) -> None:
        capture_service, cameras = self._capture_service, list_cameras()
        self.clear()
        self._deinterlace_menu.clear()
        current_camera = capture_service.source.find_device() if isinstance(capture_service.source, Camera) else None
        for camera in cameras:
            spec = format_camera_spec(camera, cameras)
            text = escape_mnemonics(camera.name if spec == camera.name else f"{camera.name} ({camera.number})")
            add_action(self, text, partial(capture_service.open_source, spec), checked=camera == current_camera)
        if not cameras:
            self.addAction(_("No camera found")).setEnabled(False)
        self.addSeparator()
        add_action(self, _("&Phone or network stream…"), self._ask_for_stream)
        add_action(self, _("Video &file…"), self.ask_for_file)
        add_action(self, _("Folder of pi&ctures…"), self._ask_for_directory)
        add_action(
            self,
            _("&Demo (synthetic speaker)"),
            partial(capture_service.open_source, "demo"),
            checked=capture_service.is_demo,
        )
        self.addSeparator()
        add_action(self, _("Start &again"), capture_service.reopen_source)
        for mode, text in _DEINTERLACE_LABELS.items():
            add_action(
                self._deinterlace_menu,
                _(text),
                partial(self._set_deinterlace_mode, mode),
                checked=mode == capture_service.playback.fields,
            )
        self.addMenu(self._deinterlace_menu)

    def _ask_for_stream(self) -> None:
        question = _("The address that the camera app shows (http://… or rtsp://…):")
        ask_text(self._window, question, lambda address: self._capture_service.open_source(address.strip()))

    def ask_for_file(self) -> None:
        ask_file(
            self._window,
            _("Open a video"),
            _("Videos") + _VIDEO_FILE_PATTERNS,
            lambda path: self._capture_service.open_source(str(path)),
        )

    def _ask_for_directory(self) -> None:
        dialog = QFileDialog(self._window, _("Open a folder of numbered pictures"), str(Path.home()))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self._ask_frame_rate)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _ask_frame_rate(self, directory: str) -> None:
        def open_directory(rate_hz: float) -> None:
            self._capture_service.playback = self._capture_service.playback._replace(rate_hz=rate_hz)
            self._capture_service.open_source(directory)

        dialog = QInputDialog(self._window)
        dialog.setLabelText(_("Pictures a second:"))
        dialog.setDoubleRange(*RATE_RANGE_HZ)
        dialog.setDoubleValue(self._capture_service.playback.rate_hz or 25)
        dialog.doubleValueSelected.connect(open_directory)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _set_deinterlace_mode(self, mode: str) -> None:
        self._capture_service.playback = self._capture_service.playback._replace(fields=mode)
        self._capture_service.reopen_source()
