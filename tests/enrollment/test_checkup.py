from dataclasses import replace

import pytest

from lipcore import Profile, SyntheticSpeaker, enroll, read_words, train, with_patterns
from lipcore.enrollment.checkup import (
    ADD_TAKE,
    CHECK_AGAIN,
    MOVE_MORE,
    RETAKE,
    REWORD,
    build_recommendations,
    run_checkup,
)
from lipcore.enrollment.extraction import extract_enrollment_takes
from lipcore.evaluation import trials
from lipcore.evaluation.corpus import Corpus
from lipcore.formats.manifest import read_manifest
from lipcore.formats.shipped import load_care_patterns
from lipcore.profile.checkups import Attempt, Checkup
from lipcore.profile.model import CALIBRATION, Take
from lipcore.profile.sentences import list_enrollment_prompts
from lipcore.recognition.recognizer import StreamingRecognizer
from support.fake_video import WORDS


def test_a_wrong_word_is_counted_and_its_take_is_not_kept(profile):
    reference = [*WORDS[:3], WORDS[0]]
    clips = [take.clip for take, _ in extract_enrollment_takes(SyntheticSpeaker(reference, seed=5), reference)]
    report = run_checkup(train(profile), list(zip(WORDS, clips, strict=True)))
    assert report.checkup.count_outcomes() == {"said": 3, "wrong": 1} and report.checkup.count_outcomes(1.0) == {
        "unsure": 4
    }
    assert [(recommendation.attempt[:2], recommendation.kind) for recommendation in report.recommendations] == [
        (("phone", "water"), ADD_TAKE)
    ]
    after = report.apply_to_profile(profile)
    assert [take.word for take in after.takes if take.kind == CALIBRATION] == WORDS[:3]
    assert after.checkups == (report.checkup,)


@pytest.mark.parametrize(
    ("nearest_today", "past_hypotheses", "kind"),
    [("yes", [], CHECK_AGAIN), (None, [], MOVE_MORE), ("phone", ["phone"], REWORD), ("yes", ["yes", None], RETAKE)],
)
def test_the_recommendation_follows_from_earlier_check_ups(profile, nearest_today, past_hypotheses, kind):
    def build_checkup(nearest):
        return Checkup(0, 0.8, (Attempt("yes", nearest, 0.3), *(Attempt(word, word, 0.9) for word in WORDS[:2])))

    (recommendation,) = build_recommendations(
        replace(profile, checkups=tuple(map(build_checkup, past_hypotheses))), build_checkup(nearest_today), {"yes"}
    )
    assert recommendation.kind == kind


def test_a_check_up_predicts_live_recognition(corpora_directory):
    rows = [
        row
        for row in read_manifest(corpora_directory / "names/manifest.csv")
        if row.file in ("B11.mp4", "B12.mp4", "B13.mp4")
    ]
    corpus = Corpus(rows, keep_frames=True)
    first, *others = corpus.files
    engine = train(Profile().with_takes([Take(utterance.word, utterance.clip) for utterance in corpus.files[first]]))
    live = [
        trials.run_live_trials(StreamingRecognizer(engine), corpus.get_observations(path), corpus.files[path]).trials
        for path in others
    ]
    reference = sum(trial.hypothesis == trial.reference for run in live for trial in run if trial.reference)
    checked = [
        run_checkup(
            engine, [(utterance.word, utterance.clip) for utterance in corpus.files[path]]
        ).checkup.count_outcomes()
        for path in others
    ]
    assert reference > 20 and abs(sum(counts["said"] for counts in checked) - reference) <= 5


def test_sentences_that_were_not_the_ones_prompted_are_not_stored_and_other_talk_says_nothing():
    patterns = with_patterns(Profile(), load_care_patterns("en"))
    engine = train(
        enroll(patterns, SyntheticSpeaker(list_enrollment_prompts(patterns)), list_enrollment_prompts(patterns))
    )
    reference = ["open the door", "no", *["I feel cold", "my back hurts", "I want water"] * 2]
    clips = [take.clip for take, _ in extract_enrollment_takes(SyntheticSpeaker(reference, seed=5), reference)]
    report = run_checkup(
        engine, list(zip(["my head itches", "I need my medicine now", *reference[2:]], clips, strict=True))
    )
    assert [take.word for take in report.takes] == " ".join(reference[2:]).split()
    assert (
        report.checkup.attempts[0].get_outcome(0.8) == "wrong"
        and report.checkup.attempts[1].get_outcome(0.8) == "unsure"
    )
    talk = SyntheticSpeaker(["I feel no better", "close my eyes", "I need a blanket"], seed=2)
    assert not [result.word for result in read_words(talk, engine) if result.word and not result.words]
