"""Reads delimited tables and single-column lists, detecting the encoding, the separator and the header."""

import codecs
import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.common.i18n import _, ngettext

Table = list[tuple[int, dict[str, str]]]  # for each row, its line number and its cells by heading

SEPARATORS = ",;\t|"
_MAX_HEADER_ROW = 20
_MAX_TITLE_ROWS = 5
_MAX_LISTED_HEADINGS = 10
# Parsed cells use about 100 times their file size in memory, so the file size limit is not sufficient.
_MAX_ROW_COUNT, _MAX_ROW_CHARACTERS = 100_000, 100_000
_CONTENT_LINE_REGEX = re.compile(rf"^(?!```).*[^\s{SEPARATORS}].*", re.MULTILINE)


def build_line_error(path: Path | None, line_number: int, detail: object) -> InputError:
    """Return an InputError that prefixes `detail` with `path`, if any, and `line_number`."""
    message = _("{path}, line {number}: {problem}") if path else _("line {number}: {problem}")
    return InputError(message.format(path=path, number=line_number, problem=detail))


def read_text(path: Path) -> str:
    """Return the content of a UTF-8 or UTF-16 file with LF line endings. Raises InputError on failure."""
    try:
        if path.stat().st_size > limits.MAX_TABLE_BYTES:
            raise InputError(_("{path} is larger than {size} MB").format(path=path, size=limits.MAX_TABLE_BYTES >> 20))
        data = path.read_bytes()
        # Windows PowerShell redirects output as UTF-16.
        encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise InputError(_('{path} is not UTF-8 text; save it as "CSV UTF-8"').format(path=path)) from error
    except OSError as error:
        raise InputError(_("cannot read {path}: {reason}").format(path=path, reason=error.strerror)) from error


