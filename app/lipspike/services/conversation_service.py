"""The conversation's port: turns service signals into events, and executes the resulting effects."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QObject, Signal

from lipcore.profile.actions import get_letter
from lipcore.spelling import user_words
from lipcore.spelling.lexicon import load_lexicon
from lipspike.conversation import effects, events
from lipspike.conversation.alarm import VideoState
from lipspike.conversation.machine import Conversation
from lipspike.pipeline.worker import ResultEvent, Snapshot
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_service import ProfileService
from lipspike.services.settings import AppSettings
from lipspike.services.task_queue import TaskQueue


class ConversationService(QObject, effects.ConversationPort):
    """Not thread-safe: use it on the GUI thread only."""

    state_changed = Signal()  # after every event, whether or not it changed anything
    result_added = Signal(object)  # a Result that became a transcript entry
    output_requested = Signal(object)  # a Speak, TypeText or PressKeys effect

    def __init__(
        self,
        settings: AppSettings,
        capture_service: CaptureService,
        profile_service: ProfileService,
        is_other_application_focused: Callable[[], bool],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._settings, self._capture_service, self._profile_service = settings, capture_service, profile_service
        self._query_focus = is_other_application_focused
        self.conversation = Conversation(self, system_language=QLocale.system().name())
        self._state, self._dispatch_event = self.conversation.state, self.conversation.dispatch
        self._preloaded_language: str | None = None
        self._video_state: VideoState | None = None
        self._lexicon_queue = TaskQueue(self)  # a separate thread, so that a lexicon delays neither saves nor training
        self._lexicon_queue.failed.connect(profile_service.failed)
        capture_service.result_received.connect(self._handle_result)
        capture_service.snapshot_published.connect(self._handle_snapshot)
        capture_service.prompts_changed.connect(self._handle_prompts)
        profile_service.switched.connect(self._switch_profile)
        profile_service.changed.connect(self._update_profile)
        profile_service.adapted.connect(self._update_profile)

    def execute_effect(self, effect: effects.Effect) -> None:
        match effect:
            case effects.EditProfile():
                self._edit_profile(effect)
            case effects.LearnTakes(takes):
                self._profile_service.store_adaptation_takes(takes)
            case effects.RememberMessage(text):
                self._update_word_counts(lambda path: user_words.count_message(path, text))
            case effects.RejectTake(word):
                self._capture_service.take_rejected.emit(word)
            case _:
                self.output_requested.emit(effect)

    def handle_state_change(self) -> None:
        if self._state.draft.is_spelling:
            self._preload_lexicon()
        self._capture_service.set_prompts_blocked(self._state.alarm.cause is not None)
        self.state_changed.emit()

    def is_other_application_focused(self) -> bool:
        return self._query_focus()

    def clear_word_counts(self) -> None:
        """Delete the word frequencies of the user's past messages."""

        def clear_counts(path: Path) -> dict[str, int]:
            user_words.clear_counts(path)
            return {}

        self._update_word_counts(clear_counts)

    def close(self) -> None:
        self._lexicon_queue.close(0.1)

    def _preload_lexicon(self) -> None:
        if (language := self._state.language) != self._preloaded_language:
            self._preloaded_language = language
            self._lexicon_queue.submit_task(partial(load_lexicon, language))

    def _edit_profile(self, effect: effects.EditProfile) -> None:
        def handle_failure(error_message: str) -> None:
            if effect.on_failure:
                self._dispatch_event(effect.on_failure)
            self._profile_service.failed.emit(error_message)

        handle_success = partial(self._dispatch_event, effect.on_success) if effect.on_success else lambda: None
        self._profile_service.edit_profile(effect.edit, handle_success, handle_failure, effect.undoable)

    def _handle_result(self, event: ResultEvent) -> None:
        # The result may come from the previous user's engine, or name a word that has just been removed.
        result, profile = event.result, self._profile_service.profile
        words = [alignment.word for alignment in result.words] or [word for word, _distance in result.candidates[:1]]
        if self._profile_service.owns_engine(event.engine) and all(map(profile.find_word, words)):
            previous_entry, elapsed_s = self._state.transcript.newest, time.perf_counter() - event.started_at
            takes = event.adaptation_takes if self._settings.adaptation_enabled.value else {}
            self._dispatch_event(events.RecognitionEvent(result, elapsed_s, event.clip, takes))
            if self._state.transcript.newest is not previous_entry:
                self.result_added.emit(result)

    def _handle_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.mouth:
            video_state = VideoState.MOUTH
        else:
            video_state = VideoState.NO_MOUTH if snapshot.frame else VideoState.NO_PICTURE
        if video_state is not self._video_state:
            self._video_state = video_state
            self._dispatch_event(events.VideoChanged(video_state))

    def _handle_prompts(self, prompts: tuple[str, ...]) -> None:
        self._dispatch_event(events.PromptChanged(prompts))

    def _switch_profile(self) -> None:
        self._dispatch_event(events.ProfileSwitched())
        self._update_word_counts(user_words.load_counts)

    def _update_profile(self) -> None:
        self._dispatch_event(events.ProfileUpdated(self._profile_service.profile))
        if any(get_letter(word.action) for word in self._profile_service.profile.words):
            self._preload_lexicon()

    def _update_word_counts(self, read_counts: Callable[[Path], dict[str, int]]) -> None:
        def use_counts(word_counts: dict[str, int]) -> None:
            if path == self._profile_service.path:  # another user's profile may have been opened meanwhile
                self._dispatch_event(events.ProfileUpdated(self._profile_service.profile, word_counts))

        if path := self._profile_service.path:
            self._profile_service.disk_queue.submit_task(partial(read_counts, path), use_counts)
