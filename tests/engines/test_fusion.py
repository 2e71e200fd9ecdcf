import gc
import json
import weakref
from dataclasses import replace

import numpy as np
import pytest

from lipcore import LipSpikeError, Profile, SyntheticSpeaker, enroll, read_words, train
from lipcore.decoding.config import EndpointConfig
from lipcore.engines.confidence import CONFIDENCE_MODEL_PATH, ConfidenceModel
from lipcore.engines.fusion.confidence_features import ConfidenceFeatures
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.models import load_shipped_models, read_fusion_models
from lipcore.enrollment.confusable_pairs import find_confusable_pairs
from lipcore.enrollment.extraction import extract_enrollment_takes
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.features.config import FrontEndConfig
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.profile.model import CORRECTION, NOT_A_WORD, Take
from lipcore.recognition.recordings import track_source
from lipcore.recognition.results import recognize_clip
from support.fake_video import WORDS


def write_edited_models(directory, edit_weights):
    """Copy the shipped file with `edit_weights` applied to the word model's weights, and return the copy's path."""
    entries = json.loads(CONFIDENCE_MODEL_PATH.read_text(encoding="utf-8"))
    entries["fusion"]["weights"] = edit_weights(entries["fusion"]["weights"])
    (path := directory / "confidence.json").write_text(json.dumps(entries), encoding="utf-8")
    return path


def record_two_clips(word):
    return [take.clip for take, _ in extract_enrollment_takes(SyntheticSpeaker([word] * 2, seed=3), [word] * 2)]


def test_weights_are_loaded_by_feature_name(tmp_path):
    path = write_edited_models(tmp_path, lambda weights: dict(reversed(weights.items())))
    weights = json.loads(path.read_text(encoding="utf-8"))["fusion"]["weights"]
    expected = [weights[name] for name in (*ConfidenceFeatures._fields, "intercept")]
    assert read_fusion_models(path).word.weights.tolist() == load_shipped_models().word.weights.tolist() == expected


@pytest.mark.parametrize(
    ("edit_weights", "message"),
    [
        (lambda weights: {name: row for name, row in weights.items() if name != "margin"}, 'missing feature "margin"'),
        (lambda weights: weights | {"pitch": weights["margin"]}, 'unknown feature "pitch"'),
    ],
)
def test_a_missing_or_unknown_feature_is_named(tmp_path, edit_weights, message):
    with pytest.raises(LipSpikeError, match=message):
        read_fusion_models(write_edited_models(tmp_path, edit_weights))


def test_a_confidence_model_matches_its_formula():
    model = ConfidenceModel(np.array([[2.0, 1.0], [-1.0, 0.0]]), np.array([3.0]))
    assert model.predict_probability([0.5]) == pytest.approx(1 / (1 + np.exp(-3 * np.tanh(0.5))))


def test_an_evaluation_passes_its_config_and_models_and_retraining_keeps_them(profile):
    neutral_model = ConfidenceModel(np.zeros((len(ConfidenceFeatures._fields) + 1, 1)), np.zeros(0))
    models, clip = replace(load_shipped_models(), word=neutral_model), profile.takes[0].clip
    config, default_engine = FusionConfig(front_end=FrontEndConfig(stan_time_constant_s=0)), train(profile)
    evaluation = EvaluationConfig("one-pass", engine_config=config, confidence_models=models)
    engine = evaluation.train_engine(profile, previous=default_engine)
    for nbest in (engine.rank(clip), train(profile, previous=engine).rank(clip)):
        assert nbest.confidence == 0.5 and not nbest.states.view(np.complex64).imag.any()
    assert default_engine.rank(clip).confidence > 0.8 and default_engine.rank(clip).states.view(np.complex64).imag.any()


def test_the_endpoint_wait_is_in_seconds(profile):
    observations, delays_s = list(track_source(SyntheticSpeaker(["water"], seed=3))), []
    for wait_s in (0.4, 0.6):
        config = FusionConfig(endpoint=EndpointConfig(min_wait_s=wait_s, short_wait_s=wait_s))
        decoder = train(profile, config=config).create_decoder()
        detections = [(time, decoder.accept_frame(mouth).detection) for time, mouth in observations if mouth]
        delays_s += [time - detection.end for time, detection in detections if detection]
    assert delays_s == pytest.approx([0.4, 0.6], abs=0.05)


def test_enrolling_the_same_takes_again_changes_nothing(profile):
    duplicated = profile.with_takes([Take(take.word, replace(take.clip)) for take in profile.takes[1:]])
    expected = list(read_words(SyntheticSpeaker(WORDS, seed=6), train(profile)))
    assert list(read_words(SyntheticSpeaker(WORDS, seed=6), train(duplicated))) == expected
    assert len(expected) == len(WORDS)


def test_reusing_the_previous_engine_does_not_change_results(profile):
    corrected, clip = profile.with_takes([Take("yes", profile.takes[0].clip, CORRECTION)]), profile.takes[1].clip
    assert recognize_clip(train(corrected, previous=train(profile)), clip) == recognize_clip(train(corrected), clip)


def test_clips_are_collected_with_their_engine_and_profile():
    profile = enroll(Profile(), SyntheticSpeaker(["yes"]), ["yes"])
    train(profile).rank(profile.takes[0].clip)
    clip_reference = weakref.ref(profile.takes[0].clip)
    del profile
    gc.collect()
    assert clip_reference() is None


def test_the_search_is_idle_while_the_lips_rest(profile):
    speaker, engine = SyntheticSpeaker(["water"], seed=3), train(profile)
    decoder, searched_times, detections = engine.create_decoder(), [], []
    for time, mouth in track_source(speaker):
        if mouth:
            detections += filter(None, [decoder.accept_frame(mouth).detection])
            searched_times += [time] * (decoder.searched_frame_count - len(searched_times))
    assert [engine.words[detection.nbest.distances.argmin()] for detection in detections] == ["water"]
    _, start, end = speaker.spoken[0]
    rest_count = sum(not start - 0.1 < time < end + 0.5 for time in searched_times)
    assert len(searched_times) - rest_count > 0.8 * (end - start) * FEATURE_RATE_HZ
    assert rest_count < 0.3 * 2 * FEATURE_RATE_HZ


def test_a_correction_changes_the_next_result(profile):
    first, second = record_two_clips("aqua")
    assert recognize_clip(train(profile), second).word is None
    corrected = profile.with_takes([Take("yes", first, CORRECTION)])
    assert recognize_clip(train(corrected), second).candidates[0].word == "yes"


def test_a_movement_like_a_negative_take_is_rejected(profile):
    first, second = record_two_clips("waters")
    assert recognize_clip(train(profile), second).word == "water"
    assert recognize_clip(train(profile.with_takes([Take(None, first, NOT_A_WORD)])), second).word is None


def test_confusable_words_are_reported(profile):
    pairs = find_confusable_pairs(enroll(profile, SyntheticSpeaker(["mathroom"], seed=2), ["mathroom"]))
    assert pairs[0][:2] == ("bathroom", "mathroom")
    assert not any({"yes", "bathroom"} == set(pair[:2]) for pair in pairs)
