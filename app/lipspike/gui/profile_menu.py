"""The Profile menu: open, undo, rename, export, import, delete, and switch engines."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.defaults import DEFAULT_ENGINE, ENGINE_NAMES
from lipcore.common.i18n import _, ngettext
from lipcore.profile import store
from lipcore.profile.changes import describe_change
from lipspike.gui.widgets import add_action, ask_confirmation, ask_file, ask_text, escape_mnemonics
from lipspike.services.profile_service import ProfileService


def _get_file_filter() -> str:
    return _("LipSpike profiles") + f" (*{store.PROFILE_SUFFIX})"


class ProfileMenu(QMenu):
    def __init__(self, profile_service: ProfileService, open_wizard: Callable[[], object], parent: QWidget) -> None:
        super().__init__(_("&Profile"), parent)
        self._profile_service, self._window = profile_service, parent
        add_action(self, _("&New…"), open_wizard, "Ctrl+N")
        self.open_menu = self.addMenu(_("&Open"))
        self.open_menu.aboutToShow.connect(self._populate_open_menu)
        add_action(
            self,
            _("&Import…"),
            partial(ask_file, parent, _("Import a profile"), _get_file_filter(), self._ask_import_name),
        )
        self.engine_menu = self.addMenu(_("Re&ading engine"))
        self.engine_menu.aboutToShow.connect(self._populate_engine_menu)
        self._profile_actions = [
            self.engine_menu.menuAction(),
            add_action(self, _("Undo &last change…"), partial(self._call_with_path, self._ask_undo)),
            add_action(self, _("&Export…"), partial(self._call_with_path, self._ask_export_path)),
            add_action(self, _("&Rename…"), partial(self._call_with_path, self._ask_new_name)),
            add_action(self, _("&Delete…"), partial(self._call_with_path, self._confirm_delete)),
        ]
        self.aboutToShow.connect(self._draw_actions)

    def _draw_actions(self) -> None:
        for action in self._profile_actions:
            action.setEnabled(self._profile_service.path is not None)

    def _call_with_path(self, handle_path: Callable[[Path], None]) -> None:
        if self._profile_service.path:
            handle_path(self._profile_service.path)

    def _populate_open_menu(self) -> None:
        self.open_menu.clear()
        for path in store.list_profiles():
            add_action(
                self.open_menu,
                escape_mnemonics(path.stem),
                partial(self._profile_service.open_profile, path),
                checked=path == self._profile_service.path,
            )
        if self.open_menu.isEmpty():
            self.open_menu.addAction(_("No profiles yet")).setEnabled(False)

    def _populate_engine_menu(self) -> None:
        self.engine_menu.clear()
        for name in ENGINE_NAMES:
            add_action(
                self.engine_menu,
                name,
                partial(self._confirm_engine_switch, name),
                checked=name == self._profile_service.profile.engine,
            )

    def _confirm_engine_switch(self, name: str) -> None:
        def switch_engine() -> None:
            self._profile_service.edit_profile(lambda profile: profile.with_engine(name))

        question = _("Read your lips with the {name} engine from now on?").format(name=name)
        if name != DEFAULT_ENGINE:
            question += " " + _("It is for study: it says far fewer words, reads no sentences and learns nothing.")
        if name != self._profile_service.profile.engine:
            ask_confirmation(self._window, question, _("Switch"), switch_engine)

    def _ask_import_name(self, source_path: Path) -> None:
        def import_profile(name: str) -> None:
            self._profile_service.disk_queue.submit_task(
                partial(store.import_profile, source_path, name), self._profile_service.open_profile
            )

        ask_text(self._window, _("A name for the imported profile:"), import_profile, source_path.stem)

    def _ask_undo(self, path: Path) -> None:
        def confirm_undo(change: store.ProfileChange) -> None:
            question = _("The last change to “{name}” {change}. Undo it?")
            question = question.format(name=path.stem, change=describe_change(*change))
            ask_confirmation(
                self._window, question, _("Undo"), partial(self._profile_service.undo_change, path, change)
            )

        self._profile_service.disk_queue.submit_task(
            partial(store.read_last_change, path, self._profile_service.profile), confirm_undo
        )

    def _ask_export_path(self, path: Path) -> None:
        def export_profile(target_path: Path) -> None:
            overwrite = target_path.exists()  # `ask_file` has already asked for confirmation
            self._profile_service.disk_queue.submit_task(
                partial(store.export_profile, path, target_path, overwrite=overwrite)
            )

        ask_file(self._window, _("Export the profile"), _get_file_filter(), export_profile, save_as=path.name)

    def _ask_new_name(self, path: Path) -> None:
        ask_text(
            self._window, _("The profile's new name:"), partial(self._profile_service.rename_profile, path), path.stem
        )

    def _confirm_delete(self, path: Path) -> None:
        take_count = len(self._profile_service.profile.takes)
        question = ngettext(
            "Delete “{name}” and its {count} take? This cannot be undone.",
            "Delete “{name}” and its {count} takes? This cannot be undone.",
            take_count,
        ).format(name=path.stem, count=take_count)
        ask_confirmation(self._window, question, _("Delete"), partial(self._profile_service.delete_profile, path))
