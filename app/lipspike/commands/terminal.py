"""Terminal output: progress bars, JSON lines and results."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.result import Result


@contextmanager
def show_progress(label: str) -> Iterator[ProgressCallback]:
    """Yield a callback that draws a progress bar on stderr. If stderr is not a terminal, it does nothing."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    import rich.console
    import rich.markup
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(rich.markup.escape(label), total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def print_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value), sys.stdout)


def print_document(text: str) -> None:
    """Print `text` verbatim. Redirected non-ASCII text on Windows gets a byte order mark, which Excel needs."""
    needs_bom = sys.platform == "win32" and not sys.stdout.isatty() and not text.isascii()
    click.echo("\ufeff" * needs_bom + text, sys.stdout, nl=False)


def print_result(file: str, result: Result, as_json: bool) -> None:
    if as_json:
        print_json({"file": file, **result.to_json()})
        return
    placeholder = f"(unsure: {result.candidates[0].word}?)" if result.candidates else "(no mouth)"
    text = f"{result.start:7.2f} {result.end:7.2f}  {result.confidence:4.0%}  {result.word or placeholder}"
    click.echo(f"{file} {text}", sys.stdout)
