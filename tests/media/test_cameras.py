import os
import struct
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import av
import cv2
import numpy as np
import pytest

from lipcore import open_source
from lipcore.common.errors import SourceError
from lipcore.media import camera, devices
from lipcore.media.devices import CameraInfo
from support.fake_video import generate_interlaced_bars, generate_synthetic_images


class _FakeVideoCapture:
    """A fake cv2.VideoCapture. After `images` it fails, or repeats the last one. None is a failed read."""

    def __init__(self, images, is_opened=True, repeats_last_image=False, sizes=((640, 480),)):
        self.images, self.is_opened, self.repeats_last_image, self.is_released = (
            list(images),
            is_opened,
            repeats_last_image,
            False,
        )
        self.sizes, self.size, self._width = sizes, (640, 480), None
        self.requested_rate_hz = None

    def isOpened(self):
        return self.is_opened

    def get(self, property_id):
        return {cv2.CAP_PROP_FRAME_WIDTH: self.size[0], cv2.CAP_PROP_FRAME_HEIGHT: self.size[1]}.get(property_id, 0)

    def set(self, property_id, value):
        if property_id == cv2.CAP_PROP_FRAME_WIDTH:
            self._width = value
        elif property_id == cv2.CAP_PROP_FPS:
            self.requested_rate_hz = value
        else:
            self.size = min(self.sizes, key=lambda size: abs(size[0] - self._width) + abs(size[1] - value))

    def read(self):
        if self.repeats_last_image and len(self.images) == 1:
            return True, self.images[0]
        image = self.images.pop(0) if self.images else None
        return image is not None, image

    def release(self):
        self.is_released = True


@pytest.fixture
def connect_camera(monkeypatch):
    """Return a function that connects a fake device. Each read takes 40 ms, on a clock without monotonic()."""

    def connect_device(device, path=""):
        monkeypatch.setattr(camera, "list_cameras", lambda: [CameraInfo(3, "Desk Cam", path)])
        monkeypatch.setattr(camera, "request_camera_permission", lambda: None)
        monkeypatch.setattr(camera, "time", SimpleNamespace(perf_counter=count(0, 0.04).__next__, sleep=lambda _: None))
        monkeypatch.setattr(cv2, "VideoCapture", lambda number, _: {3: device}[number])
        return device

    return connect_device


def _read_frames_until_error(error_pattern):
    frames = []
    with pytest.raises(SourceError, match=error_pattern):
        frames.extend(open_source("desk cam").frames())
    return frames


def test_opencv_supports_the_selected_backend():
    assert devices.get_backend() in cv2.videoio_registry.getCameraBackends()
    assert cv2.videoio_registry.hasBackend(devices.get_backend())


def test_windows_uses_directshow(monkeypatch):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="win32"))
    assert devices.get_backend() == cv2.CAP_DSHOW


@pytest.mark.parametrize(
    ("settings", "frame_count", "error_pattern"),
    [
        ({}, 5, "unplugged"),
        ({"repeats_last_image": True}, 5, "frozen"),
        ({"is_opened": False}, 0, "in use by another program"),
    ],
)
def test_camera_failures_raise_specific_errors(connect_camera, settings, frame_count, error_pattern):
    device = connect_camera(_FakeVideoCapture(generate_synthetic_images(5), **settings))
    frames = _read_frames_until_error(error_pattern)
    assert len(frames) == frame_count and device.is_released
    assert np.diff([frame.time for frame in frames]) == pytest.approx(0.04)


def test_denied_device_permission_is_reported(connect_camera):
    connect_camera(_FakeVideoCapture([], is_opened=False), "/dev/no-such-video")
    assert not _read_frames_until_error("is denied; join the group")


def test_slow_start_and_failed_reads_are_retried(connect_camera):
    first, second = generate_synthetic_images(2)
    connect_camera(_FakeVideoCapture([*[None] * 100, first, None, second[..., 0].copy()]))
    assert [frame.rgb.shape for frame in _read_frames_until_error("unplugged")] == [first.shape] * 2


@pytest.mark.parametrize("height", [576, 480], ids=["PAL", "NTSC"])
def test_a_capture_card_that_reports_no_rate_is_deinterlaced(connect_camera, height):
    card = connect_camera(
        _FakeVideoCapture(generate_interlaced_bars(0, 20, height), sizes=[(640, 480), (720, 480), (720, height)])
    )
    frames = []
    with pytest.raises(SourceError, match="unplugged"):
        frames.extend(camera.Camera("3").frames())
    assert card.size == (720, height) and len(frames) > 35


def test_a_webcam_keeps_its_size(connect_camera):
    webcam = connect_camera(
        _FakeVideoCapture(generate_synthetic_images(2), sizes=[(640, 480), (800, 600), (1280, 720)])
    )
    assert len(_read_frames_until_error("unplugged")) == 2 and webcam.size == (640, 480)


