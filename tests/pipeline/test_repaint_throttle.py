import numpy as np

from lipcore.data.frame import Frame
from lipspike.pipeline.repaint_throttle import RepaintThrottle
from lipspike.pipeline.worker import Snapshot


def _count_repaints(throttle, start_s, end_s, is_moving):
    frames = (
        Frame(index / 30, np.full((48, 64, 3), 100 + is_moving * 40 * (index % 2), np.uint8))
        for index in range(30 * start_s, 30 * end_s)
    )
    return sum(throttle.should_repaint(Snapshot(frame), frame.time) for frame in frames)


def test_movement_is_painted_at_once_rest_seldom_and_a_fault_even_when_hidden():
    throttle = RepaintThrottle()
    assert _count_repaints(throttle, 0, 1, True) == 30 and _count_repaints(throttle, 1, 10, False) < 90
    assert _count_repaints(throttle, 10, 20, False) <= 20 and _count_repaints(throttle, 20, 21, True) >= 29
    throttle.is_hidden = True
    assert _count_repaints(throttle, 21, 31, True) <= 5
    assert throttle.should_repaint(Snapshot(error_message="the camera is gone"), 31.1)
