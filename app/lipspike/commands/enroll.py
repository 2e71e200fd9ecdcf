"""Commands that write profiles: enroll, calibrate, undo, forget and pool."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from lipcore.common.errors import InputError, WordCountError
from lipcore.common.progress import ProgressCallback
from lipcore.enrollment import adaptation, extraction
from lipcore.enrollment.confusable_pairs import find_confusable_pairs
from lipcore.enrollment.sentences import expand_sentences, split_sentence_takes
from lipcore.enrollment.validation import validate_takes
from lipcore.formats.draft import format_draft_manifest
from lipcore.formats.manifest import ManifestRow, read_manifest
from lipcore.formats.word_lists import parse_spoken_words
from lipcore.media.container import PlaybackOptions
from lipcore.profile import model, store
from lipcore.profile.changes import describe_change, describe_evicted_takes
from lipcore.profile.model import CALIBRATION, ENROLLMENT, Profile, Take, Word
from lipspike.commands.terminal import show_progress

_MAX_LISTED_PAIRS = 5


def _print_warning(message: str) -> None:
    click.echo(message, err=True)


def _check_inputs(video: Path | None, words: str | None, manifest: Path | None) -> None:
    if (video is None) == (manifest is None):
        raise click.UsageError("give either a VIDEO or --manifest")
    if manifest and words is not None:
        raise click.UsageError("--words goes with a VIDEO; a manifest names its own words")


def run_enroll(
    profile: str,
    video: Path | None,
    words: str | None,
    manifest: Path | None,
    engine: str | None,
    force: bool,
    playback: PlaybackOptions,
) -> None:
    _check_inputs(video, words, manifest)
    if video and words is None:
        raise click.UsageError('say which words the video shows, with --words "a,b,c"')
    path = store.resolve_profile_path(profile)
    initial_profile = store.load_profile(path) if path.exists() else Profile()
    rows = read_manifest(manifest, need_words=True, warn=_print_warning) if manifest else []
    transcripts = [row.word or "" for row in rows] or parse_spoken_words(words or "")
    take_words = expand_sentences(initial_profile, transcripts)
    initial_profile.with_words(map(Word, take_words)).check_capacity(len(take_words))
    if video:
        similarity = extraction.get_speaker_similarity(initial_profile)
        source = playback.open_recording(video)
        extract_timed_takes = partial(
            extraction.extract_enrollment_takes, source, transcripts, speaker_similarity=similarity
        )
        takes = _collect_video_takes(video, transcripts, extract_timed_takes)
    else:
        extract_takes = partial(extraction.extract_manifest_takes, rows, ENROLLMENT, playback)
        takes = _collect_manifest_takes("Enrolling", rows, extract_takes)
    takes = split_sentence_takes(initial_profile, takes if force else _filter_valid_takes(initial_profile, takes))
    saved_profile = store.update_profile(
        path, lambda stored_profile: stored_profile.with_takes(takes).with_engine(engine), known=initial_profile
    )
    click.echo(f"Added {len(takes)} takes. {_describe_profile(path, saved_profile)}")
    for first_word, second_word, _ in find_confusable_pairs(saved_profile)[:_MAX_LISTED_PAIRS]:
        click.echo(f'"{first_word}" and "{second_word}" look alike; add a take of each, or reword one.')


def run_calibrate(
    profile: str, video: Path | None, words: str | None, manifest: Path | None, force: bool, playback: PlaybackOptions
) -> None:
    _check_inputs(video, words, manifest)
    path = store.resolve_profile_path(profile)
    initial_profile = store.load_profile(path)
    if manifest:
        rows = read_manifest(manifest, warn=_print_warning)
        for text in set(expand_sentences(initial_profile, [row.word for row in rows if row.word])):
            initial_profile.get_word(text)  # raises for an out-of-vocabulary word, before tracking starts
        similarity = extraction.get_speaker_similarity(initial_profile)
        extract_takes = partial(
            extraction.extract_manifest_takes, rows, CALIBRATION, playback, speaker_similarity=similarity
        )
        takes = _collect_manifest_takes("Calibrating", rows, extract_takes)
    elif video:
        transcripts = [] if words is None else parse_spoken_words(words)
        source = playback.open_recording(video)
        extract_timed_takes = partial(extraction.extract_calibration_takes, initial_profile, source, transcripts)
        takes = _collect_video_takes(video, transcripts, extract_timed_takes)
    takes = split_sentence_takes(initial_profile, takes if force else _filter_valid_takes(initial_profile, takes))
    saved_profile = store.update_profile(
        path, lambda stored_profile: stored_profile.with_takes(takes), known=initial_profile, must_exist=True
    )
    stored_count = len({take.id for take in takes} & {take.id for take in saved_profile.takes})
    qualifier = f"the last {stored_count} of " if stored_count < len(takes) else ""
    click.echo(f"Calibrated with {qualifier}{len(takes)} takes. {_describe_profile(path, saved_profile)}")
    if eviction_message := describe_evicted_takes(initial_profile, saved_profile):
        click.echo(eviction_message)


def _collect_manifest_takes(
    progress_label: str, rows: list[ManifestRow], extract_takes: Callable[[ProgressCallback], list[Take]]
) -> list[Take]:
    """Run `extract_takes` under a progress bar, and print how many of `rows` gave no take."""
    with show_progress(progress_label) as report_progress:
        takes = extract_takes(report_progress)
    if untracked_count := len(rows) - len(takes):
        click.echo(f"Left out: {untracked_count} of the {len(rows)} words, in which no mouth is in view.")
    return takes


def _collect_video_takes(
    video: Path, transcripts: list[str], extract_takes: Callable[[ProgressCallback], list[extraction.TimedTake]]
) -> list[Take]:
    """Run `extract_takes` under a progress bar, and print each take's times.

    If the segments do not match `transcripts`, print a draft manifest of the segments and raise InputError.
    """
    try:
        with show_progress(video.name) as report_progress:
            timed_takes = extract_takes(report_progress)
    except WordCountError as error:
        if not error.detected_spans:
            raise
        click.echo(format_draft_manifest(video, error.detected_spans, transcripts), nl=False)
        raise InputError(f"{error}. Or correct the manifest on standard output, and give it to --manifest") from error
    for take, (start, end) in timed_takes:
        click.echo(f"{start:7.2f} {end:7.2f}  {take.word or '(sample)'}")
    return [take for take, _ in timed_takes]


def _filter_valid_takes(profile: Profile, takes: list[Take]) -> list[Take]:
    """Return the takes that pass validation, and print the reason for each rejection."""
    valid_takes, issues = validate_takes(profile, takes, "add --force")
    for _, message in issues:
        click.echo(f"Left out: {message}. Add --force to store it.")
    return valid_takes


def run_undo(profile: str) -> None:
    path = store.resolve_profile_path(profile)
    change = store.read_last_change(path)
    restored_profile = store.undo_last_change(path, change)
    click.echo(f"Undid the last change, which {describe_change(*change)}. {_describe_profile(path, restored_profile)}")


def run_forget(profile: str) -> None:
    path, removed_count = store.resolve_profile_path(profile), 0

    def remove_learned_takes(stored_profile: Profile) -> Profile:
        nonlocal removed_count
        edited_profile = adaptation.forget(stored_profile)
        removed_count = len(stored_profile.takes) - len(edited_profile.takes)
        return edited_profile if removed_count else stored_profile

    saved_profile = store.update_profile(path, remove_learned_takes, must_exist=True)
    if removed_count:
        message = f"Forgot {removed_count} learned take{'s' * (removed_count > 1)}."
    else:
        message = "There is nothing learned to forget."
    click.echo(f"{message} {_describe_profile(path, saved_profile)}")


def run_pool(out: str, profiles: tuple[str, ...]) -> None:
    path, pooled_profile = store.resolve_profile_path(out), model.pool_profiles(map(store.load_profile, profiles))
    store.create_profile(path, pooled_profile)
    click.echo(_describe_profile(path, pooled_profile))


def _describe_profile(path: Path, profile: Profile) -> str:
    return f"{path} has {len(profile.enrolled)} words and {len(profile.takes)} takes."
