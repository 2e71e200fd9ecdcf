"""Message translation. Messages are English until `set_language` is called, so commands print what scripts expect.

Mark a message where it is shown: `_("{word} is listed twice").format(word=word)`. `N_` marks a constant, which `_`
translates later.
"""

import gettext
import io
import re
from collections.abc import Iterable
from pathlib import Path

from lipcore.common.paths import RESOURCE_DIRECTORY

CATALOG_DIRECTORY = RESOURCE_DIRECTORY / "translations"
_translations = gettext.NullTranslations()


def set_language(requested_languages: Iterable[str]) -> str:
    """Activate the first of the language tags, such as "fr-CA", that is English or has a catalog. Return its code."""
    global _translations
    for code in (re.split("[-_.@]", tag)[0].lower() for tag in requested_languages):
        if code == "en":
            break
        if code.isalpha() and (compiled_catalog := _load_catalog(code)):
            _translations = gettext.GNUTranslations(io.BytesIO(compiled_catalog))
            return code
    _translations = gettext.NullTranslations()
    return "en"


def _load_catalog(code: str) -> bytes | None:
    """Return the language's catalog in MO format, or None. A checkout has PO sources; a wheel has only MO files."""
    if (po_path := CATALOG_DIRECTORY / f"{code}.po").is_file():
        return _compile_catalog(po_path)
    mo_path = po_path.with_suffix(".mo")
    return mo_path.read_bytes() if mo_path.is_file() else None


def _compile_catalog(po_path: Path) -> bytes:
    """Return the PO file at `po_path` in MO format, without its fuzzy and untranslated entries."""
    # Deferred, so that only a checkout with a translated interface pays for importing Babel.
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    buffer = io.BytesIO()
    with po_path.open("rb") as po_file:
        write_mo(buffer, read_po(po_file, abort_invalid=True))
    return buffer.getvalue()


def _(message: str) -> str:
    return _translations.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations.ngettext(singular, plural, count)


def N_(message: str) -> str:
    return message
