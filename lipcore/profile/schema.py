"""The schema of `profile.json`: its keys, types, ranges and sizes.

These records are the file format, and are separate from the model so that renaming an attribute cannot change a key.
A field's key is its `name=`, or else its name. Keys added after version 1 have defaults; unknown keys are ignored.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from lipcore.common import limits
from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.profile.checkups import MAX_CHECKUP_COUNT

# Existing files must keep opening, so these accept the loose JSON types that the format has always allowed.
Number = float | bool
Fraction = Annotated[float, Meta(ge=0, le=1)] | bool
UnixTime = Annotated[float, Meta(ge=0, lt=2**35)] | bool
Seconds = Number | str
Truthy = Any


class Header(Struct):
    """The keys that every version has, including later ones."""

    format: str
    version: Annotated[int, Meta(ge=1)]


class WordRecord(Struct):
    text: str
    output: str
    keys: str
    action: str = ""
    has_sound: Truthy = field(name="sound", default=False)
    urgent: bool = False
    aliases: Annotated[tuple[str, ...], Meta(max_length=limits.MAX_PATTERN_WORDS)] = ()


class TakeRecord(Struct, omit_defaults=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
    word: str | None
    kind: str
    created_at: UnixTime = field(name="created")
    start: Seconds
    end: Seconds
    times: Annotated[list[Seconds], Meta(min_length=2, max_length=limits.MAX_TAKE_FRAMES)]
    is_from_sentence: Truthy = field(name="fluent", default=False)


class VoiceRecord(Struct):
    """`Voice` validates the ranges."""

    language: str = ""
    name: str = ""
    rate: Number = 0.0
    volume: Number = 1.0


class CheckupRecord(Struct):
    timestamp: UnixTime = field(name="at")
    threshold: Fraction
    # Each attempt is the prompt, the best candidate and its confidence.
    attempts: Annotated[Sequence[tuple[str, str | None, Fraction]], Meta(min_length=1)]


class ProfileRecord(Header):
    engine: str
    words: Annotated[list[WordRecord], Meta(max_length=limits.MAX_WORDS)]
    wake_word: str | None
    takes: Annotated[list[TakeRecord], Meta(max_length=limits.MAX_TAKES)]
    voice: VoiceRecord = field(default_factory=VoiceRecord)
    composes_message: bool = field(name="gathers", default=False)
    threshold: Fraction = DEFAULT_THRESHOLD
    patterns: Annotated[tuple[str, ...], Meta(max_length=limits.MAX_PATTERNS)] = ()
    checkups: Annotated[list[CheckupRecord], Meta(max_length=MAX_CHECKUP_COUNT)] = field(default_factory=list)
    urgent_words_decided: bool = False
