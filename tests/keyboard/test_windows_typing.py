"""Text that is typed on Windows does not depend on the keyboard's state."""

import struct
import subprocess
import sys

import pytest

from lipspike.keyboard.windows import encode_key_events

# Types into a native edit control of its own, with Caps Lock on, and prints the result.
TYPING_SCRIPT = """
import ctypes, sys
from ctypes import wintypes
from pynput.keyboard import Controller, Key
from lipspike.keyboard.desktop import open_keyboard

user32, message = ctypes.WinDLL("user32"), wintypes.MSG()
edit = user32.CreateWindowExW(0, "EDIT", "", 0x10000000, 0, 0, 600, 100, None, None, None, None)
user32.SetForegroundWindow(edit)
if user32.GetForegroundWindow() != edit:
    sys.exit()
toggle_count = 1 - (user32.GetKeyState(0x14) & 1)
for _ in range(toggle_count):
    Controller().tap(Key.caps_lock)
open_keyboard().type_text(sys.argv[1] + "|")
for _ in range(toggle_count):
    Controller().tap(Key.caps_lock)
text = ctypes.create_unicode_buffer(100)
while not text.value.endswith("|") and user32.GetMessageW(ctypes.byref(message), None, 0, 0):
    user32.TranslateMessage(ctypes.byref(message))
    user32.DispatchMessageW(ctypes.byref(message))
    user32.GetWindowTextW(edit, text, len(text))
print(ascii(text.value[:-1]))
"""


def test_characters_are_unicode_events_and_a_line_break_is_a_key():
    events = [event[1:] for event in struct.iter_unpack("<I4xHHI24x", encode_key_events("^😀\n"))]
    assert events[::2] == [(0, 0x5E, 4), (0, 0xD83D, 4), (0, 0xDE00, 4), (0x0D, 0, 0)]
    assert events[1::2] == [(key, code_unit, flags | 2) for key, code_unit, flags in events[::2]]


@pytest.mark.skipif(sys.platform != "win32", reason="needs SendInput")
def test_caps_lock_does_not_change_the_typed_text():
    text = "Water ^a 'e été 水😀"
    output = subprocess.check_output([sys.executable, "-c", TYPING_SCRIPT, text], text=True, timeout=60).strip()
    if not output:
        pytest.skip("the test's window cannot take the keyboard focus")
    assert output == ascii(text)
