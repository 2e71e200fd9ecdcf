"""Times the peer libraries, in a separate environment: `peers.py TASK INPUT.npz` prints CPU seconds as JSON."""

import json
import logging
import sys
from collections.abc import Mapping

import numpy as np

from timing import least_cpu


def time_facemesh(arrays: Mapping[str, np.ndarray]) -> dict[str, float]:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    frames = arrays["frames"]
    with FaceMesh(max_num_faces=1) as mesh:
        is_detected = [mesh.process(frame).multi_face_landmarks is not None for frame in frames]
        if (detection_rate := np.mean(is_detected)) < 0.9:
            raise RuntimeError(f"FaceMesh's detection rate is {detection_rate:.2f}; a valid timing needs at least 0.9")
        return {"frame": least_cpu(lambda: [mesh.process(frame) for frame in frames]) / len(frames)}


def time_hmmlearn(arrays: Mapping[str, np.ndarray]) -> dict[str, float]:
    from hmmlearn.hmm import GMMHMM

    logging.disable(logging.WARNING)
    words = arrays["words"].astype(float)  # (words, takes, frames, features)
    models = []
    # Without priors, mixture components collapse and hmmlearn returns NaN.
    priors = {"weights_prior": 2, "means_weight": 0.01, "covars_prior": 0, "covars_weight": 100, "random_state": 0}
    priors["transmat_prior"] = 1 + np.eye(3) + np.eye(3, k=1)

    def train_models() -> None:
        models.clear()
        for takes in words:
            model = GMMHMM(3, 3, covariance_type="diag", n_iter=10, tol=-np.inf, init_params="mcw", **priors)
            model.startprob_, model.transmat_ = np.eye(3)[0], np.array([[0.8, 0.2, 0], [0, 0.8, 0.2], [0, 0, 1]])
            models.append(model.fit(np.concatenate(takes), [takes.shape[1]] * len(takes)))

    return {
        "train": least_cpu(train_models, 2),
        "score": least_cpu(lambda: [model.score(takes[0]) for model in models for takes in words]),
    }


def time_dtw_libraries(arrays: Mapping[str, np.ndarray]) -> dict[str, float]:
    from dtaidistance import dtw_ndim
    from tslearn.metrics import cdist_dtw

    queries, templates = arrays["queries"].astype(float), arrays["templates"].astype(float)
    series = np.concatenate([queries, templates])
    block = ((0, len(queries)), (len(queries), len(series)))
    return {
        "dtaidistance": least_cpu(lambda: dtw_ndim.distance_matrix(series, block=block, compact=True, use_c=True)),
        "tslearn": least_cpu(lambda: cdist_dtw(queries, templates)),
    }


if __name__ == "__main__":
    tasks = {"facemesh": time_facemesh, "hmm": time_hmmlearn, "align": time_dtw_libraries}
    print(json.dumps(tasks[sys.argv[1]](np.load(sys.argv[2]))))
