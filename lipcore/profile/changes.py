"""Translated descriptions of the difference between two versions of a profile."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from lipcore.common.i18n import N_, _, ngettext
from lipcore.profile.model import (
    CALIBRATION,
    CORRECTION,
    ENROLLMENT,
    LEARNED,
    MAX_TAKES_BY_KIND,
    NOT_A_WORD,
    SAMPLE,
    Profile,
    Take,
    Word,
)

KIND_NAMES = {
    ENROLLMENT: N_("enrolment"),
    CALIBRATION: N_("calibration"),
    CORRECTION: N_("correction"),
    LEARNED: N_("learned"),
    NOT_A_WORD: N_("not-a-word"),
    SAMPLE: N_("sample"),
}


def _has_new_output(old: Word, new: Word) -> bool:
    """Whether the output changed, other than by a rewording that moved the old text into it."""
    return old.output != new.output and (old.text == new.text or old.spoken_text != new.spoken_text)


_FIELD_CHANGES: tuple[tuple[str, Callable[[Word, Word], bool]], ...] = (
    (N_("changed the output of {words}"), _has_new_output),
    (N_("changed the keys of {words}"), lambda old, new: old.keys != new.keys),
    (N_("changed the action of {words}"), lambda old, new: old.action != new.action),
    (N_("changed the sound of {words}"), lambda old, new: old.sound != new.sound),
    (N_("marked {words} as urgent"), lambda old, new: new.urgent and not old.urgent),
    (N_("removed the urgent mark from {words}"), lambda old, new: old.urgent and not new.urgent),
)
_MAX_LISTED_WORDS = 3


def describe_change(before: Profile, after: Profile) -> str:
    """Return a one-line, lower-case summary, such as `added 2 calibration takes ("yes", "no")`."""
    return "; ".join([*_describe_word_changes(before, after), *_describe_other_changes(before, after)]) or _(
        "changed nothing"
    )


def describe_evicted_takes(before: Profile, after: Profile) -> str | None:
    """Describe the takes that newer ones evicted, or return None. Learned and deleted takes are not counted."""
    added_takes, take_counts = _subtract_takes(after, before), Counter((take.kind, take.word) for take in after.takes)
    newest_times = {(take.kind, take.word): take.created for take in added_takes}
    is_recalibrated = any(take.kind in (SAMPLE, CALIBRATION) for take in added_takes)

    def is_evicted(take: Take) -> bool:
        if take.kind == LEARNED:
            return False
        if take.kind == SAMPLE:
            return is_recalibrated
        group = take.kind, take.word
        return (
            take.kind in MAX_TAKES_BY_KIND
            and take_counts[group] >= MAX_TAKES_BY_KIND[take.kind]
            and newest_times.get(group, -1) >= take.created
        )

    evicted_takes = list(filter(is_evicted, _subtract_takes(before, after)))
    if not evicted_takes:
        return None
    return _("To make room for newer ones, dropped {takes}.").format(
        takes=_format_takes(evicted_takes, _("{count} old {kind}"))
    )


def _subtract_takes(profile: Profile, baseline: Profile) -> list[Take]:
    """Return the takes of `profile` whose id is not in `baseline`."""
    baseline_ids = {take.id for take in baseline.takes}
    return [take for take in profile.takes if take.id not in baseline_ids]


def _describe_word_changes(before: Profile, after: Profile) -> Iterator[str]:
    old_words, new_words = ({word.text: word for word in profile.words} for profile in (before, after))
    labels = {take.id: take.word for take in after.takes}
    # A rename is detected by take ids whose label changed.
    new_texts = {take.word: labels[take.id] for take in before.takes if labels.get(take.id, take.word) != take.word}
    for text, new_text in new_texts.items():
        yield _('renamed "{old:.30}" to "{new:.30}"').format(old=text, new=new_text)
    if added := [text for text in new_words if text not in old_words and text not in new_texts.values()]:
        message = ngettext("added the word {words}", "added the words {words}", len(added))
        yield message.format(words=_format_words(added))
    if removed := [text for text in old_words if text not in new_words and text not in new_texts]:
        message = ngettext("removed the word {words}", "removed the words {words}", len(removed))
        yield message.format(words=_format_words(removed))
    word_pairs = [
        (word, new_words[new_text])
        for text, word in old_words.items()
        if (new_text := new_texts.get(text, text)) in new_words
    ]
    for message, has_changed in _FIELD_CHANGES:
        if texts := [word.text for old_word, word in word_pairs if has_changed(old_word, word)]:
            yield _(message).format(words=_format_words(texts))
    has_new_flags = any(old_word.urgent != word.urgent for old_word, word in word_pairs)
    if after.urgent_words_decided and not (before.urgent_words_decided or has_new_flags):
        yield _("declined the suggested urgent words")
    if after.wake_word != (new_texts.get(before.wake_word) or before.wake_word):
        message = _('set the wake word to "{word:.30}"') if after.wake_word else _("removed the wake word")
        yield message.format(word=after.wake_word)


def _describe_other_changes(before: Profile, after: Profile) -> Iterator[str]:
    for message, takes in (
        (_("added {takes}"), _subtract_takes(after, before)),
        (_("removed {takes}"), _subtract_takes(before, after)),
    ):
        if takes:
            yield message.format(takes=_format_takes(takes, _("{count} {kind}")))
    if after.engine != before.engine:
        yield _("switched to the {engine} engine").format(engine=after.engine)
    if after.voice != before.voice:
        yield _("changed the voice")
    if after.gathers != before.gathers:
        yield _("began gathering words into a message") if after.gathers else _("stopped gathering words")
    if after.threshold != before.threshold:
        yield _("set the threshold to {threshold:.0%}").format(threshold=after.threshold)
    if after.patterns != before.patterns:
        yield _("changed the sentence patterns")
    # A check-up is identified by its time, since a rewording changes its texts.
    old_times, new_times = (Counter(checkup.at for checkup in profile.checkups) for profile in (before, after))
    if count := (new_times - old_times).total():
        yield ngettext("added {count} check-up", "added {count} check-ups", count).format(count=count)
    elif count := (old_times - new_times).total():
        yield ngettext("removed {count} check-up", "removed {count} check-ups", count).format(count=count)


def _format_takes(takes: Sequence[Take], count_template: str) -> str:
    """Summarize `takes` by kind and word. `count_template` has the fields {count} and {kind}."""
    counts = Counter(take.kind for take in takes)
    kinds = _(" and ").join(
        count_template.format(count=count, kind=_(KIND_NAMES[kind])) for kind, count in counts.items()
    )
    words = list(dict.fromkeys(take.word for take in takes if take.word))
    summary = ngettext("{kinds} take", "{kinds} takes", len(takes)).format(kinds=kinds)
    return summary + (f" ({_format_words(words)})" if words else "")


def _format_words(words: Sequence[str]) -> str:
    listed_words, omitted_count = (
        ", ".join(f'"{word:.30}"' for word in words[:_MAX_LISTED_WORDS]),
        len(words) - _MAX_LISTED_WORDS,
    )
    return (
        _("{words} and {count} more").format(words=listed_words, count=omitted_count)
        if omitted_count > 0
        else listed_words
    )
