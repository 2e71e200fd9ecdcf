"""The error codes of the speech process, and their messages."""

import sys

from lipcore.common.i18n import N_, _

NO_ENGINE = "no engine"
NO_OUTPUT = "no output"
INVALID_SOUND = "invalid sound"
PLAYBACK_FAILED = "playback failed"
TIMEOUT = "timeout"

_MESSAGES = {
    NO_ENGINE: N_("no speech engine works here"),
    NO_OUTPUT: N_("no loudspeaker was found"),
    INVALID_SOUND: N_("the word's recording cannot be played"),
    PLAYBACK_FAILED: N_("playback failed; check the loudspeaker"),
    TIMEOUT: N_("the speech engine does not answer; check that sound works"),
}
_DEBIAN_PACKAGES = "speech-dispatcher speech-dispatcher-espeak-ng libpulse0 libva2 libva-drm2"


def format_error(error: str) -> str:
    """Return the translated message for `error`, which is an error code or a speech engine's own error string."""
    if error not in _MESSAGES:
        return _("speech failed: {reason}").format(reason=error)
    message = _(_MESSAGES[error])
    if error in (NO_ENGINE, NO_OUTPUT) and sys.platform == "linux":
        advice = _("{problem}; on Debian or Ubuntu: sudo apt install {packages}")
        return advice.format(problem=message, packages=_DEBIAN_PACKAGES)
    return message
