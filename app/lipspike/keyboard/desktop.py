"""Selects the keystroke injection back end for the platform."""

import ctypes
import os
import sys
from typing import Protocol

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import _
from lipspike.keyboard import windows
from lipspike.keyboard.layouts import get_virtual_key


class Keyboard(Protocol):
    def type_text(self, text: str) -> None: ...

    def press_keys(self, keys: list[str]) -> None:
        """`keys` comes from `parse_keys`."""

    def close(self) -> None: ...


def open_keyboard() -> Keyboard:
    """Return the platform's keyboard. Raises LipSpikeError where keystroke injection is unavailable."""
    if sys.platform in ("win32", "darwin"):
        return _PynputKeyboard()
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise LipSpikeError(_("Wayland does not let one program type into another; log in to an X11 session to type"))
    from lipspike.keyboard.x11 import X11Keyboard

    return X11Keyboard()


class _PynputKeyboard:
    def __init__(self) -> None:
        if sys.platform == "darwin":
            import HIServices

            if not HIServices.AXIsProcessTrusted():
                raise LipSpikeError(
                    _("macOS forbids typing; allow it in System Settings, Privacy & Security, Accessibility")
                )
        from pynput import keyboard

        self._controller, self._named_keys, self._create_key_code = (
            keyboard.Controller(),
            keyboard.Key,
            keyboard.KeyCode.from_vk,
        )

    def type_text(self, text: str) -> None:
        if sys.platform == "win32":
            windows.type_text(text)
        else:
            self._controller.type(text)

    def press_keys(self, keys: list[str]) -> None:
        *modifiers, main_key = (
            self._resolve_character(key) if len(key) == 1 else self._named_keys[key] for key in keys
        )
        with self._controller.pressed(*modifiers):
            self._controller.tap(main_key)

    def close(self) -> None:
        pass

    def _resolve_character(self, character: str) -> object:
        """Return the pynput key for `character`: a virtual key code if the layout lacks it, or else the character."""
        virtual_key = get_virtual_key(character, sys.platform, self._is_on_layout)
        return character if virtual_key is None else self._create_key_code(virtual_key)

    def _is_on_layout(self, character: str) -> bool:
        """Whether pynput maps `character` to a key. It sends other characters as text, which triggers no shortcut."""
        if sys.platform == "win32":
            return not ctypes.windll.user32.VkKeyScanW(ord(character)) & 0xFF00
        return character in self._controller._mapping
