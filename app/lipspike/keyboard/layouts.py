"""Finds the key for a shortcut whose character the keyboard layout lacks, such as ctrl+s on a Russian one."""

from collections.abc import Callable
from string import ascii_lowercase, digits

# The virtual keys of a US keyboard, by which both systems match shortcuts on a non-Latin layout.
_US_KEYS = {
    "win32": {character: ord(character.upper()) for character in ascii_lowercase + digits}
    | dict(zip(";=,-./`[\\]'", (*range(0xBA, 0xC1), *range(0xDB, 0xDF)), strict=True))
    | {"+": 0xBB},
    # Carbon's kVK_ANSI codes, counted from 0. Spaces stand for the keys that type no character.
    "darwin": {
        key: code for code, key in enumerate("asdfhgzxcv bqweryt123465=97-80]ou[ip lj'k;\\,/nm.  `") if key != " "
    },
}


def get_virtual_key(character: str, platform: str, is_on_layout: Callable[[str], bool]) -> int | None:
    """Return the US virtual key code of `character`, or None if the character itself should be sent."""
    # On a Latin layout, a US punctuation key types another character, and so triggers another shortcut.
    is_remapped = is_on_layout("a") and character not in ascii_lowercase + digits + "+"
    return None if is_on_layout(character) or is_remapped else _US_KEYS[platform].get(character)
