"""Escapes CSV cells that a spreadsheet would evaluate as a formula, or convert to a number, date or Boolean."""

import re

# The last four characters would make a row parse as empty, or as a code fence.
_SPECIAL_PREFIX_REGEX = re.compile(r"[=+\-@＝＋－＠#,;|`]")
_BOOLEAN_REGEX = re.compile(
    "true|false|vrai|faux|wahr|falsch|verdadero|verdadeiro|vero|falso|waar|onwaar", re.IGNORECASE
)
_PLAIN_INTEGER_REGEX = re.compile("0|[1-9][0-9]{0,9}")


def _needs_escaping(text: str) -> bool:
    text = text.lstrip("'")
    # Such as 007, 1/2, 1e5, 3 March or 9:30 pm.
    is_numeric = (
        re.search(r"\d", text) and len(re.findall(r"[^\W\d]+", text)) <= 1 and not _PLAIN_INTEGER_REGEX.fullmatch(text)
    )
    return bool(is_numeric or _SPECIAL_PREFIX_REGEX.match(text) or _BOOLEAN_REGEX.fullmatch(text))


def escape_cell(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would otherwise alter it."""
    return f"'{text}" if _needs_escaping(text) else text


def unescape_cell(cell: str) -> str:
    """Invert `escape_cell`. An apostrophe that escapes nothing, as in 'tis, is kept."""
    return cell.removeprefix("'") if _needs_escaping(cell) else cell
