"""Reports missing system libraries, which would otherwise make Qt abort."""

import ctypes
import os
import sys

from lipcore.common.errors import LipSpikeError

# The shared libraries that PySide6's wheels require on Linux, and the Debian or Ubuntu package for each.
WIDGET_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
SPEECH_LIBRARIES = {
    "libpulse.so.0": "libpulse0",
    "libspeechd.so.2": "libspeechd2",
    "libva.so.2": "libva2",
    "libva-drm.so.2": "libva-drm2",
}


def list_missing_packages(libraries: dict[str, str]) -> list[str]:
    missing = []
    for library, package in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def check_display() -> None:
    """Raise LipSpikeError if Qt could not open a window on Linux."""
    if sys.platform != "linux":
        return
    default_platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    uses_x11 = (os.environ.get("QT_QPA_PLATFORM") or default_platform) == "xcb"
    if missing := list_missing_packages(WIDGET_LIBRARIES | X11_LIBRARIES if uses_x11 else WIDGET_LIBRARIES):
        raise LipSpikeError(f"Qt needs system libraries; on Debian or Ubuntu: sudo apt install {' '.join(missing)}")
    if uses_x11 and not os.environ.get("DISPLAY"):
        raise LipSpikeError("there is no display for the window; lipspike --help lists commands that need none")
