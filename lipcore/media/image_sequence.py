"""Reads a directory of numbered images, the format of many lipreading corpora."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import av
import cv2
import numpy as np
from PIL import Image

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _
from lipcore.common.limits import MAX_FRAME_SIDE, MAX_SEQUENCE_IMAGES
from lipcore.media.frame_conversion import check_frame_size, set_timestamp

_MAX_FRAME_GAP = 1000  # between consecutive images, in frame periods
_NUMBERED_IMAGE_PATTERN = re.compile(
    r"(?!\.)(.*?)([0-9]+)([^0-9]*\.(?:png|jpe?g|bmp|tiff?|webp|p[bgp]m))", re.IGNORECASE
)


def _group_image_series(directory: Path) -> dict[str, list[tuple[int, Path]]]:
    """Group (number, path) pairs by case-folded file name, with "*" in place of the number."""
    series = defaultdict(list)
    for file_count, path in enumerate(directory.iterdir()):
        if file_count == MAX_SEQUENCE_IMAGES:
            raise SourceError(_("{name} holds over {count:,} files").format(name=directory, count=file_count))
        if match := _NUMBERED_IMAGE_PATTERN.fullmatch(path.name):
            series[f"{match[1]}*{match[3]}".casefold()].append((int(match[2]), path))
    return series


def has_image_sequence(directory: Path) -> bool:
    """Whether `directory` contains a series of at least two numbered images."""
    return any(len(images) > 1 for images in _group_image_series(directory).values())


def list_numbered_images(directory: Path) -> list[tuple[float, Path]]:
    """Return sorted (offset, path) pairs, with offsets in frame periods. A missing number is a dropped frame."""
    series = {pattern: sorted(images) for pattern, images in _group_image_series(directory).items() if len(images) > 1}
    # Depth cameras store a series of depth maps in the same directory.
    series = {pattern: images for pattern, images in series.items() if "depth" not in pattern} or series
    if not series:
        raise SourceError(_("{name} is a folder, and holds no series of numbered pictures").format(name=directory))
    if len(series) > 1:
        message = _("{name} holds several series of pictures, such as {one} and {other}; give each a folder")
        raise SourceError(message.format(name=directory, one=min(series), other=max(series)))
    (images,) = series.values()
    for (number, path), (next_number, next_path) in pairwise(images):
        if number == next_number:
            raise SourceError(_("{one} and {other} have the same number").format(one=path, other=next_path.name))
    number_step = median_low(next_number - number for (number, _path), (next_number, _next_path) in pairwise(images))
    for (number, path), (next_number, next_path) in pairwise(images):
        if next_number - number > _MAX_FRAME_GAP * number_step:
            raise SourceError(
                _("{one} and {other} are too far apart to be one video").format(one=path, other=next_path.name)
            )
    return [((number - images[0][0]) / number_step, path) for number, path in images]


def decode_images(images: list[tuple[float, Path]], rate_hz: float) -> Iterator[av.VideoFrame]:
    """Yield an RGB frame for each (offset, path) pair, with the timestamp offset / `rate_hz`."""
    for frame_offset, path in images:
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
                check_frame_size(str(path), *header.size)
            rgb = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)  # applies EXIF rotation; 8-bit
        except Image.DecompressionBombError:
            message = _("{name} is over {limit} pixels a side")
            raise SourceError(message.format(name=path, limit=MAX_FRAME_SIDE)) from None
        except (Image.UnidentifiedImageError, ValueError, cv2.error):
            rgb = None
        if rgb is None:
            raise SourceError(_("{name} is not a picture, or is damaged").format(name=path))
        yield set_timestamp(av.VideoFrame.from_ndarray(np.asarray(rgb, np.uint8), "rgb24"), frame_offset / rate_hz)
