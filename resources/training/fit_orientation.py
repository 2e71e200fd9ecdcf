"""Fits and evaluates `lipcore.tracking.orientation`.

    python fit_orientation.py CORPORA (fit | evaluate) [VARIANT_COUNT]

`fit` scores upright variants with each session of their speaker, and with impostors, enrolled in turn. It prints the
lowest _MIN_FLIP_SCORE that inverts none of them. `evaluate` runs the tracker on variants with other seeds.
"""

import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from close_up_variants import CLOSE_UP_CORPORA, list_variants, render_variant

from lipcore.data.frame import Frame
from lipcore.data.mouth import SpeakerSimilarity
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.enrollment.extraction import extract_manifest_takes
from lipcore.formats.manifest import read_manifest
from lipcore.profile.model import ENROLLMENT, Profile
from lipcore.tracking.orientation import MAX_VOTE_COUNT, VOTE_INTERVAL_S, OrientationVotes
from lipcore.tracking.tracker import MouthTracker

_TAKE_COUNT, _IMPOSTOR_COUNT = 10, 2
_SAFETY_MARGIN = 0.05
_FIRST_EVALUATION_SEED = 100_000
Session = tuple[str, str]  # speaker and session


def enroll_speakers(corpora_directory: Path) -> tuple[dict[Session, SpeakerSimilarity], dict[Path, Session]]:
    """Return each session's similarity function, enrolled from its first takes, and the session of each file."""
    session_rows = defaultdict(list)
    for corpus in CLOSE_UP_CORPORA:
        for row in read_manifest(corpora_directory / corpus / "manifest.csv"):
            session_rows[row.speaker, row.session].append(row)
    similarity_functions: dict[Session, SpeakerSimilarity] = {
        session: SpeakerVerifier(
            Profile().with_takes(extract_manifest_takes(rows[:_TAKE_COUNT], ENROLLMENT))
        ).compute_similarity
        for session, rows in session_rows.items()
    }
    return similarity_functions, {row.path: session for session, rows in session_rows.items() for row in rows}


def fit_threshold(corpora_directory: Path, variant_count: int) -> None:
    similarity_functions, file_sessions = enroll_speakers(corpora_directory)
    tracker, rng, scores = MouthTracker(), np.random.default_rng(0), []
    for variant in sorted(list_variants(corpora_directory, variant_count)):
        speaker = file_sessions[variant.path][0]
        impostors = [session for session in similarity_functions if session[0] != speaker]
        sessions = [session for session in similarity_functions if session[0] == speaker]
        sessions += [impostors[index] for index in rng.choice(len(impostors), _IMPOSTOR_COUNT, replace=False)]
        votes, next_vote_time = OrientationVotes(), -math.inf
        tracker.reset()
        for frame in render_variant(variant):
            if (
                (mouth := tracker.track_frame(frame))
                and frame.time >= next_vote_time
                and votes.vote_count < MAX_VOTE_COUNT
            ):
                votes.add_frame(frame.rgb, mouth.box)
                next_vote_time = frame.time + VOTE_INTERVAL_S
                scores += [votes.compute_flip_score(similarity_functions[session]) for session in sessions]
    print(f"_MIN_FLIP_SCORE = {max(scores) + _SAFETY_MARGIN:.2f}, from {len(scores)} scores")


def evaluate_tracker(corpora_directory: Path, variant_count: int) -> None:
    similarity_functions, file_sessions = enroll_speakers(corpora_directory)
    tracker, outcomes = MouthTracker(), defaultdict(list)
    for variant in sorted(list_variants(corpora_directory, variant_count, _FIRST_EVALUATION_SEED)):
        frames, session = render_variant(variant), file_sessions[variant.path]
        conditions = [(0, "no speaker enrolled", None), (0, "speaker enrolled", similarity_functions[session])]
        if other_sessions := [
            other_session
            for other_session in similarity_functions
            if other_session[0] == session[0] and other_session != session
        ]:
            other_session = other_sessions[variant.seed % len(other_sessions)]
            conditions.append((0, "speaker enrolled in another session", similarity_functions[other_session]))
        if variant.seed % 3 == 0:
            conditions += [(quarter_turns, *condition[1:]) for quarter_turns in (1, 2) for condition in conditions]
        for quarter_turns, label, tracker.speaker_similarity in conditions:
            tracker.reset()
            mouths = [tracker.track_frame(Frame(time, np.rot90(rgb, -quarter_turns).copy())) for time, rgb in frames]
            is_correct = [math.cos(mouth.box.angle - quarter_turns * math.pi / 2) > 0.7 for mouth in mouths if mouth]
            # An upright variant must be correct in every frame, and a rotated one in its last.
            outcomes[quarter_turns, label].append(any(is_correct[-1:]) if quarter_turns else all(is_correct))
    for (quarter_turns, label), results in sorted(outcomes.items()):
        print(f"rotated by {90 * quarter_turns} degrees, {label}: {sum(results)} of {len(results)} correct")


if __name__ == "__main__":
    command = {"fit": fit_threshold, "evaluate": evaluate_tracker}[sys.argv[2]]
    command(Path(sys.argv[1]), int(sys.argv[3]) if sys.argv[3:] else 400)
