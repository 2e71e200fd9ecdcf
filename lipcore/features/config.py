"""Tuning parameters of the spiking front end."""

from dataclasses import dataclass

from lipcore.common.numeric_config import NumericConfig, declare_range


@dataclass(frozen=True)
class FrontEndConfig(NumericConfig):
    """Thresholds are distances in code vector space, where speech has an RMS spread of 1."""

    # A spike of age t contributes exp(-t / stan_time_constant_s) * exp(-2 pi i stan_frequency_hz t).
    stan_time_constant_s: float = 0.04  # 0 disables integration
    stan_frequency_hz: float = 4.5  # near the syllable rate
    knee_ratio: float = 0.15  # the normalization knee, relative to the mean squared change per frame of speech
    # The spike threshold is `threshold_noise_ratio` times the noise level, clipped to this range.
    min_spike_threshold: float = 0.05
    max_spike_threshold: float = 0.45
    threshold_noise_ratio: float = 1.15
    # The noise level is this quantile of the third differences in the window.
    noise_quantile: float = declare_range(0.3, maximum=0.99)
    noise_window_s: float = declare_range(2.0, minimum=0.2)
    idle_energy: float = 0.04  # frames with no more state energy are trimmed from both ends of a take

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_order("min_spike_threshold", "max_spike_threshold")


DEFAULT_FRONT_END_CONFIG = FrontEndConfig()
