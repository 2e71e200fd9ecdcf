"""Commands that decode video: recognize, listen, inspect and export."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from lipcore.common.atomic_write import check_output_path
from lipcore.common.errors import ProfileError, SourceError
from lipcore.data.result import Result
from lipcore.engines.base import Engine
from lipcore.engines.registry import train
from lipcore.enrollment.adaptation import store_adaptation_takes
from lipcore.formats.manifest import ManifestRow, read_manifest
from lipcore.formats.subtitles import format_srt
from lipcore.media.container import PlaybackOptions
from lipcore.media.factory import open_source
from lipcore.media.synthetic import SyntheticSpeaker
from lipcore.profile.model import Take
from lipcore.profile.store import load_profile, resolve_profile_path
from lipcore.recognition import recordings
from lipcore.recognition.adaptation import check_can_adapt
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.results import FinalResult, recognize_clip
from lipspike.commands.terminal import print_json, print_result, show_progress
from lipspike.pipeline.capture import CaptureThread, Interruption
from lipspike.pipeline.warm_up import warm_up_engine


class _AdaptationStore:
    """Saves adaptation takes as they are produced."""

    def __init__(self, profile: str, engine: Engine) -> None:
        check_can_adapt(engine)
        self._path, self._cached_profile, self._has_warned = resolve_profile_path(profile), engine.profile, False

    def store_takes(self, takes: list[Take]) -> None:
        self._cached_profile = store_adaptation_takes(self._path, takes, self._cached_profile)

    def store_takes_or_warn(self, takes: list[Take]) -> None:
        """Like `store_takes`, but recognition continues after a ProfileError. Consecutive failures warn once."""
        try:
            self.store_takes(takes)
            self._has_warned = False
        except ProfileError as error:
            if not self._has_warned:
                click.echo(f"lipspike: what was learned is not being stored: {error}", err=True)
            self._has_warned = True


def run_recognize(
    profile: str,
    videos: tuple[Path, ...],
    manifest: Path | None,
    engine: str | None,
    threshold: float | None,
    learn: bool,
    as_json: bool,
    srt: Path | None,
    playback: PlaybackOptions,
) -> None:
    if bool(videos) == bool(manifest):
        raise click.UsageError("give either VIDEO files or --manifest")
    if learn and manifest:
        raise click.UsageError("--learn goes with VIDEO files; to store a manifest's words, use enroll or calibrate")
    rows = read_manifest(manifest) if manifest else []
    if srt:
        check_output_path(srt, ".srt")
        if len({*videos, *(row.path for row in rows)}) > 1:
            raise click.UsageError("--srt needs exactly one video")
    trained_engine, subtitle_results = train(load_profile(profile), engine), []
    if rows:
        results = _recognize_rows(trained_engine, rows, threshold, playback)
    else:
        on_adapt = _AdaptationStore(profile, trained_engine).store_takes if learn else None
        results = _recognize_videos(trained_engine, videos, threshold, playback, on_adapt)
    for file, result in results:
        print_result(file, result, as_json)
        if srt:
            subtitle_results.append(result._replace(candidates=()))
    if srt:
        srt.write_text(format_srt(subtitle_results), encoding="utf-8")


def _recognize_rows(
    engine: Engine, rows: list[ManifestRow], threshold: float | None, playback: PlaybackOptions
) -> Iterator[tuple[str, Result]]:
    """Yield (file name, result) for each row, with times in seconds from the start of its file."""
    track_file = recordings.create_file_tracker(playback, engine.speaker_verifier.compute_similarity)
    with show_progress("Reading") as report_progress:
        row_clips = recordings.extract_row_clips(rows, track_file, report_progress)
    for row, clip in row_clips:
        result = recognize_clip(engine, clip, threshold) if clip else Result(0, 0)
        start, end = row.start or 0.0, row.end or 0.0
        yield row.file, result.shift_times(start - result.start)._replace(start=start, end=end)


def _recognize_videos(
    engine: Engine,
    videos: tuple[Path, ...],
    threshold: float | None,
    playback: PlaybackOptions,
    on_adapt: Callable[[list[Take]], None] | None,
) -> Iterator[tuple[str, Result]]:
    """Yield (file name, result) for each utterance. With `on_adapt`, adaptation carries over to the next video."""
    for video in videos:
        source, recognizer = playback.open_recording(video), StreamingRecognizer(engine, threshold, on_adapt)
        with show_progress(source.label) as report_progress:
            yield from ((str(video), result) for result in recognizer.recognize_source(source, report_progress))
        engine = recognizer.latest_engine or engine


def run_listen(
    profile: str,
    source: str | None,
    engine: str | None,
    threshold: float | None,
    learn: bool,
    as_json: bool,
    playback: PlaybackOptions,
) -> None:
    trained_engine, video_source = train(load_profile(profile), engine), open_source(source, *playback)
    on_adapt = _AdaptationStore(profile, trained_engine).store_takes_or_warn if learn else None
    recognizer = StreamingRecognizer(trained_engine, threshold, on_adapt)
    if isinstance(video_source, SyntheticSpeaker):
        video_source.set_random_words(trained_engine.words)
    warm_up_engine(trained_engine)
    with CaptureThread(video_source) as capture:
        for final in _recognize_capture(capture, recognizer):
            print_result(video_source.name, final.result, as_json)


def _recognize_capture(capture: CaptureThread, recognizer: StreamingRecognizer) -> Iterator[FinalResult]:
    """Yield final results. Raise SourceError if the source fails permanently, or before its first frame."""
    has_frames, last_error = False, None
    for item in capture:
        if not isinstance(item, Interruption):
            has_frames, last_error = True, None
            yield from filter(None, [recognizer.accept_frame(item).final])
        elif item.error_message and (item.final or not has_frames):
            raise SourceError(item.error_message)
        else:
            yield from recognizer.flush()
            if item.error_message not in (None, last_error):
                last_error = item.error_message
                click.echo(f"lipspike: {last_error}; reconnecting", err=True)


def run_export(video: Path, out: Path, profile: str | None, playback: PlaybackOptions) -> None:
    from lipcore.recognition.export import export  # deferred: it loads the default engine, which `inspect` never uses

    source = playback.open_recording(video)
    with show_progress(source.label) as report_progress:
        arrays = export(source, out, None if profile is None else load_profile(profile), report_progress)
    click.echo(f"{out} has {len(arrays['times'])} frames of {', '.join(arrays)}.")


def run_inspect(video: Path, as_json: bool, playback: PlaybackOptions) -> None:
    source = playback.open_recording(video)
    with show_progress(source.label) as report_progress:
        frame_count, rate_hz, view, tracked_fraction = recordings.inspect_source(source, report_progress)
    if as_json:
        print_json(
            {"frames": frame_count, "rate_hz": round(rate_hz, 2), "view": view, "tracked": round(tracked_fraction, 4)}
        )
    else:
        click.echo(f"{frame_count} frames at {rate_hz:.1f} Hz; view: {view}; mouth tracked in {tracked_fraction:.1%}")
