"""Creates engines by name. An engine's module is imported only when it is needed."""

from collections.abc import Iterable
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING

from lipcore.common.defaults import ENGINE_NAMES
from lipcore.common.errors import InputError

if TYPE_CHECKING:
    from lipcore.engines.base import Engine
    from lipcore.engines.fusion.config import FusionConfig
    from lipcore.engines.fusion.models import FusionModels
    from lipcore.profile.model import Profile

_DEPENDENCY_NAMES = ("profile", "previous", "config", "confidence_models")  # constructor parameters, but not settings


def train(
    profile: "Profile",
    name: str | None = None,
    *,
    previous: "Engine | None" = None,
    config: "FusionConfig | None" = None,
    confidence_models: "FusionModels | None" = None,
    **settings: object,
) -> "Engine":
    """Train the engine `name`, by default the profile's. `settings` are passed to its constructor.

    `previous` was trained on an earlier state of the profile: its unchanged parts are reused, and it supplies the
    defaults of `config` and `confidence_models`. Giving either to an engine that has no such parameter is an error.
    """
    engine_class = get_engine_class(name or profile.engine, settings)
    parameters = signature(engine_class).parameters
    if "previous" in parameters:
        settings["previous"] = previous
    for parameter, value in (("config", config), ("confidence_models", confidence_models)):
        if value is not None:
            if parameter not in parameters:
                raise InputError(f'the engine "{engine_class.name}" has no parameter "{parameter}"')
            settings[parameter] = value
    return engine_class(profile, **settings)


def get_engine_class(name: str, settings: Iterable[str]) -> type["Engine"]:
    """Return the class of the engine `name`. Raises InputError if it is unknown, or lacks any of `settings`."""
    if name not in ENGINE_NAMES:
        raise InputError(f'there is no engine "{name}"; choose from {", ".join(ENGINE_NAMES)}')
    engine_class: type[Engine] = getattr(import_module(f"lipcore.engines.{name}.engine"), f"{name.title()}Engine")
    valid_settings = [setting for setting in signature(engine_class).parameters if setting not in _DEPENDENCY_NAMES]
    if unknown_settings := [setting for setting in settings if setting not in valid_settings]:
        hint = f"choose from {', '.join(valid_settings)}" if valid_settings else "it takes none"
        raise InputError(f'the engine "{name}" has no setting "{unknown_settings[0]}"; {hint}')
    return engine_class
