"""Converts decoded video frames to upright, progressive RGB frames with square pixels."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _
from lipcore.common.limits import MAX_FRAME_SIDE
from lipcore.data.frame import Frame
from lipcore.media.deinterlace import deinterlace_frames

MICROSECOND = Fraction(1, 1_000_000)
_MAX_OUTPUT_SIDE = 1920  # pixels; a larger frame does not improve the mouth crop
_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}  # cv2.flip's codes, by (horizontal, vertical)


def check_frame_size(name: str, width: int, height: int) -> None:
    """Raise SourceError if `width` or `height` exceeds MAX_FRAME_SIDE. `name` identifies the source."""
    if max(width, height) > MAX_FRAME_SIDE:
        raise SourceError(
            _("{name} is {width}x{height}; the limit is {limit} pixels a side").format(
                name=name, width=width, height=height, limit=MAX_FRAME_SIDE
            )
        )


def set_timestamp(video_frame: av.VideoFrame, time_s: float) -> av.VideoFrame:
    """Set the pts of `video_frame` to `time_s`, in place, and return the frame."""
    video_frame.time_base, video_frame.pts = MICROSECOND, round(time_s / MICROSECOND)
    return video_frame


def _parse_display_matrix(video_frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Return whether to transpose, and the cv2.flip code to apply afterwards, if any.

    A rotation angle alone cannot describe the four mirrored matrices.
    """
    matrix = video_frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    # A player shows the pixel (x, y) at (a x + c y, b x + d y).
    a, b, _u, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_transposed = abs(b) + abs(c) > abs(a) + abs(d)
    return is_transposed, _FLIP_CODES.get((c < 0, b < 0) if is_transposed else (a < 0, d < 0))


def convert_frames(
    video_frames: Iterable[av.VideoFrame], field_mode: str, get_pixel_aspect_ratio: Callable[[], float] = lambda: 1.0
) -> Iterator[Frame]:
    """Convert `video_frames`, which have been through `set_timestamp`, to frames with strictly increasing times.

    `get_pixel_aspect_ratio` is called again whenever their size or pixel format changes.
    """
    previous_time = -math.inf
    # FFmpeg's filters are built for one size and format.
    for _layout, group in groupby(
        video_frames, lambda video_frame: (video_frame.width, video_frame.height, video_frame.format.name)
    ):
        for frame in _convert_frame_group(group, field_mode, get_pixel_aspect_ratio()):
            if frame.time > previous_time:  # the time of a group's last field is extrapolated
                previous_time = frame.time
                yield frame


def _convert_frame_group(
    video_frames: Iterator[av.VideoFrame], field_mode: str, pixel_aspect_ratio: float
) -> Iterator[Frame]:
    """Deinterlace, scale and orient consecutive frames of one size and pixel format."""
    first_frame = next(video_frames)
    is_transposed, flip_code = _parse_display_matrix(first_frame)
    reformatter = VideoReformatter()
    for video_frame in deinterlace_frames(chain([first_frame], video_frames), field_mode):
        downscale_factor = math.ceil(max(video_frame.width, video_frame.height) / _MAX_OUTPUT_SIDE)
        rgb = reformatter.reformat(
            video_frame,
            video_frame.width // downscale_factor,
            video_frame.height // downscale_factor,
            "rgb24",
            threads=1,
        )
        image: np.ndarray = rgb.to_ndarray()
        if pixel_aspect_ratio != 1:  # several times as fast as swscale's general path
            image = cv2.resize(image, (round(rgb.width * pixel_aspect_ratio), rgb.height))
        if is_transposed:
            image = cv2.transpose(image)
        yield Frame(video_frame.time or 0.0, image if flip_code is None else cv2.flip(image, flip_code))
