"""Parses stream URLs. Only the scheme, host and port are displayed: any other part may contain a password."""

import re
from typing import NamedTuple

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _

STREAM_SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "tcp", "udp")
_HOST_PATTERN = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?(?=[/?#]|\Z)|:\d{1,5}(?=[/?#]|\Z)")
_NUMERIC_HOST_PATTERN = re.compile(r"(\d+(\.\d+){3}|\[.*\]|localhost)(:\d+)?")
_PERCENT_ESCAPES = str.maketrans({character: f"%{ord(character):02X}" for character in "/?#@ "})


class StreamAddress(NamedTuple):
    display_name: str  # scheme, host and port
    url: str  # may contain credentials; pass it only to FFmpeg


def format_scheme_hint() -> str:
    """Return a translated message that lists STREAM_SCHEMES."""
    schemes = ", ".join(f"{scheme}://" for scheme in STREAM_SCHEMES)
    return _("a stream address starts with one of {schemes}").format(schemes=schemes)


def parse_address(text: str) -> StreamAddress:
    """Split a stream URL into a display name and a URL with percent-encoded credentials.

    The password in `text` may contain unescaped URL delimiters. Raises SourceError for an invalid scheme or host.
    """
    scheme, _separator, remainder = text.strip().partition("://")
    scheme = scheme.lower()
    if scheme not in STREAM_SCHEMES:
        raise SourceError(format_scheme_hint())
    hosts = _find_host_candidates(remainder) if remainder.isprintable() else []
    if not hosts:
        raise SourceError(_("that stream address has no valid host and port after {scheme}://").format(scheme=scheme))
    numeric_hosts = [host for host in hosts if _NUMERIC_HOST_PATTERN.fullmatch(host[0])]
    host = (numeric_hosts or hosts)[0]
    userinfo = remainder[: host.start() - 1].translate(_PERCENT_ESCAPES) + "@" if host.start() else ""
    # In "me:12/34@camera" the host is ambiguous, and the wrong candidate is part of a password.
    display_host = host[0] if numeric_hosts or len(hosts) == 1 else "…"
    return StreamAddress(f"{scheme}://{display_host}", f"{scheme}://{userinfo}{remainder[host.start() :]}")


def _find_host_candidates(remainder: str) -> list[re.Match[str]]:
    """Match a host at the start of `remainder`, and after each userinfo whose user name has no "/", "?" or "#"."""
    userinfo_ends = [
        at_sign.end()
        for at_sign in re.finditer("@", remainder)
        if not re.match("[^:]*[/?#]", remainder[: at_sign.start()])
    ]
    return [host for start in (0, *userinfo_ends) if (host := _HOST_PATTERN.match(remainder, start))]


def resembles_address(text: str) -> bool:
    """Whether `text`, which names no file or camera, may be a mistyped URL that error messages must not quote."""
    is_path = re.match(r"[a-zA-Z]:[/\\]|[.~]|/(?!/)", text)
    return not is_path and bool(re.search(r"[@:?=]|^//|^[^/\\]+\.[^/\\]+[/\\]", text))
