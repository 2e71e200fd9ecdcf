"""The immutable profile model: every edit returns a new `Profile`."""

import time
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from lipcore.common import limits
from lipcore.common.caseless import CaselessIndex, matches_caseless
from lipcore.common.defaults import DEFAULT_ENGINE, DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.common.i18n import N_, _
from lipcore.common.text import clean_text, clean_word, normalize_text
from lipcore.data.clip import Clip
from lipcore.grammar.ambiguity import is_ambiguous
from lipcore.grammar.graph import Graph, build_graph, build_word_loop
from lipcore.grammar.patterns import parse_patterns, strip_punctuation
from lipcore.grammar.symbols import SymbolTable
from lipcore.profile.actions import CALL, clean_action
from lipcore.profile.checkups import Checkup
from lipcore.profile.preferences import Voice

ENROLLMENT, CALIBRATION, CORRECTION = "enrolment", "calibration", "correction"
NOT_A_WORD = "not-a-word"  # a negative example: movement that the user marked as no word
SAMPLE = "sample"  # unlabeled speech from a quick calibration
LEARNED = "learned"  # labeled by the recognizer, without confirmation
LABELED_KINDS = (ENROLLMENT, CALIBRATION, CORRECTION, LEARNED)
# The number of newest takes kept per kind and word. Enrollment takes are never evicted.
MAX_TAKES_BY_KIND = {CALIBRATION: 3, CORRECTION: 6, LEARNED: 4, NOT_A_WORD: 40, SAMPLE: 60}
QUICK_CALIBRATION_WORD_COUNT = 4


def _clean_output(text: str, stored_text: str) -> str:
    """Validate `text` unless it equals `stored_text`: older profiles can have outputs that exceed the limit."""
    return text if text == stored_text else clean_text(text, limits.MAX_OUTPUT_CHARACTERS)


def _is_same_wording(first: str, second: str) -> bool:
    """Whether the texts differ only in case and punctuation, which the lips do not show."""
    return matches_caseless(strip_punctuation(first), strip_punctuation(second))


@dataclass(frozen=True)
class Word:
    """A vocabulary entry: the wording that is mouthed, and what recognizing it does."""

    text: str
    output: str = ""  # spoken or typed instead of `text`
    keys: str = ""  # a key combination pressed instead of typing, such as "ctrl+s"
    action: str = ""  # executed instead of any output; see `actions`
    sound: bytes = field(default=b"", repr=False)  # a WAV file, played instead of speaking
    urgent: bool = False  # spoken at once in every conversation state
    aliases: tuple[str, ...] = ()  # earlier wordings by which the sentence patterns still refer to the word

    @property
    def has_priority(self) -> bool:
        """Whether no conversation state may ignore or delay the word: the call, or an urgent word."""
        return self.action == CALL or (self.urgent and not self.action)

    @property
    def spoken_text(self) -> str:
        """The output, or else the text. A command with no output has none."""
        return self.output or ("" if self.action else self.text)

    def with_wording(self, text: str) -> "Word":
        """Return the word with the wording `text` and the same `spoken_text`. See `Profile.with_word_changed`."""
        is_redundant = self.spoken_text == text and not self.action
        return replace(self, text=text, output="" if is_redundant else self.spoken_text)


@dataclass(frozen=True)
class Take:
    """One recording, and the text of its word. `word` is None for the kinds NOT_A_WORD and SAMPLE."""

    word: str | None
    clip: Clip
    kind: str = ENROLLMENT
    created: float = field(default_factory=time.time)  # Unix seconds
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    fluent: bool = False  # extracted from a sentence, with no pause around it


