"""K-means for the small problems of the STAN and HMM engines. Importing scikit-learn takes longer than solving them."""

import numpy as np

from lipcore.common.jit import jit_kernel

_MAX_ITERATION_COUNT = 50


def fit_kmeans(
    points: np.ndarray, cluster_count: int, restart_count: int, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Cluster (n, d) `points`, and return (cluster_count, d) centers and (n,) labels.

    The result is the run with the least squared error of `restart_count`. Requires `cluster_count` <= n.
    """
    points = np.ascontiguousarray(points, np.float32)
    initial_indices = (
        np.random.default_rng(seed).random((restart_count, len(points))).argsort(axis=1)[:, :cluster_count]
    )
    return _run_lloyd_restarts(points, np.ascontiguousarray(initial_indices))


@jit_kernel
def compute_squared_distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return the (n, k) squared Euclidean distances between (n, d) `points` and (k, d) `centers`, both float32."""
    distances = np.empty((len(points), len(centers)))
    for i in range(len(points)):
        for k in range(len(centers)):
            total = np.float32(0)
            for d in range(points.shape[1]):
                difference = points[i, d] - centers[k, d]
                total += difference * difference
            distances[i, k] = total
    return distances


@jit_kernel
def _run_lloyd_restarts(points: np.ndarray, initial_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Run Lloyd's algorithm from each row of (restarts, clusters) `initial_indices`, and return the best result."""
    cluster_count, dimension = initial_indices.shape[1], points.shape[1]
    best_cost, best_centers, best_labels = np.inf, points[initial_indices[0]], np.zeros(len(points), np.int64)
    for center_indices in initial_indices:
        centers, labels, cost = points[center_indices], np.full(len(points), -1), 0.0
        for _ in range(_MAX_ITERATION_COUNT):
            distances, has_changed, cost = compute_squared_distances(points, centers), False, 0.0
            sums, cluster_sizes = np.zeros((cluster_count, dimension), np.float32), np.zeros(cluster_count, np.float32)
            for i in range(len(points)):
                nearest = np.argmin(distances[i])
                has_changed |= nearest != labels[i]
                labels[i] = nearest
                cost += distances[i, nearest]
                cluster_sizes[nearest] += 1
                for d in range(dimension):
                    sums[nearest, d] += points[i, d]
            if not has_changed:
                break
            for k in range(cluster_count):
                if cluster_sizes[k]:
                    for d in range(dimension):
                        centers[k, d] = sums[k, d] / cluster_sizes[k]
        if cost < best_cost:
            best_cost, best_centers, best_labels = cost, centers, labels
    return best_centers, best_labels
