"""Creates a `Source` from a source specification."""

import os

from lipcore.common.errors import InputError, SourceError
from lipcore.common.i18n import _
from lipcore.media.address import format_scheme_hint, resembles_address
from lipcore.media.camera import Camera
from lipcore.media.container import NetworkStream, VideoFile, is_recording
from lipcore.media.devices import list_cameras
from lipcore.media.source import Source, validate_field_mode
from lipcore.media.synthetic import SyntheticSpeaker


def open_source(
    spec: str | os.PathLike[str] | int | None = None, fields: str = "auto", rate_hz: float | None = None
) -> Source:
    """Return the source for `spec`; None selects the first camera.

    `spec` is "demo", a URL, a file, a camera's name, number or device path, or a directory of numbered images whose
    frame rate is `rate_hz`. `fields` is one of FIELD_MODES.
    """
    validate_field_mode(fields)
    if spec is None:
        cameras = list_cameras()
        if not cameras:
            raise SourceError(_("no camera was found"))
        return Camera(cameras[0].name, fields)
    if not isinstance(spec, str | os.PathLike | int):
        raise InputError(f"spec must be a string, a path or a camera number, not {type(spec).__name__}")
    if spec == "demo":
        return SyntheticSpeaker()
    name = str(spec) if isinstance(spec, int) else os.fspath(spec)
    if "://" in name:
        return NetworkStream(name, fields)
    if is_recording(name):
        return VideoFile(name, fields, rate_hz)
    camera = Camera(name, fields)
    if camera.find_device():
        return camera
    camera_names = ", ".join(device.name for device in list_cameras()) or _("none")
    if resembles_address(name):
        error_message = _("that source is neither a file nor a camera (cameras found: {cameras})").format(
            cameras=camera_names
        )
        raise SourceError(f"{error_message}; {format_scheme_hint()}")
    error_message = _("{name} is neither a file nor a camera (cameras found: {cameras})")
    raise SourceError(error_message.format(name=name, cameras=camera_names))
