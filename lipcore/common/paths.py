"""The location of the resource directory."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel has the resources inside the package; a checkout has them next to it.
IS_WHEEL = (PACKAGE_DIRECTORY / "resources").is_dir()
RESOURCE_DIRECTORY = (PACKAGE_DIRECTORY if IS_WHEEL else PACKAGE_DIRECTORY.parent) / "resources"
