"""Webcams and capture cards."""

import os
import time
from collections.abc import Generator, Iterator, Sequence

import av
import cv2
import numpy as np

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _
from lipcore.data.frame import Frame
from lipcore.media.deinterlace import BROADCAST_SIZES
from lipcore.media.devices import CameraInfo, get_backend, list_cameras, list_capture_devices, request_camera_permission
from lipcore.media.frame_conversion import convert_frames, set_timestamp
from lipcore.media.source import Source, validate_field_mode

STALL_TIMEOUT_S = 2.0
FIRST_FRAME_TIMEOUT_S = 6.0  # on macOS a read times out after 1 s, and a camera can take longer to start
_RETRY_INTERVAL_S = 0.05
_PAL_SIZE = (720, 576)
_WEBCAM_RATE_HZ = 30


def format_camera_spec(camera: CameraInfo, cameras: Sequence[CameraInfo]) -> str:
    """Return the `open_source` spec of `camera`: its name if unique in `cameras`, or else its path or number."""
    has_duplicate_name = sum(listed_camera.name.casefold() == camera.name.casefold() for listed_camera in cameras) > 1
    return (camera.path or str(camera.number)) if has_duplicate_name else camera.name


def _get_frame_size(capture: cv2.VideoCapture) -> tuple[int, int]:
    return round(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), round(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))


def _request_frame_size(capture: cv2.VideoCapture, width: int, height: int) -> None:
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)


def _request_broadcast_size(capture: cv2.VideoCapture) -> None:
    """Select a capture card's native frame size, and leave a webcam at its default size.

    OpenCV requests 640x480, at which a card blends its fields by scaling, or is indistinguishable from a webcam. The
    frame rate does not identify a card: DirectShow reports the requested rate, or 0. Drivers do select their nearest
    supported size, so a request for PAL yields PAL or NTSC from a card, and another size from a webcam.
    """
    default_size = _get_frame_size(capture)
    if default_size not in BROADCAST_SIZES:
        _request_frame_size(capture, *_PAL_SIZE)
        if _get_frame_size(capture) not in {default_size, *BROADCAST_SIZES}:
            _request_frame_size(capture, *default_size)


def _request_frame_rate(capture: cv2.VideoCapture) -> None:
    """OpenCV's DirectShow back end keeps the driver's rate unless one is set; its V4L2 back end requests 30 Hz.

    A capture card keeps the rate of its video standard.
    """
    if get_backend() == cv2.CAP_DSHOW and _get_frame_size(capture) not in BROADCAST_SIZES:
        capture.set(cv2.CAP_PROP_FPS, _WEBCAM_RATE_HZ)


class Camera(Source):
    """A camera selected by name, number or device path, and resolved on every open: replugging changes numbers."""

    live = True

    def __init__(self, name: str, fields: str = "auto") -> None:
        self.name, self._field_mode = name, validate_field_mode(fields)
        self.device: CameraInfo | None = None  # the result of the last `find_device`

    @property
    def label(self) -> str:
        return self.device.name if self.device else self.name

    def find_device(self) -> CameraInfo | None:
        """Resolve `name` to a device.

        An unlisted media controller node also matches: its pipeline may be configured.
        """
        self.device = self._match_device(list_cameras()) or self._match_device(list_capture_devices())
        return self.device

    def _match_device(self, devices: Sequence[CameraInfo]) -> CameraInfo | None:
        name = self.name.casefold()
        matches = (
            device for device in devices if name in (device.name.casefold(), str(device.number), device.path.casefold())
        )
        return next(matches, None) if name else None

    def frames(self) -> Generator[Frame, None, None]:
        camera = self.find_device()
        if camera is None:
            raise SourceError(_("camera {name} is not connected").format(name=self.label))
        request_camera_permission()
        # OpenCV reads this once, in whole seconds. By default a V4L2 read of a stalled camera blocks for 10 s.
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(round(STALL_TIMEOUT_S)))
        capture = cv2.VideoCapture(camera.number, get_backend())
        try:
            if not capture.isOpened():
                if camera.path.startswith("/dev/") and not os.access(camera.path, os.R_OK | os.W_OK):
                    raise SourceError(
                        _("access to camera {name} is denied; join the group that owns {path}").format(
                            name=camera.name, path=camera.path
                        )
                    )
                raise SourceError(
                    _("camera {name} is in use by another program, or access to it is denied").format(name=camera.name)
                )
            if self._field_mode != "off":
                _request_broadcast_size(capture)
            _request_frame_rate(capture)
            yield from convert_frames(self._read_video_frames(capture), self._field_mode)
        finally:
            capture.release()

    def _read_video_frames(self, capture: cv2.VideoCapture) -> Iterator[av.VideoFrame]:
        """Yield frames with their arrival times, since cameras misreport their rate. Raises SourceError on a stall."""
        # monotonic() has a resolution of 16 ms on Windows before Python 3.13.
        start_time = last_change_time = time.perf_counter()
        previous_thumbnail: np.ndarray = np.empty(0)
        while True:
            is_read, image = capture.read()
            now = time.perf_counter()
            # Sensor noise makes every real frame differ; an unplugged camera may repeat its last one.
            if is_read and not np.array_equal(image[::8, ::8], previous_thumbnail):
                last_change_time, previous_thumbnail = now, image[::8, ::8]
                pixel_format = "gray" if image.ndim == 2 else "bgr24"  # DirectShow's infrared frames are 2-D
                yield set_timestamp(
                    av.VideoFrame.from_ndarray(np.asarray(image, np.uint8), pixel_format), now - start_time
                )
            elif now - last_change_time > (STALL_TIMEOUT_S if previous_thumbnail.size else FIRST_FRAME_TIMEOUT_S):
                no_frame_message = _("camera {name} gives no picture; it is unplugged or in use by another program")
                error_message = _("camera {name} is frozen or covered") if is_read else no_frame_message
                raise SourceError(error_message.format(name=self.label))
            elif not is_read:
                time.sleep(_RETRY_INTERVAL_S)
