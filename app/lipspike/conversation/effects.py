"""The outputs of the conversation, and the port through which the window or a command executes them."""

from collections.abc import Callable
from dataclasses import dataclass

from lipcore.profile.model import Profile, Take
from lipspike.conversation.events import Event


@dataclass(frozen=True)
class Speak:
    text: str  # as displayed
    speech: str  # as given to the speech engine
    sound: bytes  # a WAV file to play instead, or empty
    urgent: bool  # interrupts other speech


@dataclass(frozen=True)
class TypeText:
    text: str  # exactly these characters, into the program that has the focus


@dataclass(frozen=True)
class PressKeys:
    keys: str


@dataclass(frozen=True)
class EditProfile:
    """Edits are saved in order. The port then dispatches `on_success` or `on_failure`."""

    edit: Callable[[Profile], Profile]
    undoable: bool  # whether it replaces the profile's one undo step
    on_success: Event | None = None
    on_failure: Event | None = None


@dataclass(frozen=True)
class LearnTakes:
    takes: list[Take]


@dataclass(frozen=True)
class RememberMessage:
    text: str  # spelling is to prefer its words


@dataclass(frozen=True)
class RejectTake:
    """The utterance that a dialog is recording was the priority word `word`, not an answer to its prompt."""

    word: str


Effect = Speak | TypeText | PressKeys | EditProfile | LearnTakes | RememberMessage | RejectTake


class ConversationPort:
    """The default discards every effect."""

    def execute_effect(self, effect: Effect) -> None:
        pass

    def handle_state_change(self) -> None:
        """Called after each event."""

    def is_other_application_focused(self) -> bool:
        return True
