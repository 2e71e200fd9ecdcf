"""Selects the language and the voice. By default an engine takes whichever it lists first."""

from collections.abc import Sequence

from PySide6.QtCore import QLocale

FALLBACK_LOCALE = "en_US"
_ESPEAK_TERRITORY_NAMES = {"United States": "America"}


def select_language(available: Sequence[str], requested: str, ui_languages: Sequence[str], system_default: str) -> str:
    """Return `requested`, or else a regional variant of it, of one of `ui_languages`, or of English.

    All are locale names such as "fr_FR"; `requested` may be empty. `system_default` is the engine's initial one.
    """
    if requested in available:
        return requested
    # Qt names every language that it does not know "C", the user's and the voices' alike.
    for locale_name in (name for name in (requested, *ui_languages, FALLBACK_LOCALE) if name != "C"):
        language = locale_name.partition("_")[0]
        if variants := sorted(name for name in available if name.partition("_")[0] == language):
            # `system_default` may have been chosen in the system's settings.
            preferences = (system_default, locale_name, f"{language}_{language.upper()}", *variants)
            return next(name for name in preferences if name in variants)
    return system_default


def select_voice(available: Sequence[str], requested: str, locale_names: Sequence[str], default: str) -> str:
    """Return the voice `requested`, or else the regional variant of `default` that is named after a locale.

    Qt lists espeak-ng's "English (Caribbean)" first for en_US, and "Portuguese (Portugal)" first for pt_BR.
    """
    if requested in available:
        return requested
    for locale in map(QLocale, locale_names):
        language, territory = QLocale.languageToString(locale.language()), QLocale.territoryToString(locale.territory())
        voice_name = f"{language} ({_ESPEAK_TERRITORY_NAMES.get(territory, territory)})"
        if voice_name in available and default.startswith(f"{language} ("):
            return voice_name
    return default
