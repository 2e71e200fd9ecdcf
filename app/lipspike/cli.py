"""Command and option definitions. Implementations are imported on dispatch, so that `--help` starts quickly."""

import math
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from lipcore import __version__
from lipcore.common.defaults import DEFAULT_ENGINE, DEFAULT_THRESHOLD, ENGINE_NAMES
from lipcore.common.limits import RATE_RANGE_HZ


class _FiniteFloatRange(click.FloatRange):
    """A bounded float that also rejects NaN, which passes the range check."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number", param, ctx) if math.isnan(number) else number


_PATH_TYPE = click.Path(path_type=Path)
_PROTOCOL_NAMES = (
    "one-pass",
    "cross-session",
    "speaker-independent",
    "live",
    "rejection",
    "learning",
    "two-tries",
    "use",
    "spelling",
    "sentences",
)
_profile_argument = click.argument("profile")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
_manifest_option = click.option("--manifest", type=_PATH_TYPE, metavar="CSV", help="A table of files, words and times.")
_words_option = click.option("--words", metavar='"a,b,c"', help="The words in the video, in the order spoken.")
_force_option = click.option("--force", is_flag=True, help="Store takes that look like another word or person, too.")
_learn_option = click.option("--learn", is_flag=True, help="Keep words that were read surely as takes in the profile.")
_engine_option = click.option("--engine", type=click.Choice(ENGINE_NAMES, False), help="Default: the profile's engine.")
_threshold_option = click.option(
    "--threshold",
    type=_FiniteFloatRange(0, 1),
    help=f"The least confidence at which a word is answered. Default: the profile's, at first {DEFAULT_THRESHOLD}.",
)
_rate_option = click.option(
    "--rate", "rate_hz", type=_FiniteFloatRange(*RATE_RANGE_HZ), metavar="HZ", help="Of a folder of numbered pictures."
)
_fields_option = click.option(
    "--fields",
    type=click.Choice(("auto", "off", "top", "bottom"), False),
    default="auto",
    help="De-interlacing: automatic, off, top field first or bottom field first.",
)


def _add_playback_options(command: Callable[..., None]) -> Callable[..., None]:
    return _fields_option(_rate_option(command))


def _dispatch_command(module_name: str, function_name: str, options: dict[str, Any]) -> None:
    """Call a function in `lipspike.commands`, with `fields` and `rate_hz` combined into a `playback` argument."""
    if "fields" in options:
        playback_class = import_module("lipcore.media.container").PlaybackOptions
        options["playback"] = playback_class(options.pop("fields"), options.pop("rate_hz"))
    getattr(import_module(f"lipspike.commands.{module_name}"), function_name)(**options)


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--source", metavar="CAMERA|URL|FILE|demo", help="Default: the camera used last.")
@click.option("--profile", metavar="PROFILE", help="A name or a file path. Default: the profile used last.")
@click.option("--talk", is_flag=True, help="Open in the Talk view. Default: the view used last.")
@_add_playback_options
@click.version_option(__version__)
@click.pass_context
def cli(context: click.Context, **options: Any) -> None:
    """Read lips from a webcam. Without a command, open the window."""
    if context.invoked_subcommand is None:
        context.exit(import_module("lipspike.gui.launch").run_application(**options))
    if options != {"source": None, "profile": None, "talk": False, "fields": "auto", "rate_hz": None}:
        raise click.UsageError("options before a command are for the window; put them after the command")


@cli.command()
@_profile_argument
@click.argument("video", type=_PATH_TYPE, required=False)
@_words_option
@_manifest_option
@click.option("--engine", type=click.Choice(ENGINE_NAMES, False), help="The engine this profile uses from now on.")
@_force_option
@_add_playback_options
def enroll(**options: Any) -> None:
    """Add takes to a profile, creating it if need be."""
    _dispatch_command("enroll", "run_enroll", options)


@cli.command()
@_profile_argument
@click.argument("video", type=_PATH_TYPE, required=False)
@_words_option
@_manifest_option
@_force_option
@_add_playback_options
def calibrate(**options: Any) -> None:
    """Adapt a profile to a new session."""
    _dispatch_command("enroll", "run_calibrate", options)


@cli.command()
@_profile_argument
def undo(**options: Any) -> None:
    """Take back the last change to a profile."""
    _dispatch_command("enroll", "run_undo", options)


@cli.command()
@_profile_argument
def forget(**options: Any) -> None:
    """Remove the takes that a profile learned from use."""
    _dispatch_command("enroll", "run_forget", options)


@cli.command()
@_profile_argument
@click.argument("word_list", metavar="[LIST]", type=_PATH_TYPE, required=False)
def words(**options: Any) -> None:
    """Print the vocabulary as a word list, or apply a list's outputs and actions."""
    _dispatch_command("words", "run_words", options)


