"""Reads lips from video. The names below are the stable interface; docs/library.md describes them."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lipcore.common.version import __version__ as __version__

if TYPE_CHECKING:
    from lipcore.api import calibrate as calibrate
    from lipcore.api import enroll as enroll
    from lipcore.api import read_words as read_words
    from lipcore.common.errors import LipSpikeError as LipSpikeError
    from lipcore.data.result import Result as Result
    from lipcore.engines.registry import train as train
    from lipcore.enrollment.adaptation import forget as forget
    from lipcore.evaluation.run import evaluate as evaluate
    from lipcore.media.factory import open_source as open_source
    from lipcore.media.synthetic import SyntheticSpeaker as SyntheticSpeaker
    from lipcore.profile.model import Profile as Profile
    from lipcore.profile.sentences import with_patterns as with_patterns
    from lipcore.profile.store import load_profile as load_profile
    from lipcore.profile.store import update_profile as update_profile
    from lipcore.recognition.export import export as export

# Loaded on first use, so that `lipspike --help` need not wait for numba and OpenCV.
_MODULES = {
    "LipSpikeError": "common.errors",
    "Profile": "profile.model",
    "Result": "data.result",
    "SyntheticSpeaker": "media.synthetic",
    "calibrate": "api",
    "enroll": "api",
    "evaluate": "evaluation.run",
    "export": "recognition.export",
    "forget": "enrollment.adaptation",
    "load_profile": "profile.store",
    "open_source": "media.factory",
    "read_words": "api",
    "train": "engines.registry",
    "update_profile": "profile.store",
    "with_patterns": "profile.sentences",
}
__all__ = list(_MODULES)
logging.getLogger(__name__).addHandler(logging.NullHandler())  # the library prints nothing


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lipcore' has no attribute {name!r}")
    return getattr(import_module(f"lipcore.{_MODULES[name]}"), name)
