"""The keys for touch input and switch scanning: suggestions, commands, and pages of words or letters."""

import math
from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from lipcore.common.i18n import N_, _
from lipcore.profile.actions import CALL, NEXT, PAUSE, SAY, SPELL, TAKE, UNDO, get_letter
from lipspike.conversation.events import CommandPressed, SuggestionPressed, WordPressed
from lipspike.conversation.machine import Conversation

SUGGESTION, COMMAND, WORD, PAGE = "choice", "command", "word", "page"
COMMAND_NAMES = {
    TAKE: N_("Take"),
    NEXT: N_("Next"),
    UNDO: N_("Undo"),
    SAY: N_("Say"),
    SPELL: N_("Spell"),
    CALL: N_("Call"),
    PAUSE: N_("Pause"),
}
COLUMN_COUNT, ROW_COUNT = 6, 4
_PAGE_SIZE = COLUMN_COUNT * (ROW_COUNT - 1)  # the last row holds navigation keys
Item = TypeVar("Item")


class Key(NamedTuple):
    kind: str  # CHOICE, COMMAND, WORD or PAGE
    caption: str
    value: str = ""  # the suggestion index, the action or the word
    words: tuple[str, ...] = ()  # the contents of the page that a PAGE key opens; empty for the first page


KeyRow = tuple[Key, ...]


def _split_chunks(items: Sequence[Item], size: int) -> list[tuple[Item, ...]]:
    return [tuple(items[start : start + size]) for start in range(0, len(items), size)]


def _build_range_keys(words: Sequence[str], max_count: int) -> list[Key]:
    """Return PAGE keys for the fewest alphabetical ranges that each fit a page, limited to `max_count` keys."""
    range_count = min(max_count, math.ceil(len(words) / _PAGE_SIZE))
    word_ranges = _split_chunks(sorted(words, key=str.casefold), math.ceil(len(words) / range_count))
    return [Key(PAGE, f"{texts[0]:.6} – {texts[-1]:.6}", words=texts) for texts in word_ranges]


class Keypad:
    """The first page lists the first words. Any of 500 words is at most two page changes away."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._state = conversation, conversation.state
        self._page_cache_key: object = None
        self._page: list[KeyRow] = []

    @property
    def suggestions(self) -> KeyRow:
        """One key per suggestion. Case is preserved, since capitalization is locale-dependent (Turkish "ilaç")."""
        suggestions = self._state.suggestions
        if suggestions is None:
            return ()
        template = _("{word}?") if suggestions.entry else "{word}"
        captions = (template.format(word=answer or "—") for answer in suggestions.answers)
        return tuple(Key(SUGGESTION, caption, str(index)) for index, caption in enumerate(captions))

    @property
    def commands(self) -> KeyRow:
        names = COMMAND_NAMES | ({PAUSE: N_("Resume")} if self._state.attention.paused else {})
        return tuple(Key(COMMAND, _(name), action) for action, name in names.items())

    @property
    def needs_letter_keys(self) -> bool:
        """Whether spelling mode is active and the vocabulary has no letter words."""
        profile = self._state.profile
        return self._state.draft.is_spelling and not any(get_letter(word.action) for word in profile.words)

    @property
    def page(self) -> list[KeyRow]:
        profile = self._state.profile
        cache_key = profile.words, profile.wake_word, self._state.draft.is_spelling
        if cache_key != self._page_cache_key:
            self._page_cache_key = cache_key
            self._open_page(())
        return self._page

    def press_key(self, key: Key) -> None:
        if key.kind == PAGE:
            self._open_page(key.words)
            self._conversation.port.handle_state_change()
        elif key.kind == SUGGESTION:
            self._conversation.dispatch(SuggestionPressed(int(key.value)))
        elif key.kind == COMMAND:
            self._conversation.dispatch(CommandPressed(key.value))
        else:
            self._open_page(())
            self._conversation.dispatch(WordPressed(key.value))

    def _open_page(self, page_words: tuple[str, ...]) -> None:
        profile = self._state.profile
        words = page_words or tuple(
            word.text for word in profile.words if not word.action and word.text != profile.wake_word
        )
        keys = [Key(WORD, word, word) for word in words]
        if page_words:
            keys = keys if len(keys) <= _PAGE_SIZE else _build_range_keys(words, _PAGE_SIZE)
            self._page = [*_split_chunks(keys, COLUMN_COUNT), (Key(PAGE, _("Back")),)]
        elif self._state.draft.is_spelling:
            letters = dict.fromkeys([*ascii_lowercase, *(get_letter(word.action) for word in profile.words), "'"])
            keys = [Key(COMMAND, letter, f"letter {letter}") for letter in letters if letter]
            keys += [Key(PAGE, _("Words"), words=words)] if words else []
            self._page = _split_chunks(keys, math.ceil(len(keys) / ROW_COUNT))
        elif len(keys) <= COLUMN_COUNT * ROW_COUNT:
            self._page = _split_chunks(keys, COLUMN_COUNT)
        else:
            self._page = [
                *_split_chunks(keys[:_PAGE_SIZE], COLUMN_COUNT),
                tuple(_build_range_keys(words, COLUMN_COUNT)),
            ]
