"""Runs the application and measures its window: `drive_window.py TASK VIDEO PROFILE SECONDS`."""

import json
import os
import resource
import sys
import time

from lipspike.__main__ import main
from lipspike.gui import launch

task, video, profile, duration_s = *sys.argv[1:4], float(sys.argv[4])


def report_and_exit(**measurements):
    print(json.dumps(measurements), flush=True)
    os._exit(0)


def read_resident_mb():
    with open("/proc/self/statm") as statm_file:
        return int(statm_file.read().split()[1]) * resource.getpagesize() / 2**20


def measure_startup(window):
    original_paint_event = window.video.paintEvent

    def handle_paint_event(event):
        original_paint_event(event)
        if window.video.snapshot.frame:
            report_and_exit(painted=time.time())

    window.video.paintEvent = handle_paint_event


def measure_pal_latency(window):
    """Measure from 1 s into the video, by when the profile has loaded."""
    import numpy as np

    worker, frame_costs_s, max_stall_s = window.capture_service.worker, [], 0.0
    while not (worker.snapshot.frame and worker.snapshot.frame.time > 1):
        yield
    worker.frame_costs.clear()
    started_at, start_cpu_s = time.monotonic(), time.process_time()
    while (yielded_at := time.monotonic()) - started_at < duration_s:
        yield
        max_stall_s = max(max_stall_s, time.monotonic() - yielded_at - 0.01)
        while len(worker.frame_costs) > 1:
            frame_costs_s.append(worker.frame_costs.popleft())
    if not window.results.entries:
        os.abort()  # nothing was recognized, so the measurements would be too optimistic
    cpu_load = (time.process_time() - start_cpu_s) / duration_s
    p99_s = np.quantile(frame_costs_s, 0.99)
    report_and_exit(
        frames=len(frame_costs_s),
        dropped=worker.snapshot.dropped_count,
        p99_ms=p99_s * 1e3,
        stall_ms=max_stall_s * 1e3,
        cpu=cpu_load,
    )


def measure_replay_memory(window):
    from lipcore.media.container import VideoFile

    worker = window.capture_service.worker

    class UnthrottledVideoFile(VideoFile):
        """Delivers frames as fast as the worker consumes them."""

        live = True

        def frames(self):
            for frame in super().frames():
                while worker.backlog > 8 or window.profile_service.disk_queue.pending_count > 2:
                    time.sleep(0.002)
                yield frame

    def wait_for_video_time(time_s):
        while not (worker.snapshot.frame and worker.snapshot.frame.time > time_s):
            yield

    yield from wait_for_video_time(1)
    worker.set_source(UnthrottledVideoFile(video))
    yield from wait_for_video_time(180)
    early_mb = read_resident_mb()
    yield from wait_for_video_time(duration_s)
    report_and_exit(
        early_mb=early_mb,
        last_mb=read_resident_mb(),
        results=len(window.results.entries),
        takes=len(window.profile_service.profile.takes),
    )


def start_task(window):
    from PySide6.QtCore import Qt, QTimer

    if task == "start":
        measure_startup(window)
        return
    if task in ("Talk", "Signals", "minimised"):  # the parent process measures the CPU load
        window.controller.select_view(task == "Talk")
        if task == "minimised":
            window.showMinimized()
        return
    steps = {"pal": measure_pal_latency, "replay": measure_replay_memory}[task](window)
    timer = QTimer(window, interval=10, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: next(steps))
    timer.start()


def open_measured_window(*arguments):
    window = open_window(*arguments)
    window.controller.select_view(is_talk_view=False)  # Signals has more to paint
    start_task(window)
    return window


open_window, launch.open_window = launch.open_window, open_measured_window
sys.exit(main(["--source", video, "--profile", profile]))
