"""In-process benchmarks of the library. Each yields rows of the speed table."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from lipcore.data.frame import Frame
from lipcore.decoding.dtw import Templates
from lipcore.engines.base import Engine
from lipcore.engines.hmm.model import train_bank
from lipcore.engines.registry import train
from lipcore.enrollment.checkup import run_checkup
from lipcore.formats.shipped import load_care_patterns
from lipcore.profile import store
from lipcore.profile.model import CALIBRATION, CORRECTION, LEARNED, Profile, Take
from lipcore.profile.sentences import list_enrollment_prompts, with_patterns
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.results import recognize_clip
from lipspike.conversation.effects import ConversationPort
from lipspike.conversation.events import ProfileUpdated, RecognitionEvent
from lipspike.conversation.machine import Conversation
from lipspike.conversation.view_state import build_view_state
from material import (
    FACE_VIDEO_GLOBS,
    build_grid_profile,
    build_profile,
    build_resting_frames,
    create_profile_file,
    load_face_frames,
    load_takes,
    measure_facemesh_time,
    run_peer_benchmark,
)
from timing import TableRow, least_cpu, wall

_PROFILE_SIZES = ((20, 1), (200, 5))  # (words, takes per word): the smallest, and near the limits


def _measure_frame_time(engine: Engine, frames: Sequence[Frame], warm_up_count: int = 0) -> float:
    """Return the CPU seconds per frame after the first `warm_up_count` frames, as the minimum of four runs."""
    recognizer, durations_s = StreamingRecognizer(engine), []
    for _ in range(4):
        recognizer.reset()
        for batch in (frames[:warm_up_count], frames[warm_up_count:]):
            start_time = time.process_time()
            for frame in batch:
                recognizer.accept_frame(frame)
        durations_s.append(time.process_time() - start_time)
    return min(durations_s) / (len(frames) - warm_up_count)


def _load_50_hz_frames() -> list[Frame]:
    return [frame._replace(time=frame.time / 2) for frame in load_face_frames("360x288")]


def benchmark_frame_time() -> Iterator[TableRow]:
    engine = train(build_profile(20, 1))
    for resolution in FACE_VIDEO_GLOBS:
        facemesh_s = measure_facemesh_time(resolution)
        for activity, frame_s, max_ratio in (
            ("speaking", _measure_frame_time(engine, load_face_frames(resolution)), 0.2),
            ("at rest", _measure_frame_time(engine, build_resting_frames(resolution), 450), 0.1),
        ):
            ratio, baseline = frame_s / facemesh_s, f"FaceMesh, {facemesh_s * 1e3:.2f} ms"
            measurement = f"{frame_s * 1e3:.2f} ms: {ratio:.2f} of it"
            yield f"A frame of {resolution}, {activity}", baseline, measurement, round(ratio, 2) <= max_ratio


def benchmark_hmm() -> Iterator[TableRow]:
    engine = train(build_profile(10, 1), "hmm")
    sequences = [engine.compute_stages(take.clip).composite.reshape(-1, 300) for take in load_takes()]
    resampled = [sequence[np.linspace(0, len(sequence) - 1, 18).astype(int)] for sequence in sequences]
    # (words, takes, frames, features)
    words = np.array(resampled, np.float32).reshape(10, 20, 18, 300).swapaxes(0, 1)[:10].copy()
    peer_durations_s, bank = run_peer_benchmark("hmm", words=words), train_bank(words, 3, 3)
    durations_s = {
        "train": least_cpu(lambda: train_bank(words, 3, 3)),
        "score": least_cpu(lambda: [bank.compute_log_likelihoods(word_takes[0]) for word_takes in words]),
    }
    for task, label in (("train", "training, 10 words x 10 takes"), ("score", "scoring, 10 takes x 10 models")):
        speedup, baseline = (
            peer_durations_s[task] / durations_s[task],
            f"hmmlearn, {peer_durations_s[task] * 1e3:.0f} ms",
        )
        yield f"HMM {label}", baseline, f"{speedup:.0f} times as fast", speedup >= 10


def benchmark_alignment() -> Iterator[TableRow]:
    rng = np.random.default_rng(0)
    for take_count in (20, 1000):
        queries, sequences = (rng.normal(0, 0.14, (count, 25, 48)).astype(np.float32) for count in (10, take_count))
        templates = Templates(list(sequences))
        peer_durations_s = run_peer_benchmark("align", queries=queries, templates=sequences)
        fastest_peer = min(peer_durations_s, key=peer_durations_s.get)
        duration_s = least_cpu(lambda: [templates.compute_similarities(query) for query in queries])  # noqa: B023
        speedup = peer_durations_s[fastest_peer] / duration_s
        baseline = f"{fastest_peer}, {peer_durations_s[fastest_peer] * 1e3:.1f} ms"
        yield f"Aligning 10 words with {take_count} takes", baseline, f"{speedup:.1f} times as fast", speedup >= 2


def benchmark_vocabulary_scaling() -> Iterator[TableRow]:
    frames = _load_50_hz_frames()
    small_s, large_s = (_measure_frame_time(train(build_profile(*size)), frames) for size in _PROFILE_SIZES)
    yield (
        "A frame at 50 Hz, 200 words x 5 takes",
        f"20 x 1, {small_s * 1e3:.2f} ms",
        f"{large_s * 1e3:.2f} ms: {large_s / small_s:.1f} times, for 50 times the takes",
        large_s < min(0.02, 50 * small_s),
    )


def benchmark_sentences() -> Iterator[TableRow]:
    frames = _load_50_hz_frames()
    for sentence_count in (100, 600):
        profile = build_grid_profile(sentence_count)
        start_time = time.perf_counter()
        engine = train(profile)
        training_s = time.perf_counter() - start_time
        facemesh_s, frame_s = measure_facemesh_time("360x288"), _measure_frame_time(engine, frames)
        workload, baseline = f"GRID's pattern from {sentence_count} sentences", f"FaceMesh, {facemesh_s * 1e3:.2f} ms"
        measurement = f"{frame_s * 1e3:.2f} ms: {frame_s / facemesh_s:.2f} of it"
        yield f"A frame at 50 Hz, {workload}", baseline, measurement, frame_s <= facemesh_s / 2
        yield f"Training, {workload}", "1.2 s", f"{training_s:.2f} s", training_s <= 1.2
        adaptation_takes = [
            Take(take.word, take.clip.extract_span(0.2, 0.5), LEARNED, fluent=True) for take in profile.takes[:6]
        ]
        adaptation_s = wall(partial(train, profile.with_takes(adaptation_takes), previous=engine))
        yield f"Learning one more, {workload}", "0.2 s", f"{adaptation_s:.2f} s", adaptation_s <= 0.2


def _dispatch_repeatedly(conversation: Conversation, event: RecognitionEvent, count: int) -> None:
    for _ in range(count):
        conversation.dispatch(event)
        build_view_state(conversation.state)


def benchmark_interactive_features() -> Iterator[TableRow]:
    """Latency of a check-up, of one conversation event, and of selecting enrollment prompts."""
    for word_count, take_count in _PROFILE_SIZES:
        profile, workload = build_profile(word_count, take_count), f"{word_count} words x {take_count}"
        engine, labeled_clips = train(profile), [(take.word, take.clip) for take in build_profile(word_count, 1).takes]
        checkup_s = wall(partial(run_checkup, engine, labeled_clips))
        yield f"Judging a check-up, {workload}", "50 ms a word", f"{checkup_s:.2f} s", checkup_s <= 0.05 * word_count
        conversation = Conversation(ConversationPort())
        conversation.dispatch(ProfileUpdated(profile))
        event = RecognitionEvent(recognize_clip(engine, labeled_clips[0][1], 0.0), 1.0)
        event_s = wall(partial(_dispatch_repeatedly, conversation, event, 500)) / 500
        yield f"A word through the conversation, {workload}", "5 ms", f"{event_s * 1e3:.1f} ms", event_s <= 0.005
    largest_grammar = [
        " ".join(f"({'|'.join(f'w{line}x{slot}y{choice}' for choice in range(5))})" for slot in range(2))
        for line in range(200)
    ]
    grammars = {"the care patterns": load_care_patterns("en"), "2,000 words of patterns": largest_grammar}
    for label, patterns in grammars.items():
        duration_s = wall(lambda: list_enrollment_prompts(with_patterns(Profile(), patterns)))  # noqa: B023
        yield f"Choosing the sentences to prompt, {label}", "1.2 s", f"{duration_s:.2f} s", duration_s <= 1.2


def benchmark_profile_updates() -> Iterator[TableRow]:
    for word_count, take_count in _PROFILE_SIZES:
        yield from _measure_profile_updates(word_count, take_count)


def _measure_profile_updates(word_count: int, take_count: int) -> Iterator[TableRow]:
    """Time each profile operation until a retrained decoder exists, including disk access."""
    path, profile, engine = create_profile_file(word_count, take_count), None, None
    train(build_profile(2, 1)).create_decoder()  # warms up the JIT

    def run_and_retrain(operation: Callable[[], Profile]) -> None:
        nonlocal profile, engine
        profile = operation()
        engine = train(profile, previous=engine)
        engine.create_decoder()

    def store_takes(takes: Sequence[Take]) -> Profile:
        return store.update_profile(path, lambda stored_profile: stored_profile.with_takes(takes), known=profile)

    calibration_takes = [Take(take.word, take.clip, CALIBRATION) for take in build_profile(word_count, 1).takes]
    correction_take = Take("word 0", build_profile(1, 1).takes[0].clip, CORRECTION)
    for label, operation, limit_s in (
        ("Opening a profile", partial(store.load_profile, path), 1.2),
        ("Finishing enrolment", partial(store_takes, build_profile(word_count, 1).takes), 1.2),
        ("Calibrating", partial(store_takes, calibration_takes), 1.2),
        ("Learning a correction", partial(store_takes, [correction_take]), 0.2),
    ):
        duration_s = wall(partial(run_and_retrain, operation))
        yield (
            f"{label}, {word_count} words x {take_count}",
            f"{limit_s} s",
            f"{duration_s:.2f} s",
            duration_s <= limit_s,
        )
    create_profile_file.cache_clear()
    store.delete_profile(path)
