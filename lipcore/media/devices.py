"""Lists cameras by their OpenCV indices, and requests the camera permission."""

import logging
import sys
import threading
from typing import NamedTuple

import av
import cv2

from lipcore.media.v4l2 import needs_media_controller

_PERMISSION_TIMEOUT_S = 60.0
_STATUS_NOT_DETERMINED = 0  # AVAuthorizationStatusNotDetermined
_log = logging.getLogger(__name__)


class CameraInfo(NamedTuple):
    number: int
    name: str
    path: str  # empty for some virtual cameras


def get_backend() -> int:
    # OpenCV's headless wheel for Windows is built without Media Foundation.
    return {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)


def list_cameras() -> list[CameraInfo]:
    """Return the capture devices that stream as soon as they are opened."""
    return [device for device in list_capture_devices() if not needs_media_controller(device.path)]


def list_capture_devices() -> list[CameraInfo]:
    if get_backend() == cv2.CAP_AVFOUNDATION:
        return _list_avfoundation_devices()
    try:
        from cv2_enumerate_cameras import enumerate_cameras
    except ImportError:  # it has no wheel for Windows on ARM
        return _list_ffmpeg_devices()
    return sorted(
        CameraInfo(device.index, device.name, device.path or "") for device in enumerate_cameras(get_backend())
    )


def _list_avfoundation_devices() -> list[CameraInfo]:
    """Use the query and order of OpenCV's back end. cv2_enumerate_cameras queries other device types."""
    import AVFoundation

    # The device list receives hot-plug events through the run loop.
    AVFoundation.NSRunLoop.currentRunLoop().runUntilDate_(AVFoundation.NSDate.date())
    media_types = (AVFoundation.AVMediaTypeVideo, AVFoundation.AVMediaTypeMuxed)
    devices = [
        device
        for media_type in media_types
        for device in AVFoundation.AVCaptureDevice.devicesWithMediaType_(media_type)
    ]
    devices.sort(key=lambda device: device.uniqueID())
    return [
        CameraInfo(index, str(device.localizedName()), str(device.uniqueID())) for index, device in enumerate(devices)
    ]


def _list_ffmpeg_devices() -> list[CameraInfo]:
    is_directshow = get_backend() == cv2.CAP_DSHOW
    try:
        devices = av.enumerate_input_devices("dshow" if is_directshow else "v4l2")
    except (av.FFmpegError, ValueError):  # also raised when there are no devices
        _log.debug("FFmpeg lists no cameras", exc_info=True)
        return []
    if is_directshow:  # the cameras in DirectShow's order, followed by the microphones
        return [
            CameraInfo(index, device.description, device.name)
            for index, device in enumerate(devices)
            if "video" in device.media_types
        ]
    devices_by_index = {device.name.removeprefix("/dev/video"): device for device in devices}
    return sorted(
        CameraInfo(int(index), device.description, device.name)
        for index, device in devices_by_index.items()
        if index.isdigit()
    )


def request_camera_permission() -> None:
    """On macOS, show the permission prompt if the status is undetermined, and wait for the response.

    Qt can request the permission only from an application bundle.
    """
    if get_backend() != cv2.CAP_AVFOUNDATION:
        return
    import AVFoundation

    device_class, media_type = AVFoundation.AVCaptureDevice, AVFoundation.AVMediaTypeVideo
    response_event = threading.Event()
    if device_class.authorizationStatusForMediaType_(media_type) == _STATUS_NOT_DETERMINED:
        device_class.requestAccessForMediaType_completionHandler_(media_type, lambda _granted: response_event.set())
        response_event.wait(_PERMISSION_TIMEOUT_S)