@dataclass(frozen=True)
class Profile:
    """One user's vocabulary, takes and settings."""

    words: tuple[Word, ...] = ()
    takes: tuple[Take, ...] = ()  # oldest first
    wake_word: str | None = None
    engine: str = DEFAULT_ENGINE  # the default, which a caller may override
    voice: Voice = field(default_factory=Voice)
    gathers: bool = False  # words are appended to the message instead of being spoken immediately
    threshold: float = DEFAULT_THRESHOLD  # the default, which a caller may override
    patterns: tuple[str, ...] = ()  # sentence patterns, as the user wrote them
    checkups: tuple[Checkup, ...] = ()  # oldest first
    urgent_words_decided: bool = False  # the owner has answered the suggestion of urgent words, or edited a flag

    def __post_init__(self) -> None:
        self.check_capacity(0)

    def check_capacity(self, additional_take_count: int) -> None:
        """Raise InputError if the profile, with `additional_take_count` more takes, exceeds a size limit."""
        for quantity, limit, unit in (
            (len(self.words), limits.MAX_WORDS, N_("words")),
            (len(self.takes) + additional_take_count, limits.MAX_TAKES, N_("takes")),
            (sum(len(take.clip.times) for take in self.takes), limits.MAX_PROFILE_FRAMES, N_("frames")),
            (sum(take.clip.times[-1] for take in self.takes), limits.MAX_PROFILE_SECONDS, N_("seconds of video")),
            (sum(len(word.sound) for word in self.words) / 2**20, limits.MAX_PROFILE_SOUND_MB, N_("MB of sound")),
        ):
            if quantity > limit:
                message = _("a profile holds {limit:.0f} {unit} at most, not {amount:.0f}")
                raise InputError(message.format(limit=limit, unit=_(unit), amount=quantity))

    @property
    def enrolled(self) -> tuple[str, ...]:
        """The texts of the words that have a take, and so can be recognized."""
        recorded_words = {take.word for take in self.takes}
        return tuple(word.text for word in self.words if word.text in recorded_words)

    @property
    def missing_words(self) -> tuple[str, ...]:
        """The texts of the words that have no take."""
        recorded_words = {take.word for take in self.takes}
        return tuple(word.text for word in self.words if word.text not in recorded_words)

    @cached_property
    def symbols(self) -> SymbolTable:
        return SymbolTable({word.text: word.aliases for word in self.words})

    @cached_property
    def symbol_graph(self) -> Graph:
        """The patterns, with arcs labeled by symbol."""
        return build_graph(parse_patterns(self.patterns), self.symbols.find_symbol)

    @cached_property
    def wording_graph(self) -> Graph:
        """The patterns, with arcs labeled by the text that is mouthed."""
        return self.symbol_graph.relabel(self.symbols.get_wording)

    @cached_property
    def _word_index(self) -> CaselessIndex[Word]:
        return CaselessIndex((word.text, word) for word in self.words)

    def find_word(self, text: str) -> Word | None:
        """Return the word that matches `text` case-insensitively, or None."""
        return self._word_index.get(normalize_text(text))

    def get_word(self, text: str) -> Word:
        """Return the word that matches `text` case-insensitively. Raises InputError if there is none."""
        word = self.find_word(text)
        if word is None:
            raise InputError(_('"{word:.200}" is not in the vocabulary').format(word=text))
        return word

    def with_words(self, words: Iterable[Word]) -> "Profile":
        """Add new words. A known word keeps its spelling, and gains each field that is set in `words`.

        A new word that has another word's alias as its text replaces that word in the patterns.
        """
        merged_words, added_texts = {word.text: word for word in self.words}, CaselessIndex[str]()
        for word in words:
            existing_word = self.find_word(word.text)
            text = (
                existing_word.text
                if existing_word
                else added_texts.setdefault(normalize_text(word.text), clean_word(word.text))
            )
            current_word = merged_words.get(text, Word(text))
            merged_words[text] = Word(
                text,
                _clean_output(word.output, current_word.output) or current_word.output,
                word.keys or current_word.keys,
                clean_action(word.action) or current_word.action,
                word.sound or current_word.sound,
                word.urgent or current_word.urgent,
                word.aliases or current_word.aliases,
            )
        for word in self.words:
            if word.aliases:
                aliases = tuple(alias for alias in merged_words[word.text].aliases if not added_texts.get(alias))
                merged_words[word.text] = replace(merged_words[word.text], aliases=aliases)
        return replace(self, words=tuple(merged_words.values()))

    def with_fields(self, words: Sequence[Word], field_names: Sequence[str]) -> "Profile":
        """Like `with_words`, but also clear each of `field_names` that is empty in `words`."""
        extended = self.with_words(words)
        words_by_text = {extended.get_word(word.text).text: word for word in words}

        def clear_empty_fields(word: Word) -> Word:
            new_word = words_by_text.get(word.text, word)
            return replace(
                word, **{name: getattr(new_word, name) for name in field_names if not getattr(new_word, name)}
            )

        updated = tuple(map(clear_empty_fields, extended.words))
        has_new_flags = any(
            old_word.urgent != new_word.urgent for old_word, new_word in zip(self.words, updated, strict=False)
        )
        return replace(extended, words=updated, urgent_words_decided=self.urgent_words_decided or has_new_flags)

    def with_urgent_words(self, texts: Iterable[str]) -> "Profile":
        """Set `urgent` on the words `texts`, and record that the owner has decided, even if `texts` is empty."""
        flagged = self.with_words([replace(self.get_word(text), urgent=True) for text in texts])
        return replace(flagged, urgent_words_decided=True)

    def with_patterns(self, patterns: tuple[str, ...]) -> "Profile":
        """Replace the patterns with the validated `patterns`, and drop the aliases that they do not use."""
        updated = replace(self, patterns=patterns)
        words = (
            replace(word, aliases=updated._filter_used_symbols(word.aliases)) if word.aliases else word
            for word in self.words
        )
        return replace(updated, words=tuple(words))

    def with_new_word(self, text: str) -> "Profile":
        if self.find_word(text):
            raise InputError(_('"{word}" is already in the vocabulary').format(word=text))
        return self.with_words([Word(text)])

    def with_takes(self, takes: Sequence[Take]) -> "Profile":
        """Append `takes`, and evict the oldest beyond `MAX_TAKES_BY_KIND`. Only an enrollment take may add a word."""
        extended = self.with_words(
            Word(take.word) for take in takes if take.word is not None and take.kind == ENROLLMENT
        )
        canonical_texts = {
            text: extended.get_word(text).text for text in {take.word for take in takes} if text is not None
        }
        new_takes = [take if take.word is None else replace(take, word=canonical_texts[take.word]) for take in takes]
        # Unlabeled samples describe one session, so a new calibration supersedes them.
        supersedes_samples = any(take.kind in (SAMPLE, CALIBRATION) for take in takes)
        old_takes = [take for take in self.takes if not (supersedes_samples and take.kind == SAMPLE)]
        take_counts: Counter[tuple[str, str | None]] = Counter()
        kept_takes = []
        for take in reversed([*old_takes, *new_takes]):
            take_counts[take.kind, take.word] += 1
            if take.kind == ENROLLMENT or take_counts[take.kind, take.word] <= MAX_TAKES_BY_KIND[take.kind]:
                kept_takes.append(take)
        return replace(extended, takes=tuple(reversed(kept_takes)))

    def without_takes(self, ids: Iterable[str], restored: Sequence[Take] = ()) -> "Profile":
        """Remove the takes `ids`, and add `restored`. A word that is left with only learned takes loses those too."""
        removed_ids, valid_labels = set(ids), {None, *(word.text for word in self.words)}
        takes = {
            take.id: take
            for take in (*restored, *self.takes)
            if take.id not in removed_ids and take.word in valid_labels
        }
        supervised_words = {take.word for take in takes.values() if take.kind != LEARNED}
        kept_takes = (take for take in takes.values() if take.word in supervised_words)
        return replace(self, takes=tuple(sorted(kept_takes, key=lambda take: take.created)))

    def with_word_changed(self, text: str, new_word: Word) -> "Profile":
        """Replace the word `text` with `new_word`. Its takes, the wake word and the check-ups follow a change of text.

        A word that the patterns use keeps its earlier text as an alias, and its `spoken_text` unless `new_word`
        has an output, so no sentence's output changes. Raises InputError if the patterns already use the new wording.
        """
        old_word = self.get_word(text)
        new_text = old_word.text if new_word.text == old_word.text else clean_word(new_word.text)
        output, action = _clean_output(new_word.output, old_word.output), clean_action(new_word.action)
        new_word = replace(new_word, text=new_text, output=output, action=action, aliases=old_word.aliases)
        if self.find_word(new_word.text) not in (None, old_word):
            raise InputError(_('"{word}" is already in the vocabulary').format(word=new_word.text))
        is_rewording = not _is_same_wording(old_word.text, new_word.text)
        if is_rewording and (symbols := self._get_word_symbols(old_word)):
            aliases = tuple(symbol for symbol in symbols if not _is_same_wording(symbol, new_word.text))
            output = output or old_word.with_wording(new_text).output
            new_word = replace(new_word, output=output, aliases=aliases).with_wording(new_text)
        changed = replace(
            self,
            words=tuple(new_word if word == old_word else word for word in self.words),
            takes=tuple(replace(take, word=new_text) if take.word == old_word.text else take for take in self.takes),
            wake_word=new_word.text if self.wake_word == old_word.text else self.wake_word,
            checkups=self.checkups if new_text == old_word.text else self._rename_in_checkups(old_word.text, new_text),
            urgent_words_decided=self.urgent_words_decided or new_word.urgent != old_word.urgent,
        )
        if is_rewording and not self._has_same_sentences(changed, old_word, new_word):
            message = _('the sentence patterns already use "{word:.60}"; choose another wording')
            raise InputError(message.format(word=new_word.text))
        return changed

    def _filter_used_symbols(self, symbols: Iterable[str]) -> tuple[str, ...]:
        """Keep the `symbols` that are a word, a phrase or a whole sentence of the patterns."""
        labels = {arc.word for arc in self.symbol_graph.arcs}
        return tuple(
            symbol
            for symbol in symbols
            if symbol in labels
            or (self.symbols.find_symbol(symbol) == symbol and self.symbol_graph.parse_sentence(symbol))
        )

    def _get_word_symbols(self, word: Word) -> tuple[str, ...]:
        """Return the symbols by which the patterns refer to `word`."""
        symbols = (symbol for symbol in (*word.aliases, word.text) if self.symbols.get_wording(symbol) == word.text)
        return self._filter_used_symbols(symbols)

    def _has_same_sentences(self, changed: "Profile", old_word: Word, new_word: Word) -> bool:
        """Whether the rewording of `old_word` to `new_word` in `changed` keeps each sentence's unique meaning."""
        old_symbols = self._get_word_symbols(old_word)
        # Renaming a word that only speaks its text, as to correct a typo, may supply a word that the patterns lack.
        if not self.patterns or not (old_symbols or old_word.output or new_word.output or new_word.action):
            return True
        if len(changed._get_word_symbols(new_word)) != len(old_symbols):
            return False
        return not changed._is_ambiguous([] if old_symbols else [new_word.text]) or self._is_ambiguous([])

    def _is_ambiguous(self, also_reworded: Iterable[str]) -> bool:
        reworded = {*also_reworded, *(word.text for word in self.words if word.aliases)}
        return is_ambiguous(self.wording_graph, (word.text for word in self.words), reworded)

    def _rename_in_checkups(self, old_text: str, new_text: str) -> tuple[Checkup, ...]:
        word_loop = build_word_loop(word.text for word in self.words)  # parses sentences of deleted patterns

        @cache
        def rename_word(text: str) -> str:
            entry = self._word_index.get(text)
            parts = (
                [entry.text]
                if entry
                else self.wording_graph.parse_sentence(text) or word_loop.parse_sentence(text) or []
            )
            return " ".join(new_text if part == old_text else part for part in parts) if old_text in parts else text

        return tuple(checkup.map_texts(rename_word) for checkup in self.checkups)

    def without_word(self, text: str) -> "Profile":
        removed_word = self.get_word(text)
        return replace(
            self,
            words=tuple(word for word in self.words if word != removed_word),
            takes=tuple(take for take in self.takes if take.word != removed_word.text),
            wake_word=None if self.wake_word == removed_word.text else self.wake_word,
        )

    def with_engine(self, name: str | None) -> "Profile":
        return replace(self, engine=name or self.engine)

    def with_wake_word(self, text: str | None) -> "Profile":
        return replace(self, wake_word=None if text is None else self.get_word(text).text)


def pool_profiles(profiles: Iterable[Profile]) -> Profile:
    """Merge the labeled takes of `profiles` into one enrollment, without the words' outputs, keys and actions.

    Learned takes are excluded: their labels are unverified, and `forget` could not remove them from an enrollment.
    """
    takes = {
        take.id: replace(take, kind=ENROLLMENT)
        for profile in profiles
        for take in profile.takes
        if take.word is not None and take.kind != LEARNED
    }
    canonical_texts = CaselessIndex[str]()
    texts = dict.fromkeys(canonical_texts.setdefault(take.word, take.word) for take in takes.values() if take.word)
    return Profile(tuple(map(Word, texts))).with_takes(list(takes.values()))
