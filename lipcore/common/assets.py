"""Paths of the manual and the models that ship with LipSpike."""

from pathlib import Path

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import _
from lipcore.common.paths import IS_WHEEL, RESOURCE_DIRECTORY

MANUAL_DIRECTORY = (RESOURCE_DIRECTORY if IS_WHEEL else RESOURCE_DIRECTORY.parent) / "docs"


def get_model_path(name: str) -> Path:
    """Return the path of the LiteRT model `name`. Raises LipSpikeError if the file does not exist."""
    path = RESOURCE_DIRECTORY / "models" / f"{name}.tflite"
    if not path.is_file():
        raise LipSpikeError(_("the model {path} is missing; install LipSpike again").format(path=path))
    return path
