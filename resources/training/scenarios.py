"""Runs the scenarios on which confidence models are fitted and evaluated. Each is one `lipspike evaluate` command."""

import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple, TypeVar

from lipcore.common.errors import WordCountError
from lipcore.data.mouth import Observation
from lipcore.data.span import Span
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.models import FusionModels
from lipcore.enrollment.extraction import extract_enrollment_takes
from lipcore.evaluation.corpus import AugmentationConfig, Corpus
from lipcore.evaluation.folds import Fold
from lipcore.evaluation.protocols import EvaluationConfig, run_fold
from lipcore.evaluation.trials import TrialRun
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile

AUTO_SEGMENTED = "names by movement"  # with the word times that `enroll VIDEO` detects, which resemble the wizard's
CORPUS_VARIANTS = {  # name: (directory name, augmentation)
    **{name: (name, AugmentationConfig()) for name in ("names", "webcam", "miracl", "italian", "grid", "avletters")},
    "slow names": ("names", AugmentationConfig(rate_hz=15, includes_enrollment=True)),
    AUTO_SEGMENTED: ("names", AugmentationConfig()),
    "dim names": ("names", AugmentationConfig(brightness=0.2, noise=3.5)),
    "dark italian": ("italian", AugmentationConfig(brightness=0.3, noise=2.2, includes_enrollment=True)),
}
_IMPOSTOR_FILE_COUNTS = {"grid": 15, "italian": 20, "webcam": 10, "miracl": 20, "names": 2}  # about a minute each
Item = TypeVar("Item")
Output = TypeVar("Output")


class Scenario(NamedTuple):
    corpus_name: str  # a key of CORPUS_VARIANTS
    config: EvaluationConfig
    fold_step: int = 1  # run every n-th fold
    condition: str = ""  # run only this condition's folds
    has_impostors: bool = False  # stream other speakers' speech and grimaces instead of the corpus
    weight: float = 0.6  # in the fit

    @property
    def directory_name(self) -> str:
        return CORPUS_VARIANTS[self.corpus_name][0]


class _MergedCorpus(NamedTuple):
    """The part of `Corpus` that streaming protocols use, extended with other corpora's files."""

    corpus: Corpus
    corpora_by_path: Mapping[Path, Corpus]

    def get_observations(self, path: Path) -> list[Observation]:
        return self.corpora_by_path.get(path, self.corpus).get_observations(path)


