"""Types text on Windows as Unicode input.

pynput sends a character that needs no modifier as its key, which Caps Lock capitalizes and which may be a dead key.
"""

import ctypes
import struct
import sys

_INPUT_KEYBOARD = 1
_KEYEVENTF_KEYUP, _KEYEVENTF_UNICODE = 0x2, 0x4
_VIRTUAL_KEYS = {ord("\n"): 0x0D, ord("\r"): 0x0D, ord("\t"): 0x09}  # VK_RETURN and VK_TAB
# INPUT on 64-bit Windows: type, then KEYBDINPUT's wVk, wScan and dwFlags. time and dwExtraInfo are zero.
_INPUT = struct.Struct("<I4xHHI24x")


def encode_key_events(text: str) -> bytes:
    """Return an array of INPUT structures: a press and a release for each UTF-16 code unit of `text`."""
    events = []
    for (code_unit,) in struct.iter_unpack("<H", text.encode("utf-16-le")):
        virtual_key = _VIRTUAL_KEYS.get(code_unit, 0)
        scan_code, flags = (0, 0) if virtual_key else (code_unit, _KEYEVENTF_UNICODE)
        events += [
            _INPUT.pack(_INPUT_KEYBOARD, virtual_key, scan_code, flags | key_up_flag)
            for key_up_flag in (0, _KEYEVENTF_KEYUP)
        ]
    return b"".join(events)


def type_text(text: str) -> None:
    if sys.platform == "win32":
        events = encode_key_events(text)
        # A separate WinDLL, because pynput sets the argument types of ctypes.windll's SendInput to its own.
        ctypes.WinDLL("user32").SendInput(len(events) // _INPUT.size, events, _INPUT.size)
