import pytest

from lipcore import Profile
from lipcore.formats import shipped
from lipcore.formats.wordings import convert_to_visemes, load_command_wordings, suggest_commands, suggest_letters
from lipcore.profile.actions import COMMANDS
from lipspike.conversation.wording import parse_digit


def test_shipped_lists_flag_the_same_entries_in_every_language():
    expected = ["I am in pain", "help me", "hard to breathe", "suction please", "check the tube", "pain in my chest"]
    flags = [word.text in expected for word in shipped.load_shipped_list("en", "care")]
    assert sum(flags) == len(expected)
    for language in shipped.list_languages():
        assert [word.urgent for word in shipped.load_shipped_list(language, "care")] == flags
        assert [word.urgent for word in shipped.load_shipped_list(language, "starter")] == flags[:8]


@pytest.mark.parametrize("language", ["en", "fr", "es", "de", "it", "nl", "pt"])
def test_shipped_lists_are_complete_and_distinct(language):
    digits, starter, care = (shipped.load_shipped_list(language, name) for name in ("digits", "starter", "care"))
    assert language in shipped.list_languages()
    assert [parse_digit(word.text) for word in digits] == list("0123456789")
    assert len(starter) == 8 and set(starter) < set(care) and all(word.output[-1] in ".?" for word in care)
    assert len({convert_to_visemes(word.text) for word in care}) == len(care) >= 30
    wordings = load_command_wordings(language)
    assert tuple(wordings) == COMMANDS and all(len(alternatives) in (3, 4) for alternatives in wordings.values())
    words = [*digits, *care]
    words += suggest_commands(language, words)
    words += suggest_letters(language, words)
    assert len(Profile().with_words(words).words) == len(words) > 65


@pytest.mark.parametrize("language", shipped.list_languages())
def test_no_shipped_pattern_could_negate_a_shipped_urgent_word(language):
    words = [*shipped.load_shipped_list(language, "care"), *shipped.load_shipped_list(language, "starter")]
    profile = Profile().with_words(words).with_patterns(shipped.load_care_patterns(language))
    assert not {arc.word for arc in profile.wording_graph.arcs} & {word.text for word in words if word.urgent}
