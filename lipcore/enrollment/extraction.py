"""Turns recorded video into takes."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from lipcore.common.defaults import DEFAULT_ENGINE
from lipcore.common.errors import InputError, WordCountError
from lipcore.common.i18n import _, ngettext
from lipcore.common.limits import MAX_ENROLLMENT_SECONDS
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame, SpeakerSimilarity
from lipcore.data.span import Span
from lipcore.engines.registry import train
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.enrollment.sentences import parse_sentences
from lipcore.formats.manifest import ManifestRow
from lipcore.media.container import PlaybackOptions
from lipcore.media.source import Source
from lipcore.profile.model import CALIBRATION, ENROLLMENT, SAMPLE, Profile, Take
from lipcore.recognition.recognizer import MAX_FRAME_GAP_S, StreamingRecognizer
from lipcore.recognition.recordings import create_file_tracker, extract_row_clips, flag_fluent_rows, track_source
from lipcore.segmentation.durations import find_overlong_word_time
from lipcore.segmentation.motion import compute_motion_frames
from lipcore.segmentation.segmentation import Segmentation, find_dropouts, segment_recording
from lipcore.segmentation.spans import match_one_to_one

_MAX_LISTED_SPANS = 30
_MAX_UNTRACKED_FRACTION = 0.05
_MIN_RECOGNIZED_FRACTION = 0.6


class TimedTake(NamedTuple):
    take: Take
    span: Span  # in the video


def get_speaker_similarity(profile: Profile) -> SpeakerSimilarity | None:
    """Return the function by which the tracker prefers `profile`'s speaker. None if it has no takes."""
    return SpeakerVerifier(profile).compute_similarity if profile.enrolled else None


def extract_enrollment_takes(
    source: Source,
    words: Sequence[str],
    progress: ProgressCallback = ignore_progress,
    speaker_similarity: SpeakerSimilarity | None = None,
) -> list[TimedTake]:
    """Raises WordCountError unless the video clearly holds as many words as are listed."""
    words = _validate_word_list(words)
    mouths, dropouts = _track_mouths(source, progress, speaker_similarity)
    segmentation = segment_recording(compute_motion_frames(mouths), dropouts)
    return _extract_takes(mouths, _get_certain_spans(source, segmentation, words), words, ENROLLMENT)


def extract_calibration_takes(
    profile: Profile, source: Source, words: Sequence[str] | None = None, progress: ProgressCallback = ignore_progress
) -> list[TimedTake]:
    listed = _validate_word_list(words) if words else []
    sentences = parse_sentences(profile, listed)
    labels = [text if text in sentences else profile.get_word(text).text for text in listed]
    engine = train(profile, DEFAULT_ENGINE)
    mouths, dropouts = _track_mouths(source, progress, engine.speaker_verifier.compute_similarity)
    # A priority word is reported before any earlier word that is still pending.
    results = sorted(
        StreamingRecognizer(engine).recognize_observations((mouth.time, mouth) for mouth in mouths),
        key=attrgetter("start"),
    )
    spans = [(result.start, result.end) for result in results]
    if not labels:
        if not spans:
            raise InputError(_("no words were found in {name}").format(name=source.name))
        return _extract_takes(mouths, spans, [None] * len(spans), SAMPLE)
    segmentation = segment_recording(compute_motion_frames(mouths), dropouts)
    if not confirm_word_list(labels, [result.candidates[0].word for result in results], spans, segmentation):
        spans = _get_certain_spans(source, segmentation, labels)
    return _extract_takes(mouths, spans, labels, CALIBRATION)


def confirm_word_list(
    listed: Sequence[str], recognized: Sequence[str], spans: Sequence[Span], segmentation: Segmentation
) -> bool:
    """Whether the words recognized at `spans` are the listed ones. This holds even where the lips never rest.

    Equal counts do not suffice: a missed or false detection cancels an error in the list, and shifts the labels between
    the two. So no word may be recognized as its neighbour, and `segmentation` must not contradict `spans`.
    """
    if len(recognized) != len(listed):
        return False
    mismatches = [index for index, word in enumerate(recognized) if word != listed[index]]
    if len(listed) - len(mismatches) < _MIN_RECOGNIZED_FRACTION * len(listed):
        return False
    if any(recognized[index] in listed[max(index - 1, 0) : index + 2] for index in mismatches):
        return False
    return match_one_to_one(spans, segmentation.words) or not (mismatches or segmentation.is_certain)


