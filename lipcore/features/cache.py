"""Caches arrays that are computed from a clip, for as long as the clip exists."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from lipcore.data.clip import Clip

FeatureFunction = Callable[[Clip], np.ndarray]
_cache: WeakKeyDictionary[Clip, dict[FeatureFunction, np.ndarray]] = WeakKeyDictionary()


def get_clip_features(clip: Clip, compute: FeatureFunction, store: bool = True) -> np.ndarray:
    """Return `compute(clip)`, from the cache if possible. A new value is cached only if `store`."""
    entries = _cache.setdefault(clip, {})
    features = entries[compute] if compute in entries else compute(clip)
    return entries.setdefault(compute, features) if store else features
