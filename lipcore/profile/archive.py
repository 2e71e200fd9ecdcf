"""The profile file: an uncompressed ZIP of a JSON index, one JPEG strip per take, and the words' sounds.

`schema` validates each field of the index. This module checks the container, the texts and the relations of fields.
"""

import io
import json
import math
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from lipcore.common import limits
from lipcore.common.defaults import ENGINE_NAMES
from lipcore.common.errors import LipSpikeError, ProfileError
from lipcore.common.i18n import N_, _
from lipcore.common.text import clean_text
from lipcore.data.clip import CLIP_MARGIN_S, Clip
from lipcore.grammar.patterns import parse_patterns
from lipcore.profile.actions import clean_action
from lipcore.profile.checkups import Attempt, Checkup
from lipcore.profile.model import LABELED_KINDS, NOT_A_WORD, SAMPLE, Profile, Take, Word
from lipcore.profile.preferences import Voice
from lipcore.profile.schema import CheckupRecord, Header, ProfileRecord, TakeRecord, VoiceRecord, WordRecord

FORMAT_NAME, FORMAT_VERSION = "lipspike-profile", 4
_INDEX_MEMBER, _TAKE_MEMBER, _SOUND_MEMBER = "profile.json", "takes/{id}.jpg", "sounds/{word_index}.wav"
_MAX_MEMBER_BYTES = 16 * 2**20
_MAX_NFC_EXPANSION = 3  # version 0.1.0 applied the length limits before NFC normalization, which can triple a length
_MAX_STORED_WORD_CHARACTERS = _MAX_NFC_EXPANSION * limits.MAX_WORD_CHARACTERS
_MAX_STORED_OUTPUT_CHARACTERS = _MAX_NFC_EXPANSION * limits.MAX_OUTPUT_CHARACTERS
_DECODING_ERRORS = (
    *(zipfile.BadZipFile, struct.error, EOFError, RuntimeError, OSError, KeyError, OverflowError),  # from zipfile
    *(msgspec.ValidationError, ValueError, LipSpikeError),  # from the index
)


