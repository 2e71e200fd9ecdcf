"""Queries a Video4Linux device node."""

import ctypes
import sys

_VIDIOC_QUERYCAP = 0x80685600
_V4L2_CAP_IO_MC = 0x20000000


class _Capability(ctypes.Structure):
    """struct v4l2_capability, in linux/videodev2.h."""

    _fields_ = (
        ("driver", ctypes.c_char * 16),
        ("card", ctypes.c_char * 32),
        ("bus_info", ctypes.c_char * 32),
        ("version", ctypes.c_uint32),
        ("capabilities", ctypes.c_uint32),
        ("device_caps", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32 * 3),
    )


def needs_media_controller(path: str) -> bool:
    """Whether the node streams only once a pipeline is configured, as the sensor nodes of an Intel IPU do.

    False if `path` cannot be queried, so that opening the camera reports the reason.
    """
    if sys.platform != "linux":
        return False
    import fcntl

    capability = _Capability()
    try:
        with open(path, "rb", buffering=0) as device:
            fcntl.ioctl(device, _VIDIOC_QUERYCAP, capability)
    except OSError:
        return False
    return bool(capability.device_caps & _V4L2_CAP_IO_MC)
