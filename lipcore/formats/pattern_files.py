"""Reads sentence pattern files."""

import re
from pathlib import Path

from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.formats.tables import read_column, read_text
from lipcore.grammar.grammar import clean_patterns


def read_patterns(path: Path) -> tuple[str, ...]:
    """Return the validated patterns in the file, which has one per line. Lines that start with # are comments."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", read_text(path))
    lines = read_column(path, text, "pattern", _("{path} has several columns; put one pattern a line"))
    try:
        return clean_patterns(lines)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
