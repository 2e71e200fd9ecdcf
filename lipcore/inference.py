"""Runs TFLite image models on one CPU thread, with LiteRT or, where that is unavailable, OpenCV."""

import os
import threading
from contextlib import suppress

import cv2
import numpy as np

from lipcore.common.assets import get_model_path

try:
    from ai_edge_litert.interpreter import Interpreter
except (ImportError, OSError):
    # It has no wheel for Intel Macs or Python 3.15, and on Windows needs a VCRUNTIME140_THREADS.dll that many lack.
    HAS_LITERT = False
else:
    HAS_LITERT = True

# In LiteRT's order. OpenCV 5.0 lists only one output of each model.
_OUTPUT_NAMES = {
    "face_detection_short_range": ("regressors", "classificators"),
    "face_landmark": ("conv2d_21", "conv2d_31"),
    "lips": ("conv_lips", "added_1096"),
}
_first_allocation_lock = threading.Lock()  # acquired once and never released


def _allocate_tensors_silently(interpreter: "Interpreter") -> None:
    """Allocate tensors. The first call discards stderr: LiteRT logs a banner that its Python API cannot disable."""
    if _first_allocation_lock.acquire(blocking=False):
        with suppress(OSError), open(os.dup(2), "wb") as stderr, open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), 2)
            try:
                interpreter.allocate_tensors()
            finally:
                os.dup2(stderr.fileno(), 2)
    interpreter.allocate_tensors()


class _LiteRTBackend:
    def __init__(self, model_name: str) -> None:
        self._interpreter = Interpreter(model_content=get_model_path(model_name).read_bytes(), num_threads=1)
        _allocate_tensors_silently(self._interpreter)
        self._input_index = self._interpreter.get_input_details()[0]["index"]
        self._output_indices = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, input_tensor: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input_index, input_tensor[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._output_indices]


class _OpenCVBackend:
    """Computes the same outputs as LiteRT, more slowly."""

    def __init__(self, model_name: str) -> None:
        self._network = cv2.dnn.readNetFromTFLite(np.fromfile(get_model_path(model_name), np.uint8))
        self._output_names = _OUTPUT_NAMES[model_name]
        self._is_single_pass = len(self._network.getUnconnectedOutLayersNames()) == len(self._output_names)

    def run(self, input_tensor: np.ndarray) -> list[np.ndarray]:
        self._network.setInput(cv2.dnn.blobFromImage(input_tensor))
        if self._is_single_pass:
            return list(self._network.forward(self._output_names))
        return [self._network.forward(output_name) for output_name in self._output_names]


class ModelRunner:
    """A model with one RGB input. An instance belongs to one thread at a time."""

    def __init__(self, model_name: str, black_value: float = 0.0) -> None:
        """Load a bundled model. Its input is scaled to the range from `black_value` to 1."""
        self._backend = _LiteRTBackend(model_name) if HAS_LITERT else _OpenCVBackend(model_name)
        self._offset, self._scale = np.float32(black_value), np.float32((1 - black_value) / 255)

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """Map a (size, size, 3) uint8 image to the model's outputs, each flattened."""
        input_tensor = image * self._scale
        if self._offset:
            input_tensor += self._offset
        return [output.ravel() for output in self._backend.run(input_tensor)]
