"""The entry points of the `lipspike` program."""

import io
import logging
import os
import sys
from collections.abc import Sequence

import click

from lipcore.common.errors import LipSpikeError
from lipspike import log


def main(arguments: Sequence[str] | None = None) -> int:
    # The libraries read these on import. The matrices are small, so extra threads would only busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives files and pipes a legacy code page. An unencodable character must not raise.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    with log.capture_errors():
        return _run_cli(arguments)


def talk() -> int:
    """The entry point of `lipspike-talk`."""
    return main(["--talk"])


def _run_cli(arguments: Sequence[str] | None) -> int:
    """Run the command line, and return the exit status."""
    from lipspike.cli import cli

    try:
        return int(cli.main(arguments, "lipspike", standalone_mode=False) or 0)
    except click.Abort:
        return 130
    except click.ClickException as error:
        return _report_error(error.format_message(), error.exit_code)
    except (LipSpikeError, OSError) as error:
        return _report_error(str(error))
    except Exception as error:
        logging.getLogger("lipspike").exception("the command failed")
        if log.is_debug_enabled():
            raise
        # A third-party exception's message may quote a stream's password.
        return _report_error(
            f"unexpected {type(error).__name__}; see {log.LOG_FILE_NAME} in the data folder, or set LIPSPIKE_DEBUG=1"
        )


def _report_error(message: str, exit_status: int = 1) -> int:
    """Print `message` to stderr as one line, and return `exit_status`."""
    printable = "".join(character if character.isprintable() else " " for character in message)
    click.echo(f"lipspike: {' '.join(printable.split())}", err=True)
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
