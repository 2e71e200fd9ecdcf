"""The entry point of an evaluation, shared by the `evaluate` command and the library."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from lipcore.common.atomic_write import check_output_path
from lipcore.common.defaults import DEFAULT_ENGINE, DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.common.validation import check_number
from lipcore.common.version import __version__
from lipcore.evaluation import protocols, sentences, spelling
from lipcore.evaluation.corpus import AugmentationConfig, Corpus
from lipcore.evaluation.experiments import run_experiments
from lipcore.evaluation.external_engine import load_engine_class
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.evaluation.trial_table import TrialRecord, write_trials
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import PlaybackOptions
from lipcore.media.image_sequence import has_image_sequence

StrPath = str | os.PathLike[str]
ProgressFactory = Callable[[str], AbstractContextManager[ProgressCallback]]  # called with a stage's label
_VIDEO_SUFFIXES = ".3gp .avi .dv .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv"
_PROTOCOL_EVALUATORS = {"spelling": spelling.evaluate, "sentences": sentences.evaluate_sentences}


def evaluate(
    manifest: StrPath,
    protocol: str = "one-pass",
    engine: str | Callable[..., Any] = DEFAULT_ENGINE,
    *,
    settings: Mapping[str, object] | None = None,
    takes: int = 1,
    threshold: float = DEFAULT_THRESHOLD,
    live: bool = False,
    words: int | None = None,
    others: Sequence[StrPath] = (),
    tested: StrPath | None = None,
    rate_hz: float | None = None,
    test_rate: float | None = None,
    test_brightness: float = 1.0,
    test_noise: float = 0.0,
    refilm_enrolment: bool = False,
    trials: StrPath | None = None,
    experiments: bool = False,
    open_progress: ProgressFactory = lambda label: nullcontext(ignore_progress),
) -> dict[str, Any]:
    """Return the dict that `lipspike evaluate --json` prints. The arguments are that command's options.

    `experiments` adds the papers' parameter sweeps. `open_progress` is entered once for each stage, with its label.
    """
    check_number("test_rate", test_rate or 1, 1, 240)
    check_number("test_brightness", test_brightness, 0.01, 10)
    check_number("test_noise", test_noise, 0, 255)
    augmentation = AugmentationConfig(test_rate, test_brightness, test_noise, refilm_enrolment)
    manifest = Path(manifest)
    negative_videos = tuple(dict.fromkeys(_find_videos([others] if isinstance(others, str | os.PathLike) else others)))
    if isinstance(engine, str) and ":" in engine:
        engine = load_engine_class(engine)
    config = EvaluationConfig(
        protocol, engine, takes, threshold, live, words, negative_videos, settings=tuple((settings or {}).items())
    )
    config.validate_fields()
    rows = read_manifest(manifest, need_words=True)
    if protocol == "sentences":
        config = config._replace(tested=sentences.select_test_files(manifest, rows, Path(tested) if tested else None))
    if trials is not None:
        check_output_path(Path(trials), ".csv")
        if Path(trials).exists() and any(Path(trials).samefile(path) for path in (manifest, tested) if path):
            raise InputError(f"trials: {trials} is a manifest; write the trials to another file")
    with open_progress("Tracking") as report_progress:
        corpus = Corpus(rows, augmentation, config.is_streaming, report_progress, PlaybackOptions(rate_hz=rate_hz))
    records: list[TrialRecord] = []
    with open_progress("Testing") as report_progress:
        evaluation = _PROTOCOL_EVALUATORS.get(protocol, protocols.evaluate)(corpus, config, report_progress, records)
    if trials is not None:
        write_trials(Path(trials), records)
    if experiments:
        with open_progress("Repeating the papers' experiments") as report_progress:
            evaluation["experiments"] = run_experiments(
                protocols.FOLD_BUILDERS[protocol](corpus, takes), report_progress
            )
    return evaluation | {"version": __version__}


def _find_videos(paths: Sequence[StrPath]) -> Iterator[Path]:
    """Yield each file in `paths`, whatever its suffix, and the videos and image sequences under each directory."""
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"others: {path} is neither a video nor a folder")
        videos = sorted(filter(_is_video, (path, *path.rglob("[!.]*")))) if path.is_dir() else [path]
        if not videos:
            raise InputError(f"others: there are no videos in {path}")
        yield from videos


def _is_video(path: Path) -> bool:
    return has_image_sequence(path) if path.is_dir() else path.suffix.lower() in _VIDEO_SUFFIXES.split()
