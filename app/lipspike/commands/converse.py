"""The `converse` command: replays a recording through the conversation, without storage or audio output."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from lipcore.engines.registry import train
from lipcore.media.container import PlaybackOptions
from lipcore.profile.store import load_profile, resolve_profile_path
from lipcore.recognition import recordings
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.results import FinalResult
from lipcore.spelling import user_words
from lipspike.commands.terminal import print_json, show_progress
from lipspike.conversation.effects import ConversationPort, Effect, Speak
from lipspike.conversation.events import AlarmAcknowledged, ProfileUpdated, RecognitionEvent, TimerTicked
from lipspike.conversation.machine import Conversation


class _PrintingPort(ConversationPort):
    """Prints `Speak` effects, and ignores the others."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self.video_time_s = as_json, 0.0

    def execute_effect(self, effect: Effect) -> None:
        if isinstance(effect, Speak) and self._as_json:
            print_json({"time": round(self.video_time_s, 3), "text": effect.text})
        elif isinstance(effect, Speak):
            click.echo(f"{self.video_time_s:7.2f}  {effect.text}", sys.stdout)


def run_converse(profile: str, video: Path, threshold: float | None, as_json: bool, playback: PlaybackOptions) -> None:
    stored_profile, port = load_profile(profile), _PrintingPort(as_json)
    source, recognizer = playback.open_recording(video), StreamingRecognizer(train(stored_profile), threshold)
    conversation = Conversation(port, lambda: port.video_time_s)
    if threshold is not None:
        stored_profile = replace(stored_profile, threshold=threshold)
    conversation.dispatch(ProfileUpdated(stored_profile, user_words.load_counts(resolve_profile_path(profile))))
    state = conversation.state

    def handle_result(final: FinalResult) -> None:
        elapsed_s = port.video_time_s - final.result.start
        conversation.dispatch(RecognitionEvent(final.result, elapsed_s, final.extract_clip()))
        if state.alarm.cause:
            click.echo(f"lipspike: call for attention at {port.video_time_s:.2f} s", err=True)
            conversation.dispatch(AlarmAcknowledged())

    with show_progress(source.label) as report_progress:
        for frame in recordings.read_frames(source, report_progress):
            port.video_time_s = frame.time
            conversation.dispatch(TimerTicked())
            if final := recognizer.accept_frame(frame).final:
                handle_result(final)
    for final in recognizer.flush():
        handle_result(final)
    if pending_text := f"{state.draft.phrase.text} {state.draft.literal_word}".strip():
        click.echo(f"lipspike: not said by the end: {pending_text}", err=True)
