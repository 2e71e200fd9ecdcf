"""The text-to-speech settings that a profile stores."""

from dataclasses import dataclass

from lipcore.common.errors import InputError

_MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Voice:
    language: str = ""  # a locale such as "fr_FR", also used for spelling; empty for the system locale
    name: str = ""  # the speech engine's name for the voice; empty for its default
    rate: float = 0.0  # from -1 to 1
    volume: float = 1.0  # from 0 to 1

    def __post_init__(self) -> None:
        for parameter, text in (("language", self.language), ("name", self.name)):
            if not isinstance(text, str) or len(text) > _MAX_NAME_CHARACTERS:
                expected = f"a text of at most {_MAX_NAME_CHARACTERS} characters"
                raise InputError(f"voice {parameter} must be {expected}, not {text!r:.40}")
        for parameter, value, minimum in (("rate", self.rate, -1), ("volume", self.volume, 0)):
            if not minimum <= value <= 1:
                raise InputError(f"voice {parameter} must be from {minimum} to 1, not {value}")
