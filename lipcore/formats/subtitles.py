"""Writes results as SubRip subtitles."""

from collections.abc import Iterable

from lipcore.data.result import Result

# SubRip has no escapes, and players interpret tags in angle brackets or braces. Full-width forms are not markup.
_FULLWIDTH_TRANSLATION = str.maketrans("<>{}\\", "＜＞｛｝＼")


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"


def format_srt(results: Iterable[Result]) -> str:
    """Return SubRip text with one cue for each accepted result, in time order."""
    cues = sorted((result.start, result.end, result.word) for result in results if result.word)
    return "".join(
        f"{cue_number}\n{_format_timestamp(start)} --> {_format_timestamp(end)}\n"
        f"{word.translate(_FULLWIDTH_TRANSLATION)}\n\n"
        for cue_number, (start, end, word) in enumerate(cues, 1)
    )
