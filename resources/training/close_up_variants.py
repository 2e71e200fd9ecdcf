"""Seeded augmentations of upright close-ups: start time, crop, scale, rotation, illumination and frame rate."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lipcore.data.frame import Frame
from lipcore.media.container import VideoFile

CLOSE_UP_CORPORA = ("names", "avletters", "italian", "faint")
_DURATION_S = 3.5


class Variant(NamedTuple):
    corpus: str
    path: Path
    seed: int


def list_variants(corpora_directory: Path, count: int, first_seed: int = 0) -> Iterator[Variant]:
    """Yield `count` variants. Two in five come from `names`, whose files are long enough for many start times."""
    corpus_cycle = ("names", *CLOSE_UP_CORPORA)
    paths = {corpus: sorted((corpora_directory / corpus).glob("*.mp4")) for corpus in CLOSE_UP_CORPORA}
    for seed in range(first_seed, first_seed + count):
        corpus = corpus_cycle[seed % len(corpus_cycle)]
        yield Variant(corpus, paths[corpus][np.random.default_rng([seed, 0]).integers(len(paths[corpus]))], seed)


@lru_cache(maxsize=1)
def _decode_file(path: Path) -> list[Frame]:
    return list(VideoFile(path).frames())


def render_variant(variant: Variant, whole_file: bool = False) -> list[Frame]:
    """Render the whole file, or an excerpt from a random start. A short file is looped forwards and backwards."""
    frames, rng = _decode_file(variant.path), np.random.default_rng([variant.seed, 1])
    period_s = frames[1].time - frames[0].time
    frame_count = len(frames) if whole_file else round(_DURATION_S / period_s)
    frames = frames + frames[-2:0:-1]
    start_index, stride = rng.integers(len(frames) // 2), rng.choice([1, 2, 2, 3])
    height, width, _ = frames[0].rgb.shape
    top, bottom, left, right = (rng.uniform(0, 1, 4) * (rng.random(4) < 0.5) * [0.25, 0.25, 0.15, 0.15]).tolist()
    scale = float(np.exp(rng.uniform(-0.9, 0.4) if width > 200 else rng.uniform(-0.2, 1.0)))
    size = round(scale * width * (1 - left - right)), round(scale * height * (1 - top - bottom))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 7) * (rng.random() < 0.4), 1)
    matrix[:, 2] -= left * width, top * height
    gain = rng.choice([1, 1, 1, 1.3, 0.6, 0.35, 0.2]) * np.exp(rng.choice([0, 0, 0.5]) * np.linspace(-1, 1, size[0]))
    gain = gain[None, :, None] * np.exp(rng.choice([0, 0, 0.4, -0.4]) * np.linspace(-1, 1, size[1]))[:, None, None]
    noise = rng.choice([0, 0, 2, 5]) * rng.standard_normal((size[1] + 32, size[0], 1), np.float32)
    gain, is_mirrored, is_grayscale = gain.astype(np.float32), rng.random() < 0.5, rng.random() < 0.15
    rendered = []
    for index in range(0, frame_count, stride):
        image = frames[index if whole_file else (start_index + index) % len(frames)].rgb
        crop_size = round(size[0] / scale), round(size[1] / scale)
        image = cv2.warpAffine(image, matrix, crop_size, borderMode=cv2.BORDER_REPLICATE)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        if is_grayscale:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        image = np.clip(image * gain + noise[rng.integers(32) :][: size[1]], 0, 255).astype(np.uint8)
        rendered.append(Frame(index * period_s, np.ascontiguousarray(image[:, ::-1] if is_mirrored else image)))
    return rendered
