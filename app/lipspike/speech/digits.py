"""Makes a speech engine read telephone numbers and codes digit by digit, not as quantities."""

import re

_NUMBER_PATTERN = re.compile(r"\d+(?:[.,:/]\d+)*")  # includes separators, so that 3.05, 1,000 and 08:30 are unchanged


def separate_digits(text: str) -> str:
    """Insert spaces between the digits of each integer that has five or more digits, or a leading zero."""

    def format_number(match: re.Match[str]) -> str:
        number = match[0]
        return " ".join(number) if number.isdecimal() and (len(number) >= 5 or int(number[0]) == 0) else number

    return _NUMBER_PATTERN.sub(format_number, text)
