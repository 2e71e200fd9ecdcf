"""The base class of frozen, validated tuning parameters."""

from dataclasses import dataclass, field, fields
from typing import Any

from lipcore.common.errors import InputError
from lipcore.common.validation import check_number

_MAX_VALUE = 1000


def declare_range(default: float, minimum: float = 0, maximum: float = _MAX_VALUE) -> Any:
    """Return a field of a `NumericConfig` whose value must be from `minimum` to `maximum`."""
    return field(default=default, metadata={"range": (minimum, maximum)})


@dataclass(frozen=True)
class NumericConfig:
    """Each field is a number from 0 to 1000, or within its `declare_range`. Otherwise construction raises InputError.

    The name of a duration ends in `_s`, and its unit is seconds.
    """

    def __post_init__(self) -> None:
        for parameter in fields(self):
            minimum, maximum = parameter.metadata.get("range", (0, _MAX_VALUE))
            check_number(parameter.name, getattr(self, parameter.name), minimum, maximum)

    def _check_order(self, lower_name: str, upper_name: str) -> None:
        lower, upper = getattr(self, lower_name), getattr(self, upper_name)
        if lower > upper:
            raise InputError(f"{lower_name} ({lower}) must not exceed {upper_name} ({upper})")