class ScenarioRunner(NamedTuple):
    corpora: Mapping[str, Corpus]
    unlabeled_paths: Sequence[Path]  # videos without enrolled words, which the "grid" corpus has tracked

    def build_folds(self, scenario: Scenario) -> list[Fold]:
        folds = scenario.config.build_folds(self.corpora[scenario.corpus_name])
        return [fold for fold in folds if scenario.condition in ("", fold.condition)][:: scenario.fold_step]

    def run_scenarios(
        self,
        scenarios: Sequence[Scenario],
        confidence_models: FusionModels | None = None,
        engine_config: FusionConfig | None = None,
    ) -> list[dict[str, list[TrialRun]]]:
        """Return, for each scenario and condition, one run per fold."""

        def run_job(job: tuple[int, Fold]) -> dict[str, TrialRun]:
            scenario, fold = scenarios[job[0]], job[1]
            config = scenario.config._replace(confidence_models=confidence_models, engine_config=engine_config)
            return self._run_fold(scenario._replace(config=config), fold)

        jobs = [(index, fold) for index, scenario in enumerate(scenarios) for fold in self.build_folds(scenario)]
        results: list[dict[str, list[TrialRun]]] = [defaultdict(list) for _ in scenarios]
        for (index, _), runs in zip(jobs, map_in_forked_workers(run_job, jobs), strict=True):
            for condition, run in runs.items():
                results[index][condition].append(run)
        return list(map(dict, results))

    def _run_fold(self, scenario: Scenario, fold: Fold) -> dict[str, TrialRun]:
        """Return the fold's runs, concatenated by condition."""
        corpus, config = self.corpora[scenario.corpus_name], scenario.config
        if scenario.has_impostors:
            corpora_by_path = self._select_impostor_files(scenario.directory_name)
            corpus, config = _MergedCorpus(corpus, corpora_by_path), config._replace(others=tuple(corpora_by_path))
            fold = fold._replace(tested=fold.tested * (config.protocol == "use"))
        runs: dict[str, TrialRun] = {}
        for condition, run in run_fold(corpus, fold, config):
            previous_run = runs.get(condition, TrialRun([]))
            runs[condition] = TrialRun(previous_run.trials + run.trials, previous_run.seconds + run.seconds)
        return runs

    def _select_impostor_files(self, excluded_name: str) -> dict[Path, Corpus]:
        """Return the unlabeled videos and a sample of each other corpus, each with the corpus that tracked it."""
        corpora_by_path = {}
        for name, file_count in _IMPOSTOR_FILE_COUNTS.items():
            all_paths = list(self.corpora[name].files)
            paths = [] if name == excluded_name else all_paths[:: max(len(all_paths) // file_count, 1)]
            paths += self.unlabeled_paths if name == "grid" else []
            corpora_by_path |= dict.fromkeys(paths, self.corpora[name])
        return corpora_by_path


def find_unlabeled_videos(corpus_directory: Path) -> list[Path]:
    return [*(corpus_directory / "grimaces").glob("*.mp4"), *(corpus_directory / "faces").glob("*.mpg")]


def load_scenario_runner(corpus_directory: Path, work_directory: Path | None) -> ScenarioRunner:
    """Track every corpus, which takes minutes. The result is pickled in `work_directory`, which must be trusted."""
    unlabeled_paths = find_unlabeled_videos(corpus_directory)
    cache_path = work_directory and work_directory / "tracked.pickle"
    if cache_path and cache_path.exists():
        return ScenarioRunner(pickle.loads(cache_path.read_bytes()), unlabeled_paths)
    tracked = map_in_forked_workers(lambda name: _track_corpus(corpus_directory, name), list(CORPUS_VARIANTS))
    corpora = dict(zip(CORPUS_VARIANTS, tracked, strict=True))
    for path in unlabeled_paths:
        corpora["grid"].get_observations(path)
    if cache_path:
        cache_path.write_bytes(pickle.dumps(corpora))
    return ScenarioRunner(corpora, unlabeled_paths)


def _track_corpus(corpus_directory: Path, name: str) -> Corpus:
    directory_name, augmentation = CORPUS_VARIANTS[name]
    rows = read_manifest(corpus_directory / directory_name / "manifest.csv")
    if name == AUTO_SEGMENTED:
        paths = dict.fromkeys(row.path for row in rows if row.session != "A")
        rows_by_path = {path: [row for row in rows if row.path == path] for path in paths}
        rows = [
            row._replace(start=start, end=end)
            for path, file_rows in rows_by_path.items()
            for row, (start, end) in zip(file_rows, _detect_spans(path, [row.word for row in file_rows]), strict=True)
        ]
    return Corpus(rows, augmentation, keep_frames=True)


def _detect_spans(path: Path, words: list[str]) -> list[Span]:
    """For a video that `enroll` rejects, return the spans of the draft manifest that it writes."""
    try:
        return [span for _take, span in extract_enrollment_takes(VideoFile(path), words)]
    except WordCountError as error:
        return list(error.detected_spans)


def map_in_forked_workers(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Apply `function` to `items` on all cores. Only outputs are pickled, so it may be a closure over large data."""
    context = get_context("fork")
    next_index = context.Value("i", 0)

    def run_worker(sender: Connection) -> None:
        while True:
            with next_index.get_lock():
                index, next_index.value = next_index.value, next_index.value + 1
            if index >= len(items):
                return
            sender.send((index, function(items[index])))

    workers, outputs = {}, {}
    for _ in range(min(os.cpu_count() or 1, len(items))):
        receiver, sender = context.Pipe(duplex=False)
        workers[receiver] = context.Process(target=run_worker, args=(sender,), daemon=True)
        workers[receiver].start()
        sender.close()
    while workers:
        for receiver in wait(list(workers)):
            try:
                index, outputs[index] = receiver.recv()
            except EOFError:
                (worker := workers.pop(receiver)).join()
                if worker.exitcode:
                    raise RuntimeError(f"a worker process failed with exit code {worker.exitcode}") from None
    return [outputs[index] for index in range(len(items))]
