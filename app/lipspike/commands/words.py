"""The `words` command: prints a profile's vocabulary, or edits it from a word list."""

from functools import partial
from pathlib import Path

import click

from lipcore.formats.shipped import suggest_urgent_words
from lipcore.formats.word_lists import format_word_list, read_word_table
from lipcore.profile import store
from lipcore.profile.changes import describe_change
from lipcore.profile.model import Profile
from lipspike.commands.terminal import print_document


def run_words(profile: str, word_list: Path | None) -> None:
    path = store.resolve_profile_path(profile)
    previous_profile = store.load_profile(path)
    if word_list is None:
        print_document(format_word_list(previous_profile.words))
        _print_urgent_suggestion(previous_profile)
        return
    listed_words, columns = read_word_table(word_list, warn=partial(click.echo, err=True))

    def apply_word_list(stored_profile: Profile) -> Profile:
        nonlocal previous_profile
        previous_profile = stored_profile
        return stored_profile.with_fields(listed_words, columns)

    saved_profile = store.update_profile(path, apply_word_list, known=previous_profile, must_exist=True)
    click.echo(f"{path}: {describe_change(previous_profile, saved_profile)}.")
    for word in saved_profile.words[len(previous_profile.words) :]:
        click.echo(f'"{word.text}" is new, and needs enrolment before it can be recognised.', err=True)
    _print_urgent_suggestion(saved_profile)


def _print_urgent_suggestion(profile: Profile) -> None:
    if texts := suggest_urgent_words(profile):
        quoted_words = ", ".join(f'"{text}"' for text in texts)
        advice = 'To have a word spoken at once in every state, apply a list with "yes" in its "urgent" column.'
        click.echo(f"Suggested as urgent: {quoted_words}. {advice}", err=True)
