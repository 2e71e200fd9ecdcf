from dataclasses import replace

import pytest

from lipcore import Profile
from lipcore.formats.shipped import suggest_urgent_words
from lipcore.formats.word_lists import parse_word_lines
from lipcore.profile.changes import describe_change
from lipcore.profile.model import Word

HELP = Word("help me", urgent=True)


def test_every_copy_of_a_word_keeps_the_flag():
    profile = Profile().with_words([HELP])
    copies = [
        *profile.with_words([Word("Help me", "Help!")]).words,
        *profile.with_fields([Word("help me")], ["output", "action"]).words,
        *profile.with_word_changed("help me", HELP.with_wording("mayday")).words,
        *parse_word_lines("Help me!", [HELP]),
    ]
    assert [word.urgent for word in copies] == [True] * 4


def test_suggestions_match_by_wording_or_output_in_any_language():
    matching = [Word("J’étouffe !"), Word("banana", "It is hard to breathe."), Word("mayday", "hilf mir")]
    others = [Word("water"), Word("…"), HELP, Word("suction please", action="call")]
    assert suggest_urgent_words(Profile((*matching, *others))) == [word.text for word in matching]


@pytest.mark.parametrize(
    ("decide", "description"),
    [
        (lambda profile: profile.with_urgent_words([]), "declined the suggested urgent words"),
        (lambda profile: profile.with_urgent_words(["ABSAUGEN"]), 'marked "absaugen" as urgent'),
        (lambda profile: profile.with_fields([Word("help me")], ["urgent"]), 'removed the urgent mark from "help me"'),
        (
            lambda profile: profile.with_word_changed("help me", replace(HELP, urgent=False)),
            'removed the urgent mark from "help me"',
        ),
    ],
)
def test_a_decision_ends_the_suggestions(decide, description):
    profile = Profile((HELP, Word("absaugen"), Word("Atemnot")))
    assert suggest_urgent_words(profile.with_fields(profile.words, ["urgent"])) == ["absaugen", "Atemnot"]
    assert suggest_urgent_words(decide(profile)) == []
    assert describe_change(profile, decide(profile)) == description