@cli.command()
@_profile_argument
@click.argument("file", type=_PATH_TYPE, required=False)
def sentences(**options: Any) -> None:
    """Print the sentence patterns, or set them from a text file."""
    _dispatch_command("sentences", "run_sentences", options)


@cli.command()
@click.argument("out")
@click.argument("profiles", nargs=-1, required=True)
def pool(**options: Any) -> None:
    """Merge several people's profiles into a new one, for a guest."""
    _dispatch_command("enroll", "run_pool", options)


@cli.command()
@_profile_argument
@click.argument("videos", metavar="[VIDEO]...", type=_PATH_TYPE, nargs=-1)
@_manifest_option
@_engine_option
@_threshold_option
@_learn_option
@_json_option
@click.option("--srt", type=_PATH_TYPE, metavar="FILE", help="Also write subtitles, for one video.")
@_add_playback_options
def recognize(**options: Any) -> None:
    """Read the words in recorded video."""
    _dispatch_command("recognize", "run_recognize", options)


@cli.command()
@_profile_argument
@click.option("--source", metavar="CAMERA|URL|FILE|demo", help="Default: the first camera.")
@_engine_option
@_threshold_option
@_learn_option
@_json_option
@_add_playback_options
def listen(**options: Any) -> None:
    """Print words as they are spoken, with no window."""
    _dispatch_command("recognize", "run_listen", options)


@cli.command()
@_profile_argument
@click.argument("video", type=_PATH_TYPE)
@_threshold_option
@_json_option
@_add_playback_options
def converse(**options: Any) -> None:
    """Run the conversation over a recording, and print what is said aloud."""
    _dispatch_command("converse", "run_converse", options)


@cli.command()
@click.argument("video", type=_PATH_TYPE)
@_json_option
@_add_playback_options
def inspect(**options: Any) -> None:
    """Say how well the mouth can be tracked in a video."""
    _dispatch_command("recognize", "run_inspect", options)


@cli.command()
@click.argument("video", type=_PATH_TYPE)
@click.argument("out", metavar="OUT.npz", type=_PATH_TYPE)
@click.option("--profile", metavar="PROFILE", help="Also write the spikes and states that it gives.")
@_add_playback_options
def export(**options: Any) -> None:
    """Write a video's mouth crops, landmarks and features as NumPy arrays."""
    _dispatch_command("recognize", "run_export", options)


@cli.command()
@click.argument("manifest", type=_PATH_TYPE)
@click.option("--protocol", type=click.Choice(_PROTOCOL_NAMES, False), required=True)
@click.option(
    "--engine", default=DEFAULT_ENGINE, show_default=True, help=f"{', '.join(ENGINE_NAMES)}, or FILE.py:CLASS."
)
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A setting of the engine. May be repeated."
)
@click.option("--takes", type=click.IntRange(1), default=1, show_default=True, help="Takes enrolled for each word.")
@click.option("--live", is_flag=True, help="Play whole files, with no word times given.")
@click.option("--words", type=click.IntRange(1), metavar="N", help="Enrol only so many words, and test them all.")
@click.option(
    "--others",
    type=_PATH_TYPE,
    multiple=True,
    metavar="VIDEO_OR_FOLDER",
    help="Videos in which no enrolled word is said. May be repeated.",
)
@click.option("--tested", type=_PATH_TYPE, metavar="CSV", help="For sentences: a manifest of the files to test.")
@click.option("--test-rate", type=_FiniteFloatRange(1, 240), metavar="HZ", help="Drop or repeat the tests' frames.")
@click.option("--test-brightness", type=_FiniteFloatRange(0.01, 10), default=1.0, help="Scale the tests' brightness.")
@click.option(
    "--test-noise", type=_FiniteFloatRange(0, 255), default=0.0, metavar="SD", help="Add noise, in levels of 255."
)
@click.option("--refilm-enrolment", is_flag=True, help="Change the enrolled takes as the tests are changed.")
@click.option(
    "--threshold", type=_FiniteFloatRange(0, 1), default=DEFAULT_THRESHOLD, show_default=True, help="For answering."
)
@_json_option
@_rate_option
@click.option("--trials", type=_PATH_TYPE, metavar="FILE.csv", help="Write a row for each trial.")
@click.option("--report", type=_PATH_TYPE, metavar="FILE.html", help="Write a report, with the papers' experiments.")
def evaluate(**options: Any) -> None:
    """Measure accuracy on labelled recordings."""
    _dispatch_command("evaluate", "run_evaluate", options)
