"""Owns the open profile: saves every edit, and retrains its engine in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

import numpy as np
from PySide6.QtCore import QObject, Signal

from lipcore.common.i18n import _
from lipcore.engines.base import Engine
from lipcore.engines.registry import train
from lipcore.enrollment.adaptation import is_same_except_adaptation, store_adaptation_takes
from lipcore.profile import store
from lipcore.profile.changes import describe_evicted_takes
from lipcore.profile.model import Profile, Take
from lipcore.recognition.adaptation import get_adaptation_blocker
from lipspike.pipeline.warm_up import warm_up_engine
from lipspike.services.task_queue import TaskQueue

ProfileEdit = Callable[[Profile], Profile]


class TrainedEngine(NamedTuple):
    engine: Engine
    code_vector_images: np.ndarray  # one image for each code vector, (count, height, width, 3) uint8
    code_vector_roles: list[str]  # one description for each code vector
    can_adapt: bool  # whether the engine supports adaptation


def _train_engine(profile: Profile, previous: TrainedEngine | None) -> TrainedEngine:
    engine = train(profile, previous=previous.engine if previous else None)
    _speaker_verifier = engine.speaker_verifier  # a cached property, which would stall the worker on first use
    if previous and previous.can_adapt and is_same_except_adaptation(previous.engine.profile, profile):
        return previous._replace(engine=engine)  # adaptation takes do not change the code vectors
    warm_up_engine(engine)  # any edit may need kernels that are not compiled yet, and the worker must not stall
    return TrainedEngine(engine, *engine.get_code_vectors(), get_adaptation_blocker(engine) is None)


class ProfileService(QObject):
    changed = Signal()  # `path` or `profile` has changed
    switched = Signal()  # to another user's profile, or to none; precedes `changed`
    adapted = Signal()  # replaces `changed` when only the adaptation takes have changed
    retrained = Signal()  # `trained` has changed
    takes_evicted = Signal(str)  # a description of the old takes that a save has evicted
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self.profile = Profile()
        self.trained_engine: TrainedEngine | None = None
        self._engines: WeakSet[Engine] = WeakSet()  # trained on this profile since it was opened
        self._is_adaptation_failure_reported, self._close_count = False, 0
        # Two threads, so that a save never waits for JIT compilation.
        self.disk_queue, self.compute_queue = TaskQueue(self), TaskQueue(self)
        self.disk_queue.failed.connect(self.failed)
        self.compute_queue.failed.connect(self.failed)

    @property
    def is_preparing(self) -> bool:
        """Whether there is no engine yet, but loading or training is in progress."""
        return self.trained_engine is None and self.disk_queue.pending_count + self.compute_queue.pending_count > 0

    def open_profile(self, path: Path) -> None:
        self.disk_queue.submit_task(
            partial(store.load_profile, path), partial(self._switch_unless_closed, self._close_count, path)
        )

    def close_profile(self) -> None:
        """Close the open profile, and cancel any pending `open_profile`."""
        self._close_count += 1
        self._set_current_profile(None, Profile())

    def edit_profile(
        self,
        edit: ProfileEdit,
        on_success: Callable[[], object] = lambda: None,
        on_failure: Callable[[str], object] | None = None,
        undoable: bool = True,
    ) -> None:
        """Apply `edit` to the open profile and save it. If another profile is opened meanwhile, that one stays open."""
        if path := self.path:
            self._save_edit(path, edit, partial(self._update_if_open, path), on_success, on_failure, True, undoable)

    def create_profile(
        self, path: Path, edit: ProfileEdit, on_success: Callable[[], object], on_failure: Callable[[str], object]
    ) -> None:
        """Edit the profile at `path`, creating it if necessary, and open it."""
        self._save_edit(path, edit, partial(self._set_current_profile, path), on_success, on_failure, False, True)

    def undo_change(self, path: Path, change: store.ProfileChange) -> None:
        self.disk_queue.submit_task(partial(store.undo_last_change, path, change), partial(self._update_if_open, path))

    def delete_profile(self, path: Path) -> None:
        self.disk_queue.submit_task(
            partial(store.delete_profile, path), lambda _result: self.close_profile() if path == self.path else None
        )

    def _save_edit(
        self,
        path: Path,
        edit: ProfileEdit,
        use_profile: Callable[[Profile], None],
        on_success: Callable[[], object],
        on_failure: Callable[[str], object] | None,
        must_exist: bool,
        undoable: bool,
    ) -> None:
        eviction_message: str | None = None

        def apply_edit(stored_profile: Profile) -> Profile:
            nonlocal eviction_message
            eviction_message = describe_evicted_takes(stored_profile, edited_profile := edit(stored_profile))
            return edited_profile

        def handle_success(profile: Profile) -> None:
            use_profile(profile)
            on_success()
            if eviction_message and path == self.path:
                self.takes_evicted.emit(eviction_message)

        self.disk_queue.submit_task(
            partial(store.update_profile, path, apply_edit, must_exist, undoable, known=self.profile),
            handle_success,
            on_failure,
        )

    def _update_if_open(self, path: Path, profile: Profile) -> None:
        if path == self.path:
            self._set_current_profile(path, profile)

    def _switch_unless_closed(self, close_count: int, path: Path, profile: Profile) -> None:
        if close_count == self._close_count:
            self._set_current_profile(path, profile)

    def owns_engine(self, engine: Engine | None) -> bool:
        """Return whether `engine` was trained on the open profile since that was opened."""
        return engine in self._engines

    def store_adaptation_takes(self, takes: list[Take]) -> None:
        """Save `takes` without emitting `changed`. Consecutive failures are reported once."""
        if (path := self.path) is None:
            return

        def handle_success(profile: Profile) -> None:
            if path != self.path:  # another profile was opened meanwhile, and stays open
                return
            if is_same_except_adaptation(profile, self.profile):
                self.profile = profile
                self.adapted.emit()
                self._retrain_engine(handle_failure)
            else:  # another process has also changed the file
                self._set_current_profile(path, profile)

        def handle_failure(error_message: str) -> None:
            if path == self.path and not self._is_adaptation_failure_reported:
                self._is_adaptation_failure_reported = True
                self.failed.emit(_("nothing is being learned from use: {problem}").format(problem=error_message))

        self.disk_queue.submit_task(
            partial(store_adaptation_takes, path, takes, self.profile), handle_success, handle_failure
        )

    def rename_profile(self, path: Path, name: str) -> None:
        def update_path(new_path: Path) -> None:
            if self.path == path:  # the user is the same, so `switched` is not emitted
                self.path = new_path
                self.changed.emit()

        self.disk_queue.submit_task(partial(store.rename_profile, path, name), update_path)

    def _set_current_profile(self, path: Path | None, profile: Profile) -> None:
        # Compare literally first: during a rename, Windows resolves a path differently once its file is gone.
        is_switch = path != self.path and (path and path.resolve()) != (self.path and self.path.resolve())
        # An engine that was trained on a removed word must stop at once.
        is_engine_stale = is_switch or not set(self.profile.enrolled) <= set(profile.enrolled)
        self.path, self.profile = path, profile
        if is_switch:
            self._engines.clear()
            self.switched.emit()
        if is_engine_stale:
            self._set_trained_engine(profile, None)
        self.changed.emit()
        if profile.enrolled:
            self._retrain_engine()

    def _retrain_engine(self, on_failure: Callable[[str], object] | None = None) -> None:
        profile = self.profile
        self.compute_queue.submit_task(
            lambda: _train_engine(profile, self.trained_engine) if profile is self.profile else None,
            partial(self._set_trained_engine, profile),
            on_failure,
        )

    def _set_trained_engine(self, profile: Profile, trained: TrainedEngine | None) -> None:
        if profile is self.profile:
            self.trained_engine, self._is_adaptation_failure_reported = trained, False
            if trained:
                self._engines.add(trained.engine)
            self.retrained.emit()

    def close(self) -> None:
        self.disk_queue.close(None)
        self.compute_queue.close(1.0)
