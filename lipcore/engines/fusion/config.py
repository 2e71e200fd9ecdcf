"""The tuning parameters of the fusion engine."""

from dataclasses import dataclass, fields, replace

from lipcore.common.errors import InputError
from lipcore.common.numeric_config import NumericConfig, declare_range
from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DEFAULT_ENDPOINT_CONFIG, DecoderConfig, EndpointConfig
from lipcore.features.config import DEFAULT_FRONT_END_CONFIG, FrontEndConfig


@dataclass(frozen=True)
class SentenceConfig(NumericConfig):
    """The choice between a sentence and the isolated words in the same segment, and which of its words are settled."""

    min_sentence_probability: float = declare_range(0.4, maximum=1)  # for a sentence to replace the isolated words
    # A sentence of at least this many words also replaces isolated words with a lower weighted confidence.
    long_sentence_word_count: int = 4
    max_isolated_word_confidence: float = declare_range(0.35, maximum=1)
    fragment_probability: float = declare_range(0.2, maximum=1)  # above it, the isolated words are suppressed
    transition_s: float = 0.4  # an isolated word this near to a sentence is the transition into it
    max_pause_energy: float = 0.42  # an isolated word with no quieter pause on either side is suppressed
    max_word_stretch_s: float = 0.35  # a word that outlasts its model by more may include a word outside the patterns
    # A word is settled if its score margin exceeds both.
    settled_margin: float = 3.0
    settled_margin_per_frame: float = 0.2


@dataclass(frozen=True)
class ContextConfig(NumericConfig):
    """The context filter's thresholds. resources/training/evaluate_context.py measures their effect."""

    # Confidence factors. The first leaves enough for a suggestion, and the second does not.
    fragment_factor: float = declare_range(0.5, maximum=1)
    repetition_factor: float = declare_range(0.05, maximum=1)
    # A sentence, or a word of the patterns, has the long window on each side. Any other word has the short ones.
    long_window_s: float = 1.45
    short_window_before_s: float = 0.45
    short_window_after_s: float = 0.35
    # For each window, the energy of its unexplained frames that counts as speech.
    long_min_energy: float = declare_range(4.0, minimum=0.01)
    short_min_energy_before: float = declare_range(6.0, minimum=0.01)
    short_min_energy_after: float = declare_range(3.0, minimum=0.01)
    # If the lips are at rest, the window after a detection ends early, at these durations.
    long_min_wait_s: float = 1.15
    short_min_wait_s: float = 0.25
    transition_s: float = 0.09  # into or out of a detection, which explains it
    neighbor_transition_s: float = 0.2  # the same for an accepted neighbor
    # Frame energy is near 1 in speech and near 0 at rest.
    moving_energy: float = 0.5
    rest_energy: float = 0.3
    rest_duration_s: float = 0.12
    min_lip_change_pixels: float = 2.0
    # Similarities; see repetition.py.
    min_recurrence: float = 0.6
    min_reversal: float = 0.65
    priority_reversal_margin: float = 0.2  # chewing must be this much more reversible than a priority word's takes
    max_cycle_gap_s: float = 0.8
    max_priority_wait_s: float = 0.39
    max_pending_s: float = 6.0


@dataclass(frozen=True)
class FusionConfig:
    """The shipped confidence models were fitted with the defaults."""

    front_end: FrontEndConfig = DEFAULT_FRONT_END_CONFIG
    decoder: DecoderConfig = DEFAULT_DECODER_CONFIG
    endpoint: EndpointConfig = DEFAULT_ENDPOINT_CONFIG
    sentence: SentenceConfig = SentenceConfig()
    context: ContextConfig = ContextConfig()

    def __post_init__(self) -> None:
        for section in fields(self):
            if not isinstance(value := getattr(self, section.name), expected_type := type(section.default)):
                raise InputError(f"{section.name} must be a {expected_type.__name__}, not {value!r:.40}")

    def with_parameter(self, name: str, value: float) -> "FusionConfig":
        """Return a copy in which the parameter `name`, such as "context.long_window_s", is `value`."""
        section_name, _, parameter_name = name.partition(".")
        section = vars(self).get(section_name)
        if section is None or parameter_name not in vars(section):
            raise InputError(f'there is no parameter "{name}"; use SECTION.NAME, with a section in {list(vars(self))}')
        return replace(self, **{section_name: replace(section, **{parameter_name: value})})