def iterate_content_lines(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """Yield (line number from 1, line), except for code fences and lines of only whitespace and separators."""
    line_number, position = 1, 0
    for row_index, match in enumerate(_CONTENT_LINE_REGEX.finditer(text)):
        line_number, position = line_number + text.count("\n", position, match.start()), match.start()
        if row_index == _MAX_ROW_COUNT:
            raise InputError(_("{path} has more than {count:,} rows").format(path=path, count=_MAX_ROW_COUNT))
        if match.end() - position > _MAX_ROW_CHARACTERS:
            raise build_line_error(
                path, line_number, _("it is longer than {count:,} characters").format(count=_MAX_ROW_CHARACTERS)
            )
        yield line_number, match[0]


def _iterate_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    line_number = 0

    def iterate_lines() -> Iterator[str]:
        nonlocal line_number
        for line_number, line in iterate_content_lines(path, text):  # noqa: B007
            yield line + "\n"

    try:
        for cells in csv.reader(iterate_lines(), delimiter=separator, skipinitialspace=True):
            yield line_number, cells
    except csv.Error as error:
        raise build_line_error(path, line_number, error) from error


def read_table(path: Path, text: str, required_heading: str, min_column_count: int = 1) -> Table | None:
    """Return the rows below the first header that has `required_heading` and `min_column_count` headings, or None.

    Headings are case-folded. The first row has a cell for every heading; later rows may lack trailing cells.
    """
    for separator in SEPARATORS:
        rows = _iterate_rows(path, text, separator)
        for _line_number, cells in islice(rows, _MAX_HEADER_ROW):
            header = [cell.strip().casefold() for cell in cells]
            if required_heading in header and sum(map(bool, header)) >= min_column_count:
                return _read_body(path, header, rows, separator)
    return None


def describe_ignored_columns(
    path: Path, table: Table, used_headings: Collection[str], supported_headings: Sequence[str]
) -> str | None:
    """Return a warning that names each non-empty column outside `used_headings`, or None if there is none."""
    nonempty_headings = dict.fromkeys(
        heading for _line_number, cells in table for heading, cell in cells.items() if cell
    )
    ignored_headings = [
        f'"{name:.30}"' if name else _("(no heading)") for name in nonempty_headings if name not in used_headings
    ]
    if not ignored_headings:
        return None
    message = ngettext(
        "{path}: the column {headings} was ignored; the known headings are {known}",
        "{path}: the columns {headings} were ignored; the known headings are {known}",
        len(ignored_headings),
    )
    headings = ", ".join(ignored_headings[:_MAX_LISTED_HEADINGS]) + ", …" * (
        len(ignored_headings) > _MAX_LISTED_HEADINGS
    )
    return message.format(path=path, headings=headings, known=", ".join(f'"{name}"' for name in supported_headings))


def _read_body(path: Path, header: list[str], raw_rows: Iterator[tuple[int, list[str]]], separator: str) -> Table:
    if duplicate_heading := next((name for name in header if name and header.count(name) > 1), None):
        raise InputError(_('{path} has two columns called "{name}"').format(path=path, name=duplicate_heading))
    rows: Table = []
    for line_number, raw_cells in raw_rows:
        cells = [cell.strip() for cell in _split_quoted_row(raw_cells, len(header), separator)]
        if any(cells[len(header) :]):
            raise build_line_error(
                path, line_number, _("more cells than columns; quote text that contains the separator")
            )
        if any(cells) and [cell.casefold() for cell in cells] != header:
            # Padding every short row would let a wide header multiply the memory.
            padding = [] if rows else [""] * len(header)
            rows.append((line_number, dict(zip(header, cells + padding, strict=False))))
    return rows


def _split_quoted_row(cells: list[str], column_count: int, separator: str) -> list[str]:
    """Split a row that is one quoted cell, as a spreadsheet saves it if it expected another separator."""
    if len(cells) == 1 < column_count and '"' in cells[0] and "\n" not in cells[0]:
        inner_cells = next(csv.reader(cells, delimiter=separator))
        return inner_cells if len(inner_cells) == column_count else cells
    return cells


def read_column(path: Path, text: str, heading: str, multiple_columns_message: str) -> list[tuple[int, str]]:
    """Return (line number, entry) for each line below an optional `heading`.

    If `text` has several columns, raises InputError with `multiple_columns_message`, which has a {path} field.
    """
    lines = [(line_number, line.strip(SEPARATORS + " ")) for line_number, line in iterate_content_lines(path, text)]
    lines = _skip_heading(path, [(line_number, line) for line_number, line in lines if _unquote_cell(line)], heading)
    if unclosed_quote_line := next(
        (line_number for line_number, line in lines if line.startswith('"') and line.count('"') % 2), None
    ):
        raise build_line_error(
            path, unclosed_quote_line, _("a quote is not closed; keep each word or phrase on one line")
        )
    outside_quotes = [re.sub('"[^"]*"', "", line) for _line_number, line in lines]
    # A comma on every line indicates a table. In a pattern, a comma followed by a space is punctuation.
    comma_regex = re.compile(r",(?! )" if heading == "pattern" else ",")
    if lines and (
        any(re.search("[\t;]", line) for line in outside_quotes) or all(map(comma_regex.search, outside_quotes))
    ):
        raise InputError(multiple_columns_message.format(path=path))
    return [(line_number, _unquote_cell(line)) for line_number, line in lines]


def _skip_heading(path: Path, lines: list[tuple[int, str]], heading: str) -> list[tuple[int, str]]:
    """Return `lines` without `heading` and any title above it. An entry may also have the text of `heading`.

    Lines are a title if a blank line follows them, or if each contains a space, a colon or an equals sign.
    """
    for heading_index, (line_number, line) in enumerate(lines[: _MAX_TITLE_ROWS + 1]):
        if _unquote_cell(line).strip().casefold() not in (heading, f"{heading}s"):
            continue
        if heading_index == 0:
            return lines[1:]
        if heading_index == len(lines) - 1:
            break
        has_blank_separator = (
            line_number - lines[0][0] > heading_index and lines[heading_index + 1][0] == line_number + 1
        )
        if has_blank_separator or all(re.search("[ :=]", title) for _line_number, title in lines[:heading_index]):
            return lines[heading_index + 1 :]
        message = _(
            "{text} could be a heading or a word; "
            'remove any title above it, or else make the first line the heading "{heading}"'
        )
        raise build_line_error(path, line_number, message.format(text=line, heading=heading))
    return lines


def _unquote_cell(line: str) -> str:
    return line[1:-1].replace('""', '"') if len(line) > 1 and line[0] == line[-1] == '"' else line
