"""Parses key combinations such as "ctrl+shift+t"."""

from lipcore.common.errors import InputError
from lipcore.common.i18n import _

# Maps each key's name, which is also pynput's, to its X11 keysym name.
MODIFIERS = {"ctrl": "Control_L", "alt": "Alt_L", "shift": "Shift_L", "cmd": "Super_L"}
NAMED_KEYS = {
    **{name: name.title() for name in ("tab", "delete", "home", "end", "left", "right", "up", "down")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{"enter": "Return", "esc": "Escape", "space": "space", "backspace": "BackSpace"},
    **{"page_up": "Prior", "page_down": "Next"},
}
_ALIASES = {"control": "ctrl", "super": "cmd", "win": "cmd", "meta": "cmd", "return": "enter", "escape": "esc"}
_ALIASES |= {"del": "delete", "pageup": "page_up", "pagedown": "page_down"}


def parse_keys(text: str) -> list[str]:
    """Return the modifiers, followed by one named key or character. Raises InputError if `text` is invalid."""
    *modifiers, main_key = ("_".join(part.lower().split()) for part in text.strip().removesuffix("+").split("+"))
    *modifiers, main_key = (
        _ALIASES.get(name, name) for name in (*modifiers, main_key or "+" * text.strip().endswith("+"))
    )
    is_incomplete = text.strip().endswith("+") and main_key != "+"
    if (
        is_incomplete
        or not set(modifiers) <= set(MODIFIERS)
        or not (main_key in NAMED_KEYS or (len(main_key) == 1 and main_key.isprintable()))
    ):
        raise InputError(
            _('"{text:.40}" is not a key combination; write one such as ctrl+s, alt+tab or enter').format(text=text)
        )
    return [*dict.fromkeys(modifiers), main_key]
