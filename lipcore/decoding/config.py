"""Tuning parameters of the searches and of endpointing."""

from dataclasses import dataclass

from lipcore.common.numeric_config import NumericConfig, declare_range


@dataclass(frozen=True)
class DecoderConfig(NumericConfig):
    """Penalties are in units of emission score, where a perfectly matching frame of speech scores about 1."""

    # DTW against templates.
    template_energy_penalty: float = 0.1  # per unit of a state's energy, so that unrelated movement scores below 0
    dtw_warp_penalty: float = 0.65  # per horizontal or vertical step
    dtw_skip_penalty: float = 0.35  # per state skipped at either end
    # The Viterbi search for isolated words.
    word_warp_penalty: float = 0.35  # per frame that repeats or skips a state
    word_skip_penalty: float = 0.5  # per unit of template energy skipped at either end
    word_insertion_penalty: float = 1.1
    word_filler_weight: float = 0.05  # the filler model scores this fraction of a frame's best emission score,
    word_filler_energy_weight: float = 0.04  # plus this fraction of the frame's energy
    min_word_gap_s: float = 0.27
    # The lattice search for sentences.
    sentence_self_loop_penalty: float = 0.3  # per frame that repeats a state
    sentence_skip_penalty: float = 0.35  # per skipped state
    sentence_insertion_penalty: float = 0.6  # per word
    sentence_gap_penalty: float = 0.3  # per frame between two words
    sentence_filler_weight: float = 0.1  # a frame outside every word scores this fraction of its best emission score


@dataclass(frozen=True)
class EndpointConfig(NumericConfig):
    """When a word or a sentence starts and ends. Energy per frame is near 1 in speech and near 0 at rest."""

    motion_energy: float = 0.12  # a frame with more energy starts the search
    rest_duration_s: float = 0.27  # without such a frame, after which the search may stop
    # A word is final after `min_wait_s`, unless an overlapping longer word scores higher. After `short_wait_s` that
    # word must exceed it by `competitor_margin`, and after `max_wait_s` it is ignored.
    min_wait_s: float = 0.27
    short_wait_s: float = 0.37
    max_wait_s: float = 1.0
    competitor_margin: float = 1.2
    # The transitions that are scored with a word, and the window on each side in which a pause is measured.
    min_lead_in_s: float = 0.13
    max_lead_in_s: float = 0.4
    lead_out_s: float = 0.27
    pause_window_s: float = 0.53
    # Nodding and flicker change the crop, but hardly the lips' opening or width.
    min_lip_change_pixels: float = 2.0
    min_unmatched_lip_change_pixels: float = 4.0
    min_unmatched_energy: float = 8.0  # a segment with more is reported even if no word matches, to allow correction
    min_confidence: float = declare_range(0.03, maximum=1)  # for a segment with less energy
    # A sentence ends when the mean energy over `sentence_pause_s` is below `sentence_rest_energy`, or below
    # `sentence_stalled_energy` if no path has improved in that time.
    sentence_lead_in_s: float = declare_range(0.27, 0.03, 2)
    sentence_pause_s: float = declare_range(0.27, minimum=0.03)
    sentence_rest_energy: float = 0.1
    sentence_stalled_energy: float = 0.5
    incomplete_sentence_timeout_s: float = 0.6  # where the grammar does not yet allow the sentence to end

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_order("min_wait_s", "short_wait_s")
        self._check_order("short_wait_s", "max_wait_s")
        self._check_order("min_lead_in_s", "max_lead_in_s")
        self._check_order("sentence_rest_energy", "sentence_stalled_energy")


DEFAULT_DECODER_CONFIG, DEFAULT_ENDPOINT_CONFIG = DecoderConfig(), EndpointConfig()
