import pytest

from lipcore import Profile
from lipcore.profile.changes import describe_change, describe_evicted_takes
from lipcore.profile.checkups import Checkup
from lipcore.profile.model import CALIBRATION, CORRECTION, MAX_TAKES_BY_KIND, SAMPLE, Take, Word
from lipcore.profile.preferences import Voice
from lipspike.conversation.corrections import Correction
from support.profile_helpers import add_take


def test_changes_are_described(profile):
    calibrated = profile.with_takes([Take(take.word, take.clip, CALIBRATION) for take in profile.takes])
    for after, expected in (
        (profile, "changed nothing"),
        (calibrated, 'added 4 calibration takes ("water", "bathroom", "yes" and 1 more)'),
        (profile.without_word("yes"), 'removed the word "yes"; removed 1 enrolment take ("yes")'),
        (profile.with_word_changed("yes", Word("oui")), 'renamed "yes" to "oui"'),
        (profile.with_words([Word("no"), Word("yes", "Yes!")]), 'added the word "no"; changed the output of "yes"'),
        (profile.with_wake_word("yes").with_engine("hmm"), 'set the wake word to "yes"; switched to the hmm engine'),
    ):
        assert describe_change(profile, after) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"words": (Word("a", action="say", sound=b"x"),)}, 'changed the action of "a"; changed the sound of "a"'),
        ({"voice": Voice("fr_FR"), "gathers": True}, "changed the voice; began gathering words into a message"),
        ({"threshold": 0.85, "patterns": ("a",)}, "set the threshold to 85%; changed the sentence patterns"),
        ({"checkups": (Checkup(1, 0.5, ()),)}, "added 1 check-up"),
    ],
)
def test_field_changes_are_described(change, expected):
    assert describe_change(Profile((Word("a"),)), Profile(**{"words": (Word("a"),)} | change)) == expected


def test_only_evicted_takes_count_as_dropped(profile):
    clip = profile.takes[0].clip
    takes = [Take("yes", clip, CORRECTION, created) for created in range(MAX_TAKES_BY_KIND[CORRECTION])]
    full, correction = profile.with_takes([*takes, Take(None, clip, SAMPLE)]), Correction(clip, "yes")
    corrected = correction.apply_to_profile(full)
    assert (
        describe_evicted_takes(full, corrected) == 'To make room for newer ones, dropped 1 old correction take ("yes").'
    )
    assert "1 old sample take." in describe_evicted_takes(full, full.with_takes([Take("yes", clip, CALIBRATION)]))
    for after in (correction.revert_in_profile(corrected), corrected.without_word("yes"), add_take(corrected)):
        assert describe_evicted_takes(corrected, after) is None
