"""The main window: lays out the views and menus, and draws the controller's state."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from lipcore.common.i18n import _
from lipcore.common.paths import RESOURCE_DIRECTORY
from lipspike.conversation.events import AlarmAcknowledged
from lipspike.gui.alarm_screen import AlarmScreen
from lipspike.gui.dialog_keys import DialogKeyFilter
from lipspike.gui.dialogs.vocabulary import VocabularyEditor
from lipspike.gui.enrollment_actions import EnrollmentActions
from lipspike.gui.help_menu import HelpMenu
from lipspike.gui.input_filter import InputFilter
from lipspike.gui.learning_menu import LearningMenu
from lipspike.gui.listen_menu import ListenMenu
from lipspike.gui.notices import Notice, TypingBanner
from lipspike.gui.output_menu import OutputMenu
from lipspike.gui.profile_menu import ProfileMenu
from lipspike.gui.signals_view import SignalsView
from lipspike.gui.source_menu import SourceMenu
from lipspike.gui.status_bar import StatusBar
from lipspike.gui.talk_menu import TalkMenu
from lipspike.gui.talk_view import TalkView
from lipspike.gui.theme import apply_theme
from lipspike.gui.toolbar import ToolBar
from lipspike.gui.urgent_prompt import UrgentWordsPrompt
from lipspike.gui.view_menu import ViewMenu
from lipspike.gui.widgets import add_action, create_button, create_column, create_panel, create_row, show_warning
from lipspike.pipeline.worker import Snapshot
from lipspike.services.controller import AppController
from lipspike.services.settings import MOUSE_SWITCH

if TYPE_CHECKING:
    from lipspike.gui.dialogs.inside import InsidePanel


class MainWindow(QMainWindow):
    def __init__(self, controller: AppController) -> None:
        """The window becomes the Qt parent of `controller`, so that both are deleted together."""
        super().__init__()
        self._is_blocked = False  # by a modal dialog
        self.controller = controller
        self.profile_service, self.capture_service = controller.profile_service, controller.capture_service
        controller.setParent(self)
        self._apply_theme()
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icon.svg")))
        self._create_widgets()
        self._create_menus()
        self._create_tool_bar()
        self._input_filter = InputFilter(controller, self)
        DialogKeyFilter(controller.conversation, self)
        self._connect_signals()
        self._draw_profile()
        self._draw_engine()
        self._show_selected_view()
        self._draw_state()

    @cached_property
    def editor(self) -> VocabularyEditor:
        editor = VocabularyEditor(self.capture_service, self.profile_service, self)
        editor.sound_requested.connect(self.controller.output_service.play_sound)
        return editor

    @cached_property
    def inside_panel(self) -> "InsidePanel":
        from lipspike.gui.dialogs.inside import InsidePanel

        inside_panel = InsidePanel(self.profile_service, self)
        self.results.entry_shown.connect(inside_panel.show_entry)
        return inside_panel

    def set_full_screen(self, is_full_screen: bool) -> None:
        """Full screen shows only the Talk view."""
        if is_full_screen:
            self.controller.select_view(is_talk_view=True)
        state = self.windowState() & ~Qt.WindowState.WindowFullScreen
        self.setWindowState(state | Qt.WindowState.WindowFullScreen if is_full_screen else state)

    def shut_down(self) -> None:
        """Hide the window, then shut the controller down."""
        self.hide()
        self.controller.shut_down()
        self.alarm_screen.hide_alarm()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._input_filter)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowBlocked, QEvent.Type.WindowUnblocked):
            self._is_blocked = event.type() == QEvent.Type.WindowBlocked
            self.controller.set_window_state(self.isMinimized(), self._is_blocked)
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.WindowStateChange:
            self.controller.set_window_state(self.isMinimized(), self._is_blocked)
            self._draw_snapshot(self.controller.snapshot)  # none was drawn while minimized
            self._draw_full_screen()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.controller.is_talk_view and not event.isAutoRepeat():
            self.talk_view.setFocus()
            self.set_full_screen(False)
        else:
            super().keyPressEvent(event)

    def _create_widgets(self) -> None:
        controller = self.controller
        self.talk_view, self.signals_view = TalkView(controller), SignalsView(controller.conversation)
        self.video, self.results = self.signals_view.video, self.signals_view.results
        self.alarm_screen = AlarmScreen(
            partial(controller.conversation.dispatch, AlarmAcknowledged()),
            partial(controller.input_service.is_scanning_switch, MOUSE_SWITCH),
            self,
        )
        self.typing_banner, self.notice = TypingBanner(), Notice()
        file_button = create_button(_("Open a video file…"), lambda: self.source_menu.ask_for_file())
        demo_button = create_button(_("Try the demo"), partial(self.capture_service.open_source, "demo"))
        self.source_prompt = create_panel(create_row(None, file_button, demo_button, None))
        self.source_prompt.hide()
        self.urgent_prompt = UrgentWordsPrompt(self.profile_service)
        views = (self.talk_view, 1), (self.signals_view, 1)
        layout = create_column(self.typing_banner, *views, self.source_prompt, self.urgent_prompt, self.notice)
        self.setCentralWidget(create_panel(layout, 8))
        self.status_bar = StatusBar(controller)
        self.setStatusBar(self.status_bar)
        self.resize(QSize(1200, 660).boundedTo(self.screen().availableSize()))

    def _create_menus(self) -> None:
        controller = self.controller
        self.enrollment_actions = EnrollmentActions(controller, self)
        self.profile_menu = ProfileMenu(self.profile_service, self.enrollment_actions.open_wizard, self)
        self.profile_menu.addSeparator()
        self.enrollment_actions.add_to_menu(self.profile_menu)
        self._edit_words_action = add_action(self.profile_menu, _("&Words…"), lambda: self.editor.open(), "Ctrl+E")
        self.profile_menu.addSeparator()
        add_action(self.profile_menu, _("&Quit"), self.close, "Ctrl+Q")
        self.source_menu = SourceMenu(self.capture_service, self)
        self.listen_menu = ListenMenu(controller, self)
        self.talk_menu = TalkMenu(controller, self)
        self.learning_menu = LearningMenu(controller, self)
        self.output_menu = OutputMenu(controller, self)
        self.view_menu = ViewMenu(
            controller, lambda: self.set_full_screen(not self.isFullScreen()), self._show_inside_panel, self
        )
        self.help_menu = HelpMenu(controller.settings, self)
        for menu in (
            self.profile_menu,
            self.source_menu,
            self.listen_menu,
            self.talk_menu,
            self.results.correction_menu,
            self.learning_menu,
            self.output_menu,
            self.view_menu,
            self.help_menu,
        ):
            self.menuBar().addMenu(menu)
            self.addAction(menu.menuAction())  # its shortcuts must work while the menu bar is hidden

    def _create_tool_bar(self) -> None:
        action_groups = [
            {"talk": self.view_menu.talk_action, "signals": self.view_menu.signals_action},
            {
                "calibrate": self.enrollment_actions.calibrate_action,
                "quick": self.enrollment_actions.quick_calibrate_action,
                "check-up": self.enrollment_actions.checkup_action,
                "words": self._edit_words_action,
            },
            {
                "pause": self.listen_menu.pause_action,
                "say": self.output_menu.speak_action,
                "type": self.output_menu.type_action,
            },
            {"inside": self.view_menu.inside_action},
        ]
        self.tool_bar = ToolBar(action_groups, self)
        self.addToolBar(self.tool_bar)

    def _connect_signals(self) -> None:
        controller = self.controller
        controller.state_changed.connect(self._draw_state)
        controller.view_selected.connect(self._show_selected_view)
        controller.engine_changed.connect(self._draw_engine)
        controller.failed.connect(self._show_error)
        controller.warned.connect(self.notice.show_warning)
        controller.conversation_service.result_added.connect(self.signals_view.raster.add_result)
        controller.settings.theme.changed.connect(self._apply_theme)
        self.capture_service.snapshot_published.connect(self._draw_snapshot)
        self.capture_service.spikes_received.connect(self.signals_view.add_spikes)
        self.profile_service.takes_evicted.connect(self.notice.show_message)
        self.profile_service.switched.connect(self.notice.hide)
        self.profile_service.changed.connect(self._draw_profile)
        self.talk_view.word_board_button.clicked.connect(self.talk_menu.word_board_action.trigger)
        self.talk_view.full_screen_button.clicked.connect(self.view_menu.full_screen_action.trigger)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def _show_selected_view(self) -> None:
        is_talk_view = self.controller.is_talk_view
        views = self.signals_view, self.talk_view
        hidden_view, visible_view = views if is_talk_view else views[::-1]
        hidden_view.hide()
        visible_view.show()
        self.status_bar.setVisible(not is_talk_view)
        self.results.set_shortcuts_enabled(not is_talk_view)
        if is_talk_view:
            self.talk_view.setFocus()
        else:
            self.set_full_screen(False)

    def _draw_state(self) -> None:
        """While the window is minimized, only the alarm is drawn."""
        controller = self.controller
        self.alarm_screen.draw_alarm(controller.view_state.alarm, controller.alarm_service.is_inaudible)
        if self.isMinimized():
            return
        self.typing_banner.draw_state(controller.conversation.state.output)
        self.results.draw_state()  # its menu and the Inside panel serve both views
        if controller.is_talk_view:
            self.talk_view.draw_state()
        else:
            self.signals_view.draw_state(controller.view_state)

    def _draw_snapshot(self, snapshot: Snapshot) -> None:
        if not self.isMinimized():
            self.source_prompt.setVisible(self.capture_service.source is None)
            self.video.show_snapshot(snapshot)
            (self.talk_view.preview if self.controller.is_talk_view else self.results).show_snapshot(snapshot)

    def _draw_profile(self) -> None:
        path = self.profile_service.path
        self.setWindowTitle(path.stem if path else "")
        self._edit_words_action.setEnabled(path is not None)

    def _draw_engine(self) -> None:
        self.signals_view.show_engine(self.profile_service.trained_engine)

    def _draw_full_screen(self) -> None:
        is_full_screen = self.isFullScreen()
        self.view_menu.full_screen_action.setChecked(is_full_screen)
        for bar in (self.menuBar(), self.tool_bar):
            bar.setVisible(not (is_full_screen and self.controller.is_talk_view))
        caption, icon_name = (_("Leave full screen"), "leave") if is_full_screen else (_("Full screen"), "fill")
        self.talk_view.full_screen_button.set_caption_and_icon(caption, icon_name)

    def _show_error(self, error_message: str) -> None:
        """A user of Talk may be unable to close a message box. A user who has opened a dialog can."""
        dialog = QApplication.activeModalWidget()
        if dialog is self.alarm_screen or (self.controller.is_talk_view and dialog is None):
            self.notice.show_warning(error_message)
        else:
            show_warning(QApplication.activeWindow() or self, error_message)

    def _show_inside_panel(self) -> None:
        self.inside_panel.show_entry(self.results.selected_entry)
        self.inside_panel.show()
        self.inside_panel.update_current_tab()

    def _apply_theme(self) -> None:
        apply_theme(self.controller.settings.theme.value)