def _validate_word_list(words: Sequence[str]) -> list[str]:
    if isinstance(words, str) or not all(isinstance(word, str) for word in words):
        raise InputError(f'the words must be a list of texts, such as ["yes", "no"], not {words!r:.40}')
    return list(words)


def extract_manifest_takes(
    rows: Sequence[ManifestRow],
    kind: str,
    playback: PlaybackOptions | None = None,
    progress: ProgressCallback = ignore_progress,
    speaker_similarity: SpeakerSimilarity | None = None,
) -> list[Take]:
    """A row without a word becomes an unlabelled sample. Among sentences, a word with no mouth in view is left out."""
    row_clips, fluent_flags = (
        extract_row_clips(rows, create_file_tracker(playback, speaker_similarity), progress),
        flag_fluent_rows(rows),
    )
    untracked = [
        (row, is_fluent) for (row, clip), is_fluent in zip(row_clips, fluent_flags, strict=True) if clip is None
    ]
    for row, is_fluent in untracked:
        if not is_fluent or len(untracked) > _MAX_UNTRACKED_FRACTION * len(rows):
            message = _("no mouth is in view in {name} from {start:.2f} to {end:.2f} s")
            raise InputError(message.format(name=row.file, start=row.start, end=row.end))
    return [
        Take(row.word, clip, kind if row.word else SAMPLE, fluent=is_fluent)
        for (row, clip), is_fluent in zip(row_clips, fluent_flags, strict=True)
        if clip
    ]


def _track_mouths(
    source: Source, progress: ProgressCallback, speaker_similarity: SpeakerSimilarity | None
) -> tuple[list[MouthFrame], list[Span]]:
    """Return the mouth frames, and the intervals with no mouth."""
    mouths, frame_times = [], []
    for time, mouth in track_source(source, progress, speaker_similarity):
        if max(time, source.duration or 0) > MAX_ENROLLMENT_SECONDS:
            raise InputError(
                _("{name} runs over {minutes:.0f} minutes; use a manifest").format(
                    name=source.name, minutes=MAX_ENROLLMENT_SECONDS / 60
                )
            )
        frame_times.append(time)
        if mouth:
            mouths.append(mouth)
    if not mouths:
        raise InputError(_("no mouth is in view in {name}").format(name=source.name))
    return mouths, find_dropouts(mouths, frame_times[0], frame_times[-1])


def _get_certain_spans(source: Source, segmentation: Segmentation, words: Sequence[str]) -> list[Span]:
    """Raises WordCountError unless `segmentation` is certain and fits `words`."""
    (spans, doubt_time, has_pauses), count = segmentation, len(words)
    if doubt_time is None and len(spans) == count:
        doubt_time = find_overlong_word_time(spans, words)
    if has_pauses and len(spans) != count:
        message = ngettext(
            "expected {count} word but found {found} in {name}{times}",
            "expected {count} words but found {found} in {name}{times}",
            count,
        )
    elif not has_pauses:
        message = ngettext(
            "expected {count} word and found {found} in {name}{times}, but the lips do not rest; "
            "pause half a second between words",
            "expected {count} words and found {found} in {name}{times}, but the lips do not rest; "
            "pause half a second between words",
            count,
        )
    elif doubt_time is not None:
        message = ngettext(
            "expected {count} word and found {found} in {name}{times}, "
            "but there may be one more or one fewer near {doubt:.1f} s; pause half a second between words",
            "expected {count} words and found {found} in {name}{times}, "
            "but there may be one more or one fewer near {doubt:.1f} s; pause half a second between words",
            count,
        )
    else:
        return spans
    listed = ", ".join(f"{start:.1f}-{end:.1f}" for start, end in spans[:_MAX_LISTED_SPANS])
    listed += ", ..." * (len(spans) > _MAX_LISTED_SPANS)
    times = " " + _("(at {times} s)").format(times=listed) if spans else ""
    raise WordCountError(
        message.format(count=count, found=len(spans), name=source.name, times=times, doubt=doubt_time), spans
    )


def _extract_takes(
    mouths: list[MouthFrame], spans: list[Span], words: Sequence[str | None], kind: str
) -> list[TimedTake]:
    takes = []
    for (start, end), word in zip(spans, words, strict=True):
        clip = Clip.from_frames(mouths, start, end)
        if clip is None or clip.max_gap_s > MAX_FRAME_GAP_S:
            raise InputError(_("the mouth is out of view during the word at {time:.1f} s").format(time=start))
        takes.append(TimedTake(Take(word, clip, kind), (start, end)))
    return takes
