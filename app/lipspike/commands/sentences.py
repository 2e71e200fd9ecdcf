"""The `sentences` command: prints a profile's sentence patterns, or replaces them from a file."""

from pathlib import Path

import click

from lipcore.common.defaults import DEFAULT_ENGINE
from lipcore.formats.pattern_files import read_patterns
from lipcore.grammar.grammar import Grammar
from lipcore.profile import store
from lipcore.profile.sentences import with_patterns
from lipspike.commands.terminal import print_document

_MAX_LISTED_WORDS = 60


def run_sentences(profile: str, file: Path | None) -> None:
    if file is None:
        print_document("".join(f"{pattern}\n" for pattern in store.load_profile(profile).patterns))
        return
    path, patterns = store.resolve_profile_path(profile), read_patterns(file)
    saved_profile = store.update_profile(path, lambda stored_profile: with_patterns(stored_profile, patterns))
    click.echo(f"{path} has {len(patterns)} pattern{'s' * (len(patterns) != 1)}.")
    if missing_words := Grammar(saved_profile).missing_words:
        word_list = ", ".join(missing_words[:_MAX_LISTED_WORDS])
        if len(missing_words) > _MAX_LISTED_WORDS:
            word_list += f" and {len(missing_words) - _MAX_LISTED_WORDS} more"
        click.echo(f"Left out until they are enrolled: {word_list}.")
    if patterns and saved_profile.engine != DEFAULT_ENGINE:
        click.echo(f"This profile's engine is {saved_profile.engine}; only {DEFAULT_ENGINE} reads sentences.")