@pytest.mark.parametrize("fields", ["auto", "off"])
def test_frame_rate_is_requested_on_directshow(connect_camera, monkeypatch, fields):
    monkeypatch.setattr(camera, "get_backend", lambda: cv2.CAP_DSHOW)
    webcam = connect_camera(_FakeVideoCapture(generate_synthetic_images(2)))
    next(camera.Camera("3", fields).frames())
    assert webcam.requested_rate_hz == 30


def test_a_pal_card_keeps_its_frame_rate(connect_camera, monkeypatch):
    monkeypatch.setattr(camera, "get_backend", lambda: cv2.CAP_DSHOW)
    card = connect_camera(_FakeVideoCapture([], sizes=[(640, 480), (720, 576)]))
    assert not _read_frames_until_error("unplugged") and card.requested_rate_hz is None


def test_the_v4l2_timeout_is_set_before_the_camera_is_opened(connect_camera, monkeypatch):
    name, timeouts, device = "OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", [], connect_camera(_FakeVideoCapture([]))
    monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: timeouts.append(os.environ[name]) or device)
    assert not _read_frames_until_error("unplugged") and timeouts == ["2"]


@pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")
def test_a_media_controller_node_is_used_only_when_named(tmp_path, monkeypatch):
    device_caps = {"IPU": 0x24200001, "Webcam": 0x04200001}
    nodes = [
        SimpleNamespace(index=index, name=name, path=str(tmp_path / name)) for index, name in enumerate(device_caps)
    ]
    for name in device_caps:
        (tmp_path / name).touch()

    def query_capabilities(device, request, capability):
        assert request == 0x80685600
        struct.pack_into("=88xI12x", capability, 0, device_caps[Path(device.name).name])

    monkeypatch.setattr("fcntl.ioctl", query_capabilities)
    monkeypatch.setattr("cv2_enumerate_cameras.enumerate_cameras", lambda _backend: nodes)
    assert [device_info.name for device_info in devices.list_cameras()] == ["Webcam"] and open_source().name == "Webcam"
    assert open_source(0).label == "IPU"


@pytest.mark.parametrize("paths", [("/a", "/b"), ("", "")])
def test_specs_of_cameras_with_duplicate_names_are_unique(monkeypatch, paths):
    cameras = [CameraInfo(0, "Cam", paths[0]), CameraInfo(2, "Cam", paths[1]), CameraInfo(4, "Other", "/c")]
    monkeypatch.setattr(camera, "list_cameras", lambda: cameras)
    assert [
        open_source(camera.format_camera_spec(camera_info, cameras)).find_device() for camera_info in cameras
    ] == cameras
    assert open_source(2).label == "Cam"


def test_cameras_are_listed_without_the_enumerator(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2_enumerate_cameras", None)
    assert all(isinstance(device_info, CameraInfo) for device_info in devices.list_cameras())
    device_info = [
        av.DeviceInfo(f"@{name}", name, False, media_types)
        for name, media_types in [("Broken", []), ("Cam", ["video"])]
    ]
    device_info.append(av.DeviceInfo("@mic", "Microphone", False, ["audio"]))
    monkeypatch.setattr(devices, "get_backend", lambda: cv2.CAP_DSHOW)
    monkeypatch.setattr(av, "enumerate_input_devices", {"dshow": device_info}.get)
    assert devices.list_cameras() == [CameraInfo(1, "Cam", "@Cam")]


@pytest.fixture
def macos(monkeypatch):
    avfoundation = Mock(AVMediaTypeVideo="video", AVMediaTypeMuxed="muxed")
    monkeypatch.setitem(sys.modules, "AVFoundation", avfoundation)
    monkeypatch.setattr(devices, "get_backend", lambda: cv2.CAP_AVFOUNDATION)

    def create_device(name, unique_id):
        return SimpleNamespace(localizedName=lambda: name, uniqueID=lambda: unique_id)

    devices_by_media_type = {
        "video": [create_device("FaceTime", "EA"), create_device("USB", "0x14")],
        "muxed": [create_device("Camcorder", "1F")],
    }
    avfoundation.AVCaptureDevice.devicesWithMediaType_ = devices_by_media_type.get
    return avfoundation.AVCaptureDevice


def test_macos_camera_indices_match_opencv(macos):
    assert devices.list_cameras() == [(0, "USB", "0x14"), (1, "Camcorder", "1F"), (2, "FaceTime", "EA")]


@pytest.mark.parametrize(("status", "request_count"), [(0, 1), (3, 0)])
def test_macos_permission_is_requested_before_opening(macos, monkeypatch, status, request_count):
    request_access, request_counts_at_open = macos.requestAccessForMediaType_completionHandler_, []
    macos.authorizationStatusForMediaType_.return_value, request_access.side_effect = (
        status,
        lambda _, callback: callback(False),
    )
    monkeypatch.setattr(
        cv2,
        "VideoCapture",
        lambda *_: request_counts_at_open.append(request_access.call_count) or _FakeVideoCapture([], False),
    )
    with pytest.raises(SourceError, match="denied"):
        next(open_source("FaceTime").frames())
    assert request_counts_at_open == [request_count]
