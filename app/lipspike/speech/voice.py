"""The speech process. It reads one JSON message a line from stdin, and writes one JSON report a line to stdout.

A `configure` or `play` request ends with one `finished` or `failed` report, and only then is the next request sent.
`started`, `warning` and `voices` reports may precede that. An `interrupt` message ends a `play` request early.
An `output changed` report can come at any time.
"""

import base64
import json
import os
import sys
import threading
from functools import cached_property
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject, Signal

from lipspike.speech import errors
from lipspike.speech.player import Player
from lipspike.speech.synthesizer import Synthesizer


def write_report(report_type: str, **fields: object) -> None:
    print(json.dumps({"type": report_type, **fields}), flush=True)


class RequestHandler(QObject):
    received = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._text, self._volume = "", 1.0  # of the current `play` request
        self._synthesizer = Synthesizer(self)
        self._synthesizer.failed.connect(lambda error: write_report("failed", error=error))
        self._connect_progress(self._synthesizer)
        self._active_output: Player | Synthesizer = self._synthesizer
        self.received.connect(self._handle_message)

    @cached_property
    def _player(self) -> Player:
        """Created on first use, since it connects to the sound server."""
        player = Player(self)
        player.failed.connect(self._handle_sound_failure)
        player.output_changed.connect(lambda: write_report("output changed"))
        self._connect_progress(player)
        return player

    def read_messages(self) -> None:
        """Runs on its own thread, and ends the process when stdin is closed."""
        for line in sys.stdin:
            self.received.emit(json.loads(line))
        os._exit(0)

    def _connect_progress(self, output: Player | Synthesizer) -> None:
        output.started.connect(lambda duration_s: write_report("started", max_duration_s=duration_s))
        output.finished.connect(lambda: write_report("finished"))

    def _handle_message(self, message: dict[str, Any]) -> None:
        if message["type"] == "configure":
            if choices := self._synthesizer.configure_voice(message["language"], message["name"], message["rate"]):
                write_report("voices", choices=choices)
            else:
                write_report("warning", error=errors.NO_ENGINE)  # sounds can still be played
            write_report("finished")
        elif message["type"] == "interrupt":
            self._active_output.interrupt_output()
        else:
            self._text, self._volume = message["text"].strip(), message["volume"]
            if message["sound"]:
                self._active_output = self._player
                self._player.play_sound(base64.b64decode(message["sound"]), self._volume)
            elif self._text:
                self._speak_text()
            else:
                write_report("finished")

    def _speak_text(self) -> None:
        self._active_output = self._synthesizer
        self._synthesizer.speak_text(self._text, self._volume)

    def _handle_sound_failure(self, error: str) -> None:
        write_report("warning" if self._text else "failed", error=error)
        if self._text:
            self._speak_text()


def main() -> int:
    # macOS's voices report back through a CFRunLoop, which Qt runs without a GUI only when asked.
    os.environ["QT_EVENT_DISPATCHER_CORE_FOUNDATION"] = "1"
    application = QCoreApplication([])
    handler = RequestHandler()
    threading.Thread(target=handler.read_messages, daemon=True).start()
    return application.exec()


if __name__ == "__main__":
    sys.exit(main())
