"""Trains the lip model: `python train.py GRID_DIRECTORY ATTENTION_TFLITE OUT_TFLITE [STEPS]`."""

import sys
from pathlib import Path

import numpy as np
import torch
from augment import augment_appearance, augment_geometry, augment_photometry, generate_negative_crop
from grid_clips import LANDMARK_COUNT, TrainingClip, read_clips
from lip_graph import TrainableLipModel, extract_lip_branch
from torch.nn import functional

from lipcore.data.mouth import BOTTOM, TOP

_CLIPS_PER_BATCH, _FRAMES_PER_CLIP, _NEGATIVES_PER_BATCH = 16, 3, 6
_MISALIGNED_CLIP_COUNT = 5  # offset as at the start of a search; the others as in steady tracking


def sample_batch(clips: list[TrainingClip], rng: np.random.Generator) -> list[torch.Tensor]:
    """Return the images (positives first, then negatives), and the positives' landmarks and log zooms."""
    rows, negatives = [], []
    for batch_index, index in enumerate(rng.integers(len(clips), size=_CLIPS_PER_BATCH)):
        clip = clips[index]
        frame_indices = rng.integers(len(clip.regions), size=_FRAMES_PER_CLIP)
        shift_deviation = 7.0 if batch_index < _MISALIGNED_CLIP_COUNT else 1.5
        crops, points, log_zoom = augment_geometry(
            clip.regions[frame_indices], clip.landmarks[frame_indices], shift_deviation, rng
        )
        lip_rows = (points[:, TOP, 1].mean(), points[:, BOTTOM, 1].mean())
        crops = augment_photometry(augment_appearance(crops, points, rng), rng, lip_rows)
        rows.append((crops, points, np.full(_FRAMES_PER_CLIP, log_zoom, np.float32)))
    for index in rng.integers(len(clips), size=_NEGATIVES_PER_BATCH):
        negative_crops = clips[index].negative_crops
        if len(negative_crops) and rng.random() < 0.65:
            negative_crop = rng.choice(negative_crops) / np.float32(255)
        else:
            negative_crop = generate_negative_crop(rng)
        negatives.append(augment_photometry(negative_crop[None], rng))
    images, *targets = (np.concatenate(column) for column in zip(*rows, strict=True))
    return [torch.from_numpy(array) for array in (np.concatenate([images, *negatives]), *targets)]


def subtract_clip_means(rows: torch.Tensor) -> torch.Tensor:
    """Return (clips, frames, n) errors without each clip's mean. This residual appears as crop jitter."""
    clips = rows.reshape(_CLIPS_PER_BATCH, _FRAMES_PER_CLIP, -1)
    return clips - clips.mean(dim=1, keepdim=True)


def train_model(clips: list[TrainingClip], attention_model_path: Path, output_path: Path, step_count: int) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, model = np.random.default_rng(0), TrainableLipModel(extract_lip_branch(attention_model_path))
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(parameters, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 7e-4, total_steps=step_count, pct_start=0.05)
    checkpoint_path = output_path.with_suffix(".checkpoint")  # an interrupted run keeps the old model
    positive_count, loss_sums = _CLIPS_PER_BATCH * _FRAMES_PER_CLIP, np.zeros(4)
    for step in range(1, step_count + 1):
        images, points, log_zooms = sample_batch(clips, rng)
        landmarks, head_outputs = model(images)
        error = landmarks[:positive_count, : 2 * LANDMARK_COUNT].reshape(-1, LANDMARK_COUNT, 2) - points
        is_mouth = (torch.arange(len(images)) < positive_count).float()
        losses = torch.stack(
            [
                error.abs().mean(),
                subtract_clip_means(error).abs().mean(),
                5 * (head_outputs[:positive_count, 1] - log_zooms).abs().mean(),
                functional.binary_cross_entropy_with_logits(head_outputs[:, 0], is_mouth, 3 - 2 * is_mouth),
            ]
        )
        optimizer.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(parameters, 5.0)
        optimizer.step()
        schedule.step()
        loss_sums += losses.detach().numpy()
        if step % 250 == 0 or step == step_count:
            print(step, (loss_sums / 250).round(3), flush=True)
            loss_sums[:] = 0
            checkpoint_path.write_bytes(model.export_tflite())
    checkpoint_path.replace(output_path)


if __name__ == "__main__":
    grid_directory, attention_model_path, output_path = map(Path, sys.argv[1:4])
    step_count = int(sys.argv[4]) if len(sys.argv) > 4 else 8000
    train_model(read_clips(grid_directory, attention_model_path), attention_model_path, output_path, step_count)
