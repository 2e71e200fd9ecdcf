"""End-to-end benchmarks. Each runs the program in a subprocess, with adaptation enabled."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import cv2

from material import (
    BENCHMARK_DIRECTORY,
    TEMPORARY_DIRECTORY,
    create_adaptation_fixture,
    create_face_profile,
    create_face_video,
    create_looped_video,
    create_resting_video,
    measure_facemesh_time,
)
from timing import TableRow

_SLOW_IMPORTS = ("PySide6", "pyqtgraph", "cv2", "numba")
_DECODE_SCRIPT = "import av, sys\nfor f in av.open(sys.argv[1]).decode(video=0): f.to_ndarray(format='rgb24')"
_WINDOW_DRIVER = BENCHMARK_DIRECTORY / "drive_window.py"
_LOAD_WARM_UP_S, _LOAD_MEASUREMENT_S = 22, 15


class _ProcessResult(NamedTuple):
    wall_time_s: float
    peak_memory_mb: float
    output_lines: list[str]


def _build_environment() -> dict[str, str]:
    platform = {"QT_QPA_PLATFORM": "xcb" if "DISPLAY" in os.environ else "offscreen"}
    return platform | os.environ | {"LIPSPIKE_HOME": str(TEMPORARY_DIRECTORY / "home")}


def _run_python(*arguments: object) -> _ProcessResult:
    start_time = time.perf_counter()
    command = [sys.executable, BENCHMARK_DIRECTORY / "peak_memory.py", *map(str, arguments)]
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=_build_environment(), check=True)
    *output_lines, peak_memory_mb = process.stdout.splitlines()
    return _ProcessResult(time.perf_counter() - start_time, float(peak_memory_mb), output_lines)


def _run_window_task(task: str, video: Path, duration_s: float = 0, profile: Path | None = None) -> dict[str, float]:
    """Return the measurements that drive_window.py prints for `task`."""
    result = _run_python(_WINDOW_DRIVER, task, video, profile or create_face_profile(), duration_s)
    return json.loads(result.output_lines[-1])


def benchmark_long_files() -> Iterator[TableRow]:
    peaks_mb = []
    for minutes in (2, 20):
        video, frame_count = create_looped_video(create_face_video(False), minutes), minutes * 1500
        decoding_s = _run_python("-c", _DECODE_SCRIPT, video).wall_time_s
        duration_s, peak_mb, _ = _run_python("-m", "lipspike", "recognize", create_face_profile(), video, "--json")
        limit_s = 2 * decoding_s + frame_count * measure_facemesh_time("640x480") / 2
        peaks_mb.append(peak_mb)
        yield (
            f"`recognize`, {minutes} minutes of 640x480",
            f"decoding, {decoding_s:.1f} s; allowed {limit_s:.1f} s",
            f"{duration_s:.1f} s, {peak_mb:.0f} MB",
            duration_s <= limit_s and peak_mb < 1.05 * peaks_mb[0],
        )


def benchmark_commands() -> Iterator[TableRow]:
    """The baseline is `inspect`, which only starts, decodes and tracks."""
    profile, video = create_face_profile(), create_face_video(False)
    with av.open(video) as container:
        (image_directory := TEMPORARY_DIRECTORY / "images").mkdir()
        for index, frame in enumerate(container.decode(video=0)):
            cv2.imwrite(str(image_directory / f"{index}.jpg"), frame.to_ndarray(format="bgr24"))
    inspect_s = min(_run_python("-m", "lipspike", "inspect", video).wall_time_s for _ in range(2))
    for label, arguments in {
        "`converse`": ("converse", profile, video),
        "`export --profile`": ("export", video, TEMPORARY_DIRECTORY / "out.npz", "--profile", profile),
        "`inspect` on JPEG pictures": ("inspect", image_directory, "--rate", 25),
    }.items():
        duration_s, peak_mb, _ = _run_python("-m", "lipspike", *arguments)
        measurement = f"{duration_s / inspect_s:.1f} times, {peak_mb:.0f} MB"
        yield f"{label}, a minute of 640x480", f"`inspect`, {inspect_s:.1f} s", measurement, duration_s <= 2 * inspect_s


def benchmark_startup() -> Iterator[TableRow]:
    video, import_times_s, first_frame_times_s = create_face_video(False), [], []
    import_script = f"import {', '.join(_SLOW_IMPORTS)}, time; print(time.time())"
    for _ in range(5):
        start_time = time.time()
        import_times_s.append(float(_run_python("-c", import_script).output_lines[-1]) - start_time)
        start_time = time.time()
        first_frame_times_s.append(_run_window_task("start", video)["painted"] - start_time)
    ratio = min(first_frame_times_s) / min(import_times_s)
    yield "Start to first frame", f"the four imports, {min(import_times_s):.2f} s", f"{ratio:.2f} times", ratio <= 1.5
    help_script = "import sys; from lipspike.__main__ import main; main(['--help']); print(*sys.modules)"
    duration_s, _, output_lines = _run_python("-c", help_script)
    loaded_count = len(set(_SLOW_IMPORTS) & set(output_lines[-1].split()))
    yield "`--help`", "none of the four imports", f"{duration_s:.2f} s, {loaded_count} of them", not loaded_count


def _read_cpu_time(pid: int) -> float:
    """Return the CPU seconds of the process's running threads."""
    statistics_paths = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in statistics_paths) / 1e9


