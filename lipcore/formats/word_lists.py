"""Reads and writes vocabularies: word list files, text box content and command-line arguments."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from lipcore.common import limits
from lipcore.common.caseless import CaselessIndex
from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.common.text import clean_text, clean_word
from lipcore.formats.csv_escape import escape_cell, unescape_cell
from lipcore.formats.tables import (
    Table,
    build_line_error,
    describe_ignored_columns,
    iterate_content_lines,
    read_column,
    read_table,
    read_text,
)
from lipcore.profile.actions import clean_action
from lipcore.profile.model import Word

_HEADINGS = {  # for each column, the headings that select it, in order of precedence
    "word": ("word", "words"),
    "output": ("output", "outputs", "output text", "say", "says", "say or type"),
    "action": ("action", "actions", "command", "commands"),
    "urgent": ("urgent", "is urgent", "urgente"),
}
# As typed, or as a spreadsheet writes a Boolean, in the languages of the shipped lists.
_TRUE_CELL_REGEX = re.compile(
    r"y|yes|true|x|1([.,]0+)?|[✓✔☑✅]\ufe0f?|urgent|oui|vrai|s[iíì]|sim|verdadei?ro|vero|ja|wahr|waar"
)
_FALSE_CELL_REGEX = re.compile(r"|n|no|false|0([.,]0+)?|[-–—☐]|non|faux|n[aã]o|falso|nein|falsch|nee|onwaar")


def read_word_list(path: str | Path, warn: Callable[[str], object] | None = None) -> list[Word]:
    """Read one word or phrase per line, or a table with the column `word` and any of `output`, `action`, `urgent`."""
    return read_word_table(Path(path), warn)[0]


def read_word_table(path: Path, warn: Callable[[str], object] | None = None) -> tuple[list[Word], list[str]]:
    """Return the words, and the `Word` fields other than the text that the list has a column for.

    `warn` receives a message that names the columns that were ignored, if any were.
    """
    text = read_text(path)
    tables = (read_table(path, text, heading, min_column_count=2) for heading in _HEADINGS["word"])
    table = next((table for table in tables if table is not None), None)
    if table is None:
        _check_header_has_word(path, text)
        multiple_columns_message = _(
            '{path} has several columns; put one word a line, or head the columns "word" and "output"'
        )
        table = [
            (line_number, {"word": word})
            for line_number, word in read_column(path, text, "word", multiple_columns_message)
        ]
    headings = _match_headings(table[0][1] if table else ())
    rows = [
        (line_number, {name: unescape_cell(row.get(key, "")) for name, key in headings.items()})
        for line_number, row in table
    ]
    words = _parse_rows([(line_number, row) for line_number, row in rows if _has_content(row)], path)
    if warn and (warning := describe_ignored_columns(path, table, headings.values(), list(_HEADINGS))):
        warn(warning)
    return words, [name for name in headings if name != "word"]


def _check_header_has_word(path: Path, text: str) -> None:
    """Raise InputError if the first line is a header without `word`. In a phrase, a space follows each comma."""
    line_number, line = next(iterate_content_lines(path, text), (0, ""))
    cells = list(filter(None, line.casefold().split(",")))
    if len(cells) > 1 and ", " not in line and _match_headings(cells):
        raise build_line_error(
            path, line_number, _('the headings "{headings:.80}" do not include "word"').format(headings=line)
        )


def _match_headings(headings: Iterable[str]) -> dict[str, str]:
    """Map each column name of `_HEADINGS` to the one of `headings` that selects it, ignoring punctuation."""
    by_spelling = {" ".join(re.findall(r"[^\W_]+", heading)): heading for heading in headings}
    by_spelling |= {heading: heading for heading in by_spelling.values()}
    matches = {name: [by_spelling[key] for key in keys if key in by_spelling] for name, keys in _HEADINGS.items()}
    return {name: candidates[0] for name, candidates in matches.items() if candidates}


def _has_content(row: dict[str, str]) -> bool:
    """Whether `row` has any value. FALSE in `urgent` does not count: a spreadsheet saves it for an empty row."""
    return any(
        not _FALSE_CELL_REGEX.fullmatch(cell.casefold()) if name == "urgent" else cell for name, cell in row.items()
    )


def format_word_list(words: Iterable[Word]) -> str:
    """Return `words` as CSV that `read_word_list` reads back exactly."""
    buffer = io.StringIO()
    rows = ((word.text, word.output, word.action, "yes" if word.urgent else "") for word in words)
    for cells in [tuple(_HEADINGS), *rows]:
        # A spreadsheet may also treat these as separators.
        has_separator = re.search("[;|]", "".join(cells))
        writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_ALL if has_separator else csv.QUOTE_MINIMAL)
        writer.writerow(map(escape_cell, cells))
    return buffer.getvalue()


def parse_word_lines(text: str, reference_words: Iterable[Word] = ()) -> list[Word]:
    """Parse `text` as one word or phrase per line.

    A line that is one of `reference_words`, ignoring case and punctuation, gets that word's other fields.
    """
    newest_first = list(reference_words)[::-1]
    exact_index = CaselessIndex((word.text, word) for word in newest_first)
    unpunctuated_index = CaselessIndex(
        (strip_separators(word.text), word) for word in newest_first if strip_separators(word.text)
    )
    rows = [(line_number, {"word": line}) for line_number, line in enumerate(text.splitlines(), 1) if line.strip()]
    return [
        replace(
            exact_index.get(word.text) or unpunctuated_index.get(strip_separators(word.text)) or word, text=word.text
        )
        for word in _parse_rows(rows, None)
    ]


def strip_separators(text: str) -> str:
    """Remove all punctuation and spaces from `text`."""
    return "".join(character for character in text if unicodedata.category(character)[0] not in "PZ")


def _parse_urgent(cell: str) -> bool:
    value = unicodedata.normalize("NFKC", cell).casefold()
    if _TRUE_CELL_REGEX.fullmatch(value):
        return True
    if _FALSE_CELL_REGEX.fullmatch(value):
        return False
    raise InputError(_('the column "urgent" holds "{value:.40}"; write "yes", or leave it empty').format(value=cell))


def _parse_rows(rows: Table, path: Path | None) -> list[Word]:
    if not 0 < len(rows) <= limits.MAX_WORDS:
        message = _("{name} has {count} words; it needs 1 to {most}")
        raise InputError(message.format(name=path or _("the list"), count=len(rows), most=limits.MAX_WORDS))
    # An alphabet that has a dotted capital I uses the plain capital for dotless i.
    is_turkic = any("İ" in unicodedata.normalize("NFC", row.get("action", "")) for _line_number, row in rows)
    words, word_index = [], CaselessIndex[Word]()
    for line_number, row in rows:
        try:
            word = Word(
                clean_word(row["word"]),
                clean_text(row.get("output", ""), limits.MAX_OUTPUT_CHARACTERS),
                action=clean_action(row.get("action", ""), is_turkic),
                urgent=_parse_urgent(row.get("urgent", "")),
            )
        except InputError as error:
            raise build_line_error(path, line_number, error) from None
        if word_index.setdefault(word.text, word) is not word:
            raise build_line_error(path, line_number, _('"{word}" is listed twice').format(word=word.text))
        words.append(word)
    return words


def parse_spoken_words(text: str) -> list[str]:
    """Parse comma-separated words in spoken order. A word may repeat, and quotes escape a comma."""
    try:
        words = [clean_word(cell) for cell in next(csv.reader([" ".join(text.split())], skipinitialspace=True)) or [""]]
    except csv.Error as error:
        raise InputError(f"the word list cannot be read: {error}") from error
    if (word_count := len({word.casefold() for word in words})) > limits.MAX_WORDS:
        raise InputError(f"a profile holds {limits.MAX_WORDS} words at most, not {word_count}")
    return words
