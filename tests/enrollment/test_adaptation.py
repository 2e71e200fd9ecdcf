import pytest

import lipcore
from lipcore import LipSpikeError, Profile, SyntheticSpeaker, load_profile, read_words, train, update_profile
from lipcore.data.result import Result
from lipcore.enrollment.adaptation import is_same_except_adaptation, store_adaptation_takes
from lipcore.profile import store
from lipcore.profile.changes import describe_evicted_takes
from lipcore.profile.model import LEARNED, MAX_TAKES_BY_KIND, Take, pool_profiles
from lipcore.recognition.adaptation import add_adaptation_takes, select_adaptation_words
from lipcore.recognition.crop_buffer import CropBuffer
from lipcore.recognition.recordings import track_source
from lipcore.recognition.results import FinalResult


def _create_takes(profile, *words):
    return [Take(word, profile.takes[0].clip, LEARNED) for word in words]


def _list_learned_words(profile):
    return [take.word for take in profile.takes if take.kind == LEARNED]


def test_the_library_learns_and_forgets(profile_path, profile):
    def on_learn(edit):
        update_profile("test", edit, undoable=False)

    script = ["bathroom", "water"]
    results = read_words(SyntheticSpeaker(script, seed=3), train(profile), learn=on_learn)
    assert [result.word for result in results] == script == _list_learned_words(load_profile("test"))
    assert [take.id for take in update_profile("test", lipcore.forget).takes] == [take.id for take in profile.takes]


def test_what_cannot_learn_is_refused_at_once(profile):
    pooled = train(profile)
    pooled.speaker_verifier.is_multi_speaker = True
    for engine, on_learn, message in (
        (train(profile, "stan"), print, "only fusion"),
        (pooled, print, "pool"),
        (train(profile), True, "function"),
    ):
        with pytest.raises(LipSpikeError, match=message):
            read_words(SyntheticSpeaker([]), engine, learn=on_learn)


def test_only_the_enrolled_speakers_accepted_words_are_learned(profile):
    crops, engine = CropBuffer(), train(profile)
    for _, mouth in track_source(SyntheticSpeaker(["yes"])):
        if mouth:
            crops.add_frame(mouth)

    def count_takes(word="yes", confidence=0.99, similarity=0.97, first_try=None, suppressed=False):
        result = Result(1.3, 1.9, word, confidence, suppressed=suppressed)
        words = select_adaptation_words(result, similarity, first_try, engine)
        return len(FinalResult(result, None, crops, words).extract_adaptation_takes())

    assert (count_takes(), count_takes(first_try=(0.5, 0.9))) == (1, 2)
    assert [count_takes(word=None), count_takes(confidence=0.6), count_takes(similarity=0.6)] == [0, 0, 0]
    assert count_takes(suppressed=True) == 0


def test_adaptation_takes_are_bounded_and_push_out_only_each_other(profile):
    full = add_adaptation_takes(profile, _create_takes(profile, *["yes"] * MAX_TAKES_BY_KIND[LEARNED]))
    after = add_adaptation_takes(full, newer := _create_takes(profile, "yes", "gone"))
    assert after.takes == (*profile.takes, *full.takes[5:], newer[0])
    assert describe_evicted_takes(full, after) is None
    assert is_same_except_adaptation(profile, after) and not is_same_except_adaptation(
        profile, after.with_wake_word("yes")
    )


def test_no_word_has_only_adaptation_takes(profile):
    learned = add_adaptation_takes(profile, _create_takes(profile, "water", "yes"))
    deleted = learned.without_takes([profile.takes[0].id])
    assert "water" not in deleted.enrolled and _list_learned_words(deleted) == ["yes"]
    assert add_adaptation_takes(deleted, _create_takes(profile, "water")) == deleted
    assert pool_profiles([learned]).takes == profile.takes


def test_storing_keeps_another_writers_takes_and_spares_another_profile(profile_path, profile):
    update_profile(profile_path, lambda old: old.with_takes([Take("new", profile.takes[0].clip)]))
    saved = store_adaptation_takes(profile_path, _create_takes(profile, "yes"), profile)
    assert [take.word for take in saved.takes[4:]] == ["new", "yes"]
    assert len(store.read_last_change(profile_path).before.takes) == 4
    update_profile(profile_path, lambda _: Profile().with_takes([Take("yes", profile.takes[0].clip)]))
    with pytest.raises(LipSpikeError, match="replaced"):
        store_adaptation_takes(profile_path, _create_takes(profile, "yes"), profile)