def _measure_cpu_load(*arguments: object) -> float:
    """Return the steady-state CPU load of a Python program, as a fraction of one core."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=_build_environment(), stdout=subprocess.DEVNULL) as process:
        time.sleep(_LOAD_WARM_UP_S)
        initial_cpu_time_s = _read_cpu_time(process.pid)
        time.sleep(_LOAD_MEASUREMENT_S)
        load, exit_status = (_read_cpu_time(process.pid) - initial_cpu_time_s) / _LOAD_MEASUREMENT_S, process.poll()
        process.kill()
    if exit_status is not None:
        sys.exit(f"{command} exited with status {exit_status} before the measurement ended")
    return load


def benchmark_idle_load() -> Iterator[TableRow]:
    video, profile = create_resting_video(), create_face_profile()
    listen_load = _measure_cpu_load("-m", "lipspike", "listen", profile, "--source", video)
    for view, max_ratio in (("Talk", 1.6), ("Signals", 1.6), ("minimised", 1.1)):
        load = _measure_cpu_load(_WINDOW_DRIVER, view, video, profile, 0)
        yield (
            f"A still face in the window, {view}",
            f"`listen`, {listen_load:.1%} of a core",
            f"{load:.1%}: {load / listen_load:.2f} times",
            load <= max_ratio * listen_load,
        )


def benchmark_pal_video(minutes: int = 10) -> Iterator[TableRow]:
    statistics = _run_window_task("pal", create_looped_video(create_face_video(True), minutes + 1), 60 * minutes)
    measurement = (
        "{frames} fields, {dropped} dropped; core p99 {p99_ms:.1f} ms; longest GUI stall {stall_ms:.0f} ms; "
        "{cpu:.0%} of one core"
    ).format(**statistics)
    is_goal_met = (
        statistics["dropped"] == 0
        and statistics["p99_ms"] <= 5
        and statistics["stall_ms"] <= 50
        and statistics["frames"] > 2990 * minutes
    )
    yield f"PAL through the window, {minutes} minutes", "the 20 ms field period", measurement, is_goal_met


def benchmark_long_replay(minutes: int = 60) -> Iterator[TableRow]:
    """Memory and the number of takes must stay bounded under continuous adaptation."""
    profile, video = create_adaptation_fixture(minutes)
    statistics = _run_window_task("replay", video, 60 * minutes, profile)
    yield (
        f"{minutes} minutes replayed through the window, learning",
        f"minute 3, {statistics['early_mb']:.0f} MB",
        "{last_mb:.0f} MB, and {takes} takes, after {results} results".format(**statistics),
        statistics["last_mb"] < min(500, 1.05 * statistics["early_mb"]) and 20 < statistics["takes"] <= 100,
    )