class _BoundedFile(io.FileIO):
    """Limits the size of each read. zipfile loads a member, or the central directory, in one read."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_MEMBER_BYTES:
            raise ValueError(_("a part is too large"))
        return super().read(size)


def write_profile(profile: Profile, file: IO[bytes]) -> None:
    """Write `profile` to `file` in format `FORMAT_VERSION`."""
    index = msgspec.to_builtins(_encode_profile(profile), enc_hook=np.generic.item)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_INDEX_MEMBER, json.dumps(index, ensure_ascii=False))
        for take in profile.takes:
            archive.writestr(_TAKE_MEMBER.format(id=take.id), take.clip.jpeg)
        for word_index, word in enumerate(profile.words):
            if word.sound:
                archive.writestr(_SOUND_MEMBER.format(word_index=word_index), word.sound)


def _encode_profile(profile: Profile) -> ProfileRecord:
    voice = profile.voice
    return ProfileRecord(
        format=FORMAT_NAME,
        version=FORMAT_VERSION,
        engine=profile.engine,
        words=list(map(_encode_word, profile.words)),
        wake_word=profile.wake_word,
        takes=list(map(_encode_take, profile.takes)),
        voice=VoiceRecord(voice.language, voice.name, voice.rate, voice.volume),
        composes_message=profile.gathers,
        threshold=profile.threshold,
        patterns=profile.patterns,
        checkups=[CheckupRecord(checkup.at, checkup.threshold, checkup.attempts) for checkup in profile.checkups],
        urgent_words_decided=profile.urgent_words_decided,
    )


def _encode_word(word: Word) -> WordRecord:
    return WordRecord(word.text, word.output, word.keys, word.action, bool(word.sound), word.urgent, word.aliases)


def _encode_take(take: Take) -> TakeRecord:
    clip, times = take.clip, take.clip.times.tolist()
    return TakeRecord(take.id, take.word, take.kind, take.created, clip.start, clip.end, times, bool(take.fluent))


def read_profile(path: Path, cached_profile: Profile | None = None) -> Profile:
    """Read and validate the profile at `path`. Raises ProfileError if it is unreadable, damaged or too new.

    Takes whose id is in `cached_profile` share its `Clip` objects, so their features are not computed again.
    """
    cached_clips = {take.id: take.clip for take in cached_profile.takes} if cached_profile else {}
    with _open_file(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if record := _read_index(archive, path.stat().st_size):
                    return _decode_profile(record, archive, cached_clips)
        except _DECODING_ERRORS as error:
            message = _("{path} is damaged or is not a LipSpike profile ({detail!s:.80})")
            raise ProfileError(message.format(path=path, detail=error)) from error
    raise ProfileError(_("{path} was written by a newer LipSpike; upgrade to open it").format(path=path))


def _open_file(path: Path) -> _BoundedFile:
    try:
        if path.stat().st_size > limits.MAX_PROFILE_BYTES:
            message = _("{path} is larger than a profile may be ({limit} MB)")
            raise ProfileError(message.format(path=path, limit=limits.MAX_PROFILE_BYTES >> 20))
        return _BoundedFile(path)
    except FileNotFoundError as error:
        raise ProfileError(_("there is no profile at {path}").format(path=path)) from error
    except OSError as error:
        message = _("cannot read the profile {path}: {reason}")
        raise ProfileError(message.format(path=path, reason=error.strerror)) from error


def _check_condition(condition: object, error_message: str) -> None:
    if not condition:
        raise ValueError(_(error_message))


def _read_index(archive: zipfile.ZipFile, file_size: int) -> ProfileRecord | None:
    """Check the container, and return its index. Return None if the version is above `FORMAT_VERSION`."""
    members = archive.infolist()
    _check_condition(_INDEX_MEMBER in archive.namelist(), N_("it has no index"))
    _check_condition(all(member.compress_type == zipfile.ZIP_STORED for member in members), N_("it is compressed"))
    _check_condition(sum(member.compress_size for member in members) <= file_size, N_("its parts overlap"))
    index = json.loads(archive.read(_INDEX_MEMBER))  # unlike msgspec's parser, it accepts a byte order mark and UTF-16
    header = msgspec.convert(index, Header)
    _check_condition(header.format == FORMAT_NAME, N_("unknown format"))
    if header.version > FORMAT_VERSION:
        return None
    # The format accepts any empty container as an empty list under these keys.
    index |= {key: [] for key in ("words", "takes", "checkups") if index.get(key) in ({}, "")}
    return msgspec.convert(index, ProfileRecord)


def _decode_profile(record: ProfileRecord, archive: zipfile.ZipFile, cached_clips: Mapping[str, Clip]) -> Profile:
    words = tuple(_decode_word(word, archive, word_index) for word_index, word in enumerate(record.words))
    _check_references(record)
    patterns = tuple(clean_text(pattern, limits.MAX_PATTERN_CHARACTERS) for pattern in record.patterns)
    parse_patterns(patterns)
    voice = record.voice
    return Profile(
        words=words,
        takes=tuple(_decode_take(take, archive, cached_clips) for take in record.takes),
        wake_word=record.wake_word,
        engine=record.engine,
        voice=Voice(voice.language, voice.name, voice.rate, voice.volume),
        gathers=record.composes_message,
        threshold=float(record.threshold),
        patterns=patterns,
        checkups=tuple(map(_decode_checkup, record.checkups)),
        urgent_words_decided=record.urgent_words_decided,
    )


def _check_references(record: ProfileRecord) -> None:
    """Check that words and take ids are unique, and that each referenced word, engine and take kind exists."""
    texts = {word.text for word in record.words}
    _check_condition(len({text.casefold() for text in texts}) == len(record.words), N_("a word is repeated"))
    _check_condition(record.wake_word in {None, *texts}, N_("unknown wake word"))
    _check_condition(record.engine in ENGINE_NAMES, N_("unknown engine"))
    _check_condition(len({take.id for take in record.takes}) == len(record.takes), N_("a take is repeated"))
    for take in record.takes:
        is_labeled = take.word in texts and take.kind in LABELED_KINDS
        is_unlabeled = take.word is None and take.kind in (NOT_A_WORD, SAMPLE)
        _check_condition(is_labeled or is_unlabeled, N_("a take is mislabelled"))


def _decode_word(record: WordRecord, archive: zipfile.ZipFile, word_index: int) -> Word:
    is_normalized = record.output == clean_text(record.output, _MAX_STORED_OUTPUT_CHARACTERS) and all(
        text and text == clean_text(text, _MAX_STORED_WORD_CHARACTERS) for text in (record.text, *record.aliases)
    )
    _check_condition(is_normalized, N_("a word is malformed"))
    keys, action = (clean_text(text, limits.MAX_WORD_CHARACTERS) for text in (record.keys, record.action))
    sound = archive.read(_SOUND_MEMBER.format(word_index=word_index)) if record.has_sound else b""
    return Word(record.text, record.output, keys, clean_action(action), sound, record.urgent, record.aliases)


def _decode_take(record: TakeRecord, archive: zipfile.ZipFile, cached_clips: Mapping[str, Clip]) -> Take:
    clip = cached_clips.get(record.id) or _decode_clip(record, archive.read(_TAKE_MEMBER.format(id=record.id)))
    return Take(record.word, clip, record.kind, record.created_at, record.id, bool(record.is_from_sentence))


def _decode_clip(record: TakeRecord, jpeg: bytes) -> Clip:
    times, start, end = list(map(float, record.times)), float(record.start), float(record.end)
    is_ordered = math.isfinite(sum(times)) and times[0] == 0 and times == sorted(times)
    is_in_range = 0 <= start <= end <= times[-1] <= limits.MAX_TAKE_SECONDS + 3 * CLIP_MARGIN_S
    _check_condition(is_ordered and is_in_range, N_("a take has malformed times"))
    clip = Clip(np.array(times), start, end, jpeg)
    clip.open_image()  # validates the JPEG header
    return clip


def _decode_checkup(record: CheckupRecord) -> Checkup:
    return Checkup(record.timestamp, record.threshold, tuple(map(Attempt._make, record.attempts)))
