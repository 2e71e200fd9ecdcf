"""Deinterlaces video: one progressive frame for each field, in temporal order."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain

import av
import av.filter

# Capture cards deliver these sizes with no field flags. Few webcams, which are progressive, use them.
BROADCAST_SIZES = {(720, 576), (704, 576), (768, 576), (720, 480), (704, 480), (720, 486)}
_INITIAL_BUFFER_FRAME_COUNT = 12  # buffered once, so that the detected field order also applies to them
_VOTE_WINDOW_SIZE, _MIN_VOTE_MARGIN = 100, 4


class _FilterGraph:
    def __init__(self, template_frame: av.VideoFrame, filter_name: str, options: str = "") -> None:
        self._graph = av.filter.Graph()
        self._graph.threads = 1
        buffer_source = self._graph.add_buffer(
            width=template_frame.width,
            height=template_frame.height,
            format=template_frame.format,
            time_base=template_frame.time_base,
        )
        self._graph.link_nodes(
            buffer_source, self._graph.add(filter_name, options), self._graph.add("buffersink")
        ).configure()

    def push_frame(self, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
        """Push `frame`, or None to flush, and yield the filter's output frames."""
        self._graph.vpush(frame)
        try:
            while True:
                yield self._graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return


def deinterlace_frames(frames: Iterable[av.VideoFrame], field_mode: str) -> Iterator[av.VideoFrame]:
    """Yield progressive frames. `field_mode` is one of FIELD_MODES.

    All `frames` must have a pts, a time base, and the same size and pixel format.
    """
    frames = iter(frames)
    first_frame = next(frames, None)
    if first_frame is None:
        return
    frames = chain([first_frame], frames)
    may_be_interlaced = first_frame.interlaced_frame or (first_frame.width, first_frame.height) in BROADCAST_SIZES
    if field_mode == "off" or (field_mode == "auto" and not may_be_interlaced):
        yield from frames
    elif field_mode == "auto":
        yield from _split_fields(_detect_field_order(frames, first_frame))
    else:
        yield from _split_fields((frame, "tff" if field_mode == "top" else "bff") for frame in frames)


def _detect_field_order(
    frames: Iterator[av.VideoFrame], first_frame: av.VideoFrame
) -> Iterator[tuple[av.VideoFrame, str | None]]:
    """Pair each frame with its field order: "tff", "bff", "auto" to follow its flags, or None if progressive.

    Flags can be wrong, so a majority of the `idet` filter's votes overrides them.
    """
    detector = _FilterGraph(first_frame, "idet")
    field_order = "auto" if first_frame.interlaced_frame else None
    votes: deque[str] = deque(maxlen=_VOTE_WINDOW_SIZE)
    buffered_frames = []
    for frame_index, frame in enumerate(frames):
        for analyzed_frame in detector.push_frame(frame):
            if (vote := analyzed_frame.metadata["lavfi.idet.single.current_frame"]) != "undetermined":
                votes.append(vote)
        vote_counts = Counter(votes)
        for parity, opposite_parity in (("tff", "bff"), ("bff", "tff")):
            min_vote_count = _MIN_VOTE_MARGIN + 3 * vote_counts[opposite_parity] + vote_counts["progressive"] / 2
            if vote_counts[parity] >= min_vote_count:
                field_order = parity
        buffered_frames.append(frame)
        if frame_index >= _INITIAL_BUFFER_FRAME_COUNT:
            yield from ((buffered_frame, field_order) for buffered_frame in buffered_frames)
            buffered_frames.clear()
    yield from ((buffered_frame, field_order) for buffered_frame in buffered_frames)


def _split_fields(frames: Iterable[tuple[av.VideoFrame, str | None]]) -> Iterator[av.VideoFrame]:
    """Run `bwdif` on (frame, field order) pairs, giving two frames for each. Progressive frames pass through."""
    deinterlacer, current_order = None, None
    for frame, field_order in frames:
        if field_order != current_order:
            if deinterlacer:
                yield from deinterlacer.push_frame(None)
            deinterlacer = _FilterGraph(frame, "bwdif", f"mode=send_field:deint=all:parity={field_order}")
            current_order = field_order
        yield from deinterlacer.push_frame(frame) if deinterlacer else [frame]
    if deinterlacer:
        yield from deinterlacer.push_frame(None)
