"""Reads manifests: tables that give the file and the time span of each spoken word."""

import math
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lipcore.common import limits
from lipcore.common.caseless import matches_caseless
from lipcore.common.errors import InputError
from lipcore.common.text import clean_word
from lipcore.formats.tables import Table, describe_ignored_columns, read_table, read_text

_TEXT_COLUMNS = ("file", "speaker", "session", "take", "word")
_HEADING_AFFIX = r"(\W|_|time|second|sec|s|in|at)*"  # overlapping alternatives would backtrack exponentially
_TIME_HEADING_REGEXES = {
    "start": re.compile(rf"{_HEADING_AFFIX}(t_?)?(start|begin|from|onset){_HEADING_AFFIX}"),
    "end": re.compile(rf"{_HEADING_AFFIX}(t_?)?(end|stop|to|until|finish){_HEADING_AFFIX}"),
}
_TIME_KEYWORD_REGEX = re.compile(r"(?<![a-z])(start|begin|onset|offset|end|stop|finish)")
_NUMBER_REGEX = re.compile(r"\d+([.,:]\d+)*")


class ManifestRow(NamedTuple):
    """One spoken word. `start` and `end` are seconds; None means the start or the end of the file."""

    file: str  # as written in the manifest
    path: Path
    word: str | None = None
    start: float | None = None
    end: float | None = None
    speaker: str = ""
    session: str = ""
    take: str = ""


def _parse_seconds(text: str, column: str) -> float | None:
    if not text:
        return None
    try:
        value = float(text.replace(",", "."))  # a time never has a thousands separator
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f'{column} "{text:.30}" is not a time in seconds')
    return value


def read_manifest(
    path: str | Path, need_words: bool = False, warn: Callable[[str], object] | None = None
) -> list[ManifestRow]:
    """Read and validate the manifest at `path`. With `need_words`, a row without a word raises InputError.

    `warn` receives a message that names the ignored columns, if there are any.
    """
    path = Path(path)
    table = read_table(path, read_text(path), "file")
    if table is None:
        raise InputError(f'{path} has no header row with a column called "file"')
    start_heading, end_heading = _find_time_headings(path, table)
    rows = []
    for line_number, cells in table:
        try:
            rows.append(
                _parse_row(
                    path.parent,
                    *(cells.get(name, "") if name else "" for name in (*_TEXT_COLUMNS, start_heading, end_heading)),
                )
            )
            if need_words and rows[-1].word is None:
                raise InputError('the column "word" is missing or empty')
        except InputError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from None
    if not rows:
        raise InputError(f"{path} has no rows below its header")
    if not (start_heading or end_heading):
        _check_one_word_per_file(path, rows)
    used_headings = {*_TEXT_COLUMNS, start_heading, end_heading} - {""}
    if warn and (warning := describe_ignored_columns(path, table, used_headings, (*_TEXT_COLUMNS, "start", "end"))):
        warn(warning)
    return rows


def _check_one_word_per_file(path: Path, rows: list[ManifestRow]) -> None:
    words_by_path: dict[Path, str] = {}
    for row in rows:
        if row.word and not matches_caseless(words_by_path.setdefault(row.path, row.word), row.word):
            raise InputError(f'{path} lists several words in {row.file}, but has no columns "start" and "end"')


def _parse_row(
    manifest_directory: Path, file: str, speaker: str, session: str, take: str, word: str, start: str, end: str
) -> ManifestRow:
    if not file or "\0" in file:
        raise InputError('the column "file" is empty or malformed')
    start_s, end_s = _parse_seconds(start, "start"), _parse_seconds(end, "end")
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError(f"end {end} is not after start {start or 0}")
    if end_s is not None and end_s - (start_s or 0) > limits.MAX_TAKE_SECONDS:
        raise InputError(f"a word may last {limits.MAX_TAKE_SECONDS:.0f} s at most; times are in seconds")
    video_path = manifest_directory / file.replace("\\", "/")
    return ManifestRow(file, video_path, clean_word(word) if word else None, start_s, end_s, speaker, session, take)


def _find_time_headings(path: Path, table: Table) -> tuple[str, str]:
    """Return the headings of the start and end columns, with "" for a missing one.

    Raises InputError if an unrecognized column may contain times: ignoring it would make each take a whole file.
    """
    headings = [heading for heading in dict.fromkeys(name for _, cells in table for name in cells) if heading]
    start_heading, end_heading = (_find_time_heading(path, headings, column) for column in _TIME_HEADING_REGEXES)
    if not (start_heading and end_heading):
        numeric_headings = [
            name
            for name in headings
            if name not in (*_TEXT_COLUMNS, start_heading, end_heading) and _is_numeric_column(table, name)
        ]
        if timelike_headings := _find_timelike_headings(table, numeric_headings, bool(start_heading or end_heading)):
            quoted_headings = ", ".join(f'"{name:.30}"' for name in timelike_headings)
            raise InputError(
                f'{path}: the words\' times may be under {quoted_headings}; head them "start" and "end", in seconds, '
                "or remove those columns"
            )
    return start_heading, end_heading


def _find_time_heading(path: Path, headings: list[str], column: str) -> str:
    matches = (
        [column] if column in headings else [name for name in headings if _TIME_HEADING_REGEXES[column].fullmatch(name)]
    )
    if len(matches) > 1:
        raise InputError(f'{path} has both "{matches[0]}" and "{matches[1]}"; head one of them "{column}"')
    return matches[0] if matches else ""


def _is_numeric_column(table: Table, heading: str) -> bool:
    nonempty_cells = [cells[heading] for _, cells in table if cells.get(heading)]
    return bool(nonempty_cells) and all(_NUMBER_REGEX.match(cell) for cell in nonempty_cells)


def _find_timelike_headings(table: Table, numeric_headings: list[str], has_time_column: bool) -> list[str]:
    """Return those of `numeric_headings` that may be times.

    These are the ones with a time keyword; or else all, if the table needs times; or else an adjacent interval pair.
    """
    if keyword_headings := [name for name in numeric_headings if _TIME_KEYWORD_REGEX.search(name)]:
        return keyword_headings
    if has_time_column or len({cells.get("file") for _, cells in table}) < len(table):
        return numeric_headings
    return next(
        ([first, second] for first, second in pairwise(numeric_headings) if _is_interval_pair(table, first, second)), []
    )


def _is_interval_pair(table: Table, first_heading: str, second_heading: str) -> bool:
    """Whether the first column has a fractional value, and is less than the second in every row that has both."""
    pairs = [(cells.get(first_heading, ""), cells.get(second_heading, "")) for _, cells in table]
    spans = [[[float(part) for part in _split_time(cell)] for cell in pair] for pair in pairs if all(pair)]
    return any(re.search("[.,:]", first) for first, _ in pairs) and all(first < second for first, second in spans)


def _split_time(cell: str) -> list[str]:
    """Return the hours, minutes and seconds of a time, or its single number."""
    return re.findall(r"\d+(?:\.\d+)?", cell.replace(",", "."))
