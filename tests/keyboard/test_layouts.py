"""Keyboard shortcuts on non-US layouts."""

import subprocess
import sys
from contextlib import closing

import pytest

from lipspike.keyboard.desktop import open_keyboard
from lipspike.keyboard.layouts import get_virtual_key
from support.qt_helpers import wait_until

RUSSIAN, GERMAN = "фыв.1=", "asd.1+ü"  # some unshifted characters of each layout


@pytest.mark.parametrize(
    ("character", "layout", "windows_key", "macos_key"),
    [
        ("s", RUSSIAN, 0x53, 0x01),
        ("a", RUSSIAN, 0x41, 0x00),
        ("m", RUSSIAN, 0x4D, 0x2E),
        ("[", RUSSIAN, 0xDB, 0x21),
        ("`", RUSSIAN, 0xC0, 0x32),
        ("ы", RUSSIAN, None, None),
        ("s", GERMAN, None, None),
        ("/", GERMAN, None, None),
        ("1", "a&é", 0x31, 0x12),
    ],
)
def test_character_outside_the_layout_maps_to_a_virtual_key(character, layout, windows_key, macos_key):
    assert [get_virtual_key(character, system, layout.__contains__) for system in ("win32", "darwin")] == [
        windows_key,
        macos_key,
    ]


@pytest.mark.skipif(sys.platform != "win32", reason="goes through pynput's Windows back end")
def test_windows_shortcut_sends_virtual_keys(monkeypatch):
    virtual_keys = []
    monkeypatch.setattr("ctypes.windll.user32.VkKeyScanW", lambda _: -1)
    monkeypatch.setattr("pynput.keyboard._win32.VkKeyScan", lambda _: -1)
    monkeypatch.setattr(
        "pynput.keyboard._win32.SendInput", lambda _, event, __: virtual_keys.append(event._obj.value.ki.wVk)
    )
    open_keyboard().press_keys(["ctrl", "s"])
    assert virtual_keys == [0x11, 0x53, 0x53, 0x11]


@pytest.mark.parametrize(
    ("layouts", "switch_count"), [("ru", 0), ("ru,us", 0), ("us,ru", 1), ("us,us(dvorak)", 1), ("us,ru,us(dvorak)", 2)]
)
def test_a_shortcut_acts_on_any_x11_layout(read_typed_text, layouts, switch_count):
    with closing(open_keyboard()) as keyboard:
        keyboard.press_keys(["end"])  # the server gives its test keyboard a layout at first use
    subprocess.run(["setxkbmap", "-layout", layouts, "-option", "grp:alt_shift_toggle"], check=True)
    with closing(open_keyboard()) as keyboard:
        for _ in range(switch_count):
            keyboard.press_keys(["alt", "shift"])
        keyboard.press_keys(["ctrl", "shift", "s"])
        keyboard.press_keys(["space"])
        wait_until(lambda: read_typed_text().endswith(" "))
    assert read_typed_text() == "[shortcut] "
