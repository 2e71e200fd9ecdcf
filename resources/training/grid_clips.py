"""Turns GRID sentences into training clips, with model-labelled lip landmarks."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from lip_graph import extract_lip_branch, serialize_model

from lipcore.data.box import Box
from lipcore.data.mouth import BOTTOM, CROP_SIZE, LEFT, RIGHT, TOP
from lipcore.tracking.face_detection import FaceDetector, compute_search_windows

_REGION_SIZE = 2 * CROP_SIZE  # twice the crop, to leave room for shifts and zooms
LANDMARK_COUNT = 40  # the outer and the inner contour
_RATE_HZ = 25


class TrainingClip(NamedTuple):
    regions: np.ndarray  # (frames, _REGION_SIZE, _REGION_SIZE, 3) uint8
    landmarks: np.ndarray  # (frames, LANDMARK_COUNT, 2), region pixels
    negative_crops: np.ndarray  # (n, CROP_SIZE, CROP_SIZE, 3) crops of the same video that are not mouth crops


def compute_mouth_centers(landmarks: np.ndarray) -> np.ndarray:
    """Return the mean of the outer contour's corners and midpoints, on which the tracker centers its crop."""
    return landmarks[..., [LEFT, BOTTOM, RIGHT, TOP], :].mean(axis=-2)


def read_clips(grid_directory: Path, attention_model_path: Path) -> list[TrainingClip]:
    """Load every sentence except those of the digits manifest, on which accuracy is measured."""
    held_out_files = {row["file"] for row in csv.DictReader((grid_directory / "manifest.csv").open())}
    sentences = defaultdict(list)
    for row in csv.DictReader((grid_directory / "all-words.csv").open()):
        if row["file"] not in held_out_files:
            sentences[row["file"]].append((float(row["start"]), float(row["end"])))
    teacher = Interpreter(model_content=serialize_model(extract_lip_branch(attention_model_path)), num_threads=1)
    teacher.allocate_tensors()
    detector, rng = FaceDetector(), np.random.default_rng(0)
    clips = [
        _build_clip(grid_directory / name, word_spans, detector, teacher, rng) for name, word_spans in sentences.items()
    ]
    return [clip for clip in clips if clip]


def _build_clip(
    path: Path,
    word_spans: list[tuple[float, float]],
    detector: FaceDetector,
    teacher: Interpreter,
    rng: np.random.Generator,
) -> TrainingClip | None:
    """Label the speech frames of one video with `teacher`. Return None if face detection fails on any sample."""
    with av.open(path) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    times = (np.arange(len(frames)) + 0.5) / _RATE_HZ
    speech_indices = np.flatnonzero((times > word_spans[0][0] - 0.3) & (times < word_spans[-1][1] + 0.3))
    window = compute_search_windows(frames[0]).full_frame
    mouth_boxes = [
        face.mouth_box for index in speech_indices[::8] if (face := detector.detect_largest_face(frames[index], window))
    ]
    if len(mouth_boxes) < len(speech_indices[::8]):
        return None
    mouth_box = Box(*np.median(mouth_boxes, axis=0))
    region_box = mouth_box._replace(size=2 * mouth_box.size)
    regions = np.stack([region_box.extract_crop(frames[index], _REGION_SIZE) for index in speech_indices])
    box, landmarks = Box(CROP_SIZE - 0.5, CROP_SIZE - 0.5, CROP_SIZE), []
    for region in regions:
        for _ in range(2):  # the teacher is accurate only on a crop aligned with the lips
            teacher.set_tensor(0, box.extract_crop(region, CROP_SIZE)[None] / np.float32(255))
            teacher.invoke()
            crop_points = teacher.get_tensor(teacher.get_output_details()[0]["index"]).reshape(-1, 2)[:LANDMARK_COUNT]
            points = box.to_frame(crop_points - 0.5, CROP_SIZE)
            box = Box(*compute_mouth_centers(points), (CROP_SIZE + 1.5 * np.ptp(points[:, 0])) / 2)
        landmarks.append(points)
    negative_crops = []
    for _ in range(12):
        size = mouth_box.size * np.exp(rng.uniform(-0.5, 1.7))
        negative_box = Box(mouth_box.x + rng.normal(0, 50), mouth_box.y + rng.normal(-30, 55), size, rng.normal(0, 0.2))
        if (
            size > 3 * mouth_box.size
            or max(abs(negative_box.x - mouth_box.x), abs(negative_box.y - mouth_box.y)) > 0.55 * size
        ):
            negative_crops.append(negative_box.extract_crop(frames[speech_indices[0]], CROP_SIZE, cv2.BORDER_REFLECT))
    return TrainingClip(
        regions, np.array(landmarks, np.float32), np.array(negative_crops).reshape(-1, CROP_SIZE, CROP_SIZE, 3)
    )
