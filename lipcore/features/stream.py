"""The interface of a feature extractor. A stored clip and a live source use the same implementation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np


@dataclass(slots=True)
class FeatureBlock:
    """Zero or more consecutive feature frames at FEATURE_RATE_HZ."""

    times: np.ndarray  # (frames,) seconds, on the input's clock
    values: np.ndarray  # (frames, dimension) float32
    is_valid: np.ndarray  # (frames,) bool; false where a frame was interpolated across a gap in the input


Input = TypeVar("Input")
Block = TypeVar("Block", bound=FeatureBlock)


class FeatureStream(ABC, Generic[Input, Block]):
    """Converts timestamped input to feature frames. It is stateful, and belongs to one thread."""

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The number of columns of `FeatureBlock.values`."""

    @property
    @abstractmethod
    def lookahead_frames(self) -> int:
        """The number of frames by which the output lags the input until `flush`."""

    @abstractmethod
    def accept_input(self, chunk: Input) -> None:
        """Append `chunk`, which must be later than all previous input."""

    @abstractmethod
    def read_frames(self) -> Block:
        """Return the frames that have become available since the previous call."""

    @abstractmethod
    def flush(self) -> None:
        """Mark the end of the input, which makes the last `lookahead_frames` frames available."""

    def process_all(self, chunk: Input) -> Block:
        """Return all the frames of a stream whose entire input is `chunk`."""
        self.accept_input(chunk)
        self.flush()
        return self.read_frames()
