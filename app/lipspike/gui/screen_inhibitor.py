"""Inhibits the screen saver, since the desktop sees no input from a user who only moves their lips."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

RELEASE_TIMEOUT_S = 1.0  # the request also ends with the process


@contextmanager
def inhibit_screen_saver() -> Iterator[None]:
    """The request is made on a thread, since a desktop may take seconds to respond, or never respond."""
    release_requested = threading.Event()

    def hold_inhibitor() -> None:
        from wakepy import keep

        with keep.presenting(on_fail="pass"):
            release_requested.wait()

    thread = threading.Thread(target=hold_inhibitor, name="screen-inhibitor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        release_requested.set()
        thread.join(RELEASE_TIMEOUT_S)
