"""The language of the bundled word lists."""

from PySide6.QtCore import QLocale

from lipcore.common.i18n import _
from lipcore.formats import shipped


def get_language_code(locale: str = "") -> str:
    """Return the language of `locale`, such as "fr" for "fr_CA". An empty `locale` means the system locale."""
    code = (locale or QLocale().name()).partition("_")[0]
    return shipped.SOURCE_LANGUAGE if code == "C" else code


def get_translation_note(language: str) -> str:
    """Return the notice that the word lists for `language` are missing or model-translated, or "" for English."""
    if language not in shipped.list_languages():
        return _("There are no lists in this language yet, so these are in English.")
    return "" if language == shipped.SOURCE_LANGUAGE else _("These lists are model-translated: check the wording.")
