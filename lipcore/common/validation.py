"""Type and range checks for settings, so that invalid values never reach a kernel."""

from collections.abc import Sequence

import numpy as np

from lipcore.common.errors import InputError


def check_number(name: str, value: object, minimum: float, maximum: float, whole: bool = False) -> None:
    """Raise InputError unless `value` is a number in [`minimum`, `maximum`], and an integer if `whole` is set."""
    allowed_types = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if isinstance(value, bool) or not isinstance(value, allowed_types) or not minimum <= value <= maximum:
        raise _build_error(name, value, f"a {'whole ' * whole}number from {minimum} to {maximum}")


def check_choice(name: str, value: object, choices: Sequence[str] | Sequence[bool]) -> None:
    """Raise InputError unless `value` is one of `choices`."""
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise _build_error(name, value, " or ".join(map(repr, choices)))


def _build_error(name: str, value: object, expected: str) -> InputError:
    return InputError(f"{name} must be {expected}, not {' '.join(repr(value).split()):.40}")
