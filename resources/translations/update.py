"""Synchronizes every catalog in this directory with the marked messages, and lists the untranslated ones.

Run `python resources/translations/update.py`. Pass a language code, as in `update.py de`, to create its catalog.
"""

import argparse
import io
from collections.abc import Iterable
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.extract import extract_from_file
from babel.messages.plurals import get_plural
from babel.messages.pofile import read_po, write_po

CATALOG_DIRECTORY = Path(__file__).resolve().parent
SOURCE_DIRECTORIES = (CATALOG_DIRECTORY.parents[1] / "lipcore", CATALOG_DIRECTORY.parents[1] / "app")
_KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}
_HEADER_TEMPLATE = r"""msgid ""
msgstr ""
"Language: {code}\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: {plural_forms}\n"
"""


def extract_messages(source_directories: Iterable[Path] = SOURCE_DIRECTORIES) -> dict[str, str]:
    """Map each marked message to its plural, or to "". gettext keys a plural by its singular, so they are one entry."""
    messages: dict[str, str] = {}
    for path in sorted(path for directory in source_directories for path in directory.rglob("*.py")):
        for _line, message_id, _comments, _context in extract_from_file("python", path, _KEYWORDS):
            singular, plural = (message_id, "") if isinstance(message_id, str) else message_id
            messages[singular] = plural or messages.get(singular, "")
    return messages


def is_translated(entry: Message) -> bool:
    return not entry.fuzzy and all(entry.string if entry.pluralizable else [entry.string])


def update_catalog(po_path: Path, messages: dict[str, str]) -> Catalog:
    """Rewrite or create `po_path` with exactly the entries `messages`, and keep their translations.

    The file is sorted and has no dates or line numbers, so that it changes only when a message does.
    """
    code = po_path.stem
    if po_path.exists():
        source = po_path.read_text("utf-8")
    else:
        source = _HEADER_TEMPLATE.format(code=code, plural_forms=get_plural(code).plural_forms)
    old_catalog, catalog = read_po(io.StringIO(source), abort_invalid=True), Catalog(code)
    catalog.mime_headers = old_catalog.mime_headers
    old_entries = {entry.id: entry for entry in old_catalog}
    for singular, plural in sorted(messages.items()):
        message_id = (singular, plural) if plural else singular
        entry = old_entries.get(message_id) or Message(message_id, ("",) * catalog.num_plurals if plural else "")
        entry.flags &= {"fuzzy"}  # Babel infers format flags from the text
        catalog[message_id] = entry
    # Babel's own header has dates, so the existing header is kept verbatim.
    header, body = source.partition("\n\n")[0].rstrip(), io.BytesIO()
    write_po(body, catalog, width=0, no_location=True, omit_header=True)
    po_path.write_bytes(header.encode() + b"\n\n" + body.getvalue().rstrip() + b"\n")
    return catalog


def _parse_language_code(text: str) -> str:
    try:
        return Locale.parse(text.replace("-", "_")).language
    except (ValueError, UnknownLocaleError) as error:
        raise argparse.ArgumentTypeError(f"{text} is not a language code, such as de") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new_codes", nargs="*", type=_parse_language_code, metavar="LANGUAGE")
    codes = {*parser.parse_args().new_codes, *(path.stem for path in CATALOG_DIRECTORY.glob("*.po"))}
    messages = extract_messages()
    for code in sorted(codes):
        catalog = update_catalog(CATALOG_DIRECTORY / f"{code}.po", messages)
        untranslated = [repr(entry.id) for entry in catalog if entry.id and not is_translated(entry)]
        print(f"{code}.po: {len(untranslated)} of {len(catalog)} messages to translate", *untranslated, sep="\n  ")


if __name__ == "__main__":
    main()
