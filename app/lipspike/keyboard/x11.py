"""A keyboard for X11, through the XTEST extension. pynput would need a C compiler to install on Linux."""

import time

from Xlib import XK, X, display, error
from Xlib.ext import xtest

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import _
from lipspike.keyboard.keys import MODIFIERS, NAMED_KEYS

_XKB_GROUP_MASK = 0x6000  # the XKB group's bits in a modifier mask
_XKB_SECOND_GROUP = 0x2000
_REMAP_DELAY_S = 0.05  # clients resolve a keycode some time after the key press


def _get_keysym(key: str) -> int:
    if len(key) > 1:
        return int(XK.string_to_keysym((MODIFIERS | NAMED_KEYS)[key]))
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)


class X11Keyboard:
    def __init__(self) -> None:
        try:
            self._display = display.Display()
        except (error.DisplayError, error.XauthError, OSError) as cause:
            raise LipSpikeError(_("typing needs an X11 display ({reason})").format(reason=cause)) from cause
        self._remapped_keycodes: dict[int, int] = {}  # keysym to keycode, oldest first

    def type_text(self, text: str) -> None:
        layout, modifier_mask = self._read_layout(), self._display.screen().root.query_pointer().mask
        caps_lock_keycodes = [self._display.keysym_to_keycode(XK.XK_Caps_Lock)] if modifier_mask & X.LockMask else []
        self._press_and_release(caps_lock_keycodes)
        try:
            for character in text:
                self._press_and_release(
                    self._resolve_keysym(_get_keysym(character), {} if modifier_mask & _XKB_GROUP_MASK else layout)
                )
        finally:
            self._press_and_release(caps_lock_keycodes)

    def press_keys(self, keys: list[str]) -> None:
        layout, group = self._read_layout(), self._display.screen().root.query_pointer().mask & _XKB_GROUP_MASK
        if group == _XKB_SECOND_GROUP:  # clients fall back to the first layout for a missing letter
            layout |= self._read_layout(column=2)
        elif group:  # the core protocol does not expose the keysyms of later groups
            layout = {
                keysym: keycodes
                for keysym, keycodes in layout.items()
                if keysym in map(_get_keysym, MODIFIERS | NAMED_KEYS)
            }
        self._press_and_release(
            list(dict.fromkeys(keycode for key in keys for keycode in self._resolve_keysym(_get_keysym(key), layout)))
        )

    def close(self) -> None:
        time.sleep(_REMAP_DELAY_S if self._remapped_keycodes else 0)
        for keycode in self._remapped_keycodes.values():
            self._display.change_keyboard_mapping(keycode, [(X.NoSymbol, X.NoSymbol)])
        self._display.sync()
        self._display.close()

    def _read_keyboard_mapping(self) -> dict[int, list[int]]:
        """Return the keysyms of each keycode."""
        info = self._display.display.info
        rows = self._display.get_keyboard_mapping(info.min_keycode, info.max_keycode - info.min_keycode + 1)
        return {keycode: list(row) for keycode, row in enumerate(rows, info.min_keycode)}

    def _read_layout(self, column: int = 0) -> dict[int, list[int]]:
        """Map each unshifted or shifted keysym of a layout to the keycodes to press.

        `column` is the layout's first column in the keyboard mapping: 0 for the first layout, and 2 for the second.
        """
        shift_keycode = self._display.keysym_to_keycode(XK.XK_Shift_L)
        permanent_rows = [
            (keycode, row)
            for keycode, row in self._read_keyboard_mapping().items()
            if keycode not in self._remapped_keycodes.values()
        ][::-1]
        return {row[column + 1]: [shift_keycode, keycode] for keycode, row in permanent_rows} | {
            row[column]: [keycode] for keycode, row in permanent_rows
        }

    def _resolve_keysym(self, keysym: int, layout: dict[int, list[int]]) -> list[int]:
        """Return the keycodes to press for `keysym`. One that `layout` lacks is mapped to an unused keycode."""
        if keysym in layout:
            return layout[keysym]
        if keysym not in self._remapped_keycodes:
            keycode = next((keycode for keycode, row in self._read_keyboard_mapping().items() if not any(row)), None)
            if keycode is None and not self._remapped_keycodes:
                raise LipSpikeError(_("this keyboard layout has no spare key to type other characters with"))
            if keycode is None:
                time.sleep(_REMAP_DELAY_S)
                keycode = self._remapped_keycodes.pop(next(iter(self._remapped_keycodes)))
            self._display.change_keyboard_mapping(keycode, [(keysym, keysym)])
            self._display.sync()
            self._remapped_keycodes[keysym] = keycode
        return [self._remapped_keycodes[keysym]]

    def _press_and_release(self, keycodes: list[int]) -> None:
        for keycode in keycodes:
            xtest.fake_input(self._display, X.KeyPress, keycode)
        for keycode in reversed(keycodes):
            xtest.fake_input(self._display, X.KeyRelease, keycode)
        self._display.sync()
