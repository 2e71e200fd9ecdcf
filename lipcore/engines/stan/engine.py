"""The STAN engine: one neuron per take, trained in one pass. Closed-mouth frames delimit words."""

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.validation import check_choice, check_number
from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.engines import confidence
from lipcore.engines.base import Decoder, DecoderStep, Detection, Engine, NBestList, compute_log_distance_ratio
from lipcore.engines.stan.codebook import Codebook
from lipcore.engines.stan.neurons import NeuronLayer, compute_hermitian_distance
from lipcore.features.descriptor import to_gray
from lipcore.profile.model import CALIBRATION, SAMPLE, Profile
from lipcore.segmentation.spans import SpanFinder

_PAPER_RATE_HZ = 50  # amplitudes are scaled by the frame period, so that their sum is rate-independent
_MIN_WINDOW_S = 0.1


class StanEngine(Engine):
    name = "stan"

    def __init__(self, profile: Profile, code_vectors: int = 6, fuse: bool = True, seed: int = 0) -> None:
        check_number("code_vectors", code_vectors, 1, 256, whole=True)
        check_choice("fuse", fuse, (True, False))
        check_number("seed", seed, 0, 2**64 - 1, whole=True)
        super().__init__(profile)
        # As in the paper, calibration is unsupervised: it refits the code vectors and keeps the weights.
        enrolled_words = {take.word for take in self.takes if take.kind != CALIBRATION}
        training_indices = [
            index
            for index, take in enumerate(self.takes)
            if take.kind != CALIBRATION or take.word not in enrolled_words
        ]
        self._neuron_labels = self.labels[training_indices]
        clips = [self.takes[index].clip for index in training_indices]
        self.codebook = Codebook(clips, code_vectors, fuse, seed)
        spike_trains = [self._compute_spike_train(clip) for clip in clips]
        self.windows_s = np.array(
            [max(spike_train[-1][0] - spike_train[0][0], _MIN_WINDOW_S) for spike_train in spike_trains]
        )
        self._weights = np.concatenate(
            [
                self._compute_final_states(spike_train, self.windows_s[[index]])
                for index, spike_train in enumerate(spike_trains)
            ]
        )
        sample_clips = [take.clip for take in profile.takes if take.kind == SAMPLE]
        calibration_clips = {take.word: take.clip for take in self.takes if take.kind == CALIBRATION}
        if session_clips := sample_clips or list(calibration_clips.values()):
            self.codebook = Codebook(session_clips, code_vectors, fuse, seed)

    def get_code_vectors(self) -> tuple[np.ndarray, list[str]]:
        return self.codebook.mean_images, self.codebook.roles

    def _compute_spike_train(self, clip: Clip) -> list[tuple[float, int, float]]:
        """Return (time in seconds, output index, amplitude) per frame, without leading and trailing closed frames."""
        frame_slice = clip.get_word_slice(clip.times, 0.1, 0.05)
        times, periods = clip.times[frame_slice], np.gradient(clip.times)[frame_slice]
        codes, amplitudes = self.codebook.encode_spikes(clip.decode_gray()[frame_slice])
        open_indices = np.flatnonzero(~self.codebook.is_closed[codes])
        word_slice = slice(open_indices[0], open_indices[-1] + 1) if len(open_indices) else slice(None)
        columns = (times, self.codebook.output_indices[codes], amplitudes * periods * _PAPER_RATE_HZ)
        return list(zip(*(column[word_slice].tolist() for column in columns), strict=True))

    def _compute_final_states(self, spike_train: list[tuple[float, int, float]], windows_s: np.ndarray) -> np.ndarray:
        """Return the (neurons, inputs) complex states at the last spike, for (neurons,) temporal windows."""
        layer = NeuronLayer(windows_s, self.codebook.output_count)
        for spike in spike_train:
            layer.add_spike(*spike)
        return layer.compute_state(spike_train[-1][0])

    def rank_states(self, states: np.ndarray) -> NBestList:
        """Rank each word by its nearest neuron: the least Hermitian distance from `states` to the neuron's weights."""
        distances = np.full(len(self.words), np.inf)
        np.minimum.at(distances, self._neuron_labels, compute_hermitian_distance(states, self._weights))
        confidence_features = [compute_log_distance_ratio(distances)]
        return NBestList(
            distances, confidence.load_model(self.name).predict_probability(confidence_features), confidence_features
        )

    def rank(self, clip: Clip) -> NBestList:
        return self.rank_states(self._compute_final_states(self._compute_spike_train(clip), self.windows_s))

    def get_neuron_state(self, clip: Clip, word: int) -> tuple[np.ndarray, np.ndarray]:
        word_mask = self._neuron_labels == word
        states = self._compute_final_states(self._compute_spike_train(clip), self.windows_s[word_mask])
        weights = self._weights[word_mask]
        nearest_index = compute_hermitian_distance(states, weights).argmin()
        return states[nearest_index], weights[nearest_index]

    def create_decoder(self, threshold: float = DEFAULT_THRESHOLD) -> Decoder:
        return _ClosedMouthDecoder(self)


class _ClosedMouthDecoder(Decoder):
    """Feeds one spike per frame to the neurons, and ends a word when the mouth stays closed."""

    def __init__(self, engine: StanEngine) -> None:
        self._engine, self._segmenter = engine, SpanFinder()
        self._layer: NeuronLayer | None = None
        self._nbest: NBestList | None = None  # as of the last frame that was not a closed mouth
        self._previous_time: float | None = None

    def accept_frame(self, mouth: MouthFrame) -> DecoderStep:
        codebook = self._engine.codebook
        (code,), (amplitude,) = codebook.encode_spikes(to_gray(mouth.crop)[None])
        weight = 1.0 if self._previous_time is None else (mouth.time - self._previous_time) * _PAPER_RATE_HZ
        self._previous_time = mouth.time
        detection = self._build_detection(self._segmenter.accept_frame(mouth.time, not codebook.is_closed[code]))
        if self._segmenter.start is None:
            self._layer = self._nbest = None
        else:
            self._layer = self._layer or NeuronLayer(self._engine.windows_s, codebook.output_count)
            self._layer.add_spike(mouth.time, int(codebook.output_indices[code]), amplitude * weight)
            if not codebook.is_closed[code]:
                self._nbest = self._engine.rank_states(self._layer.compute_state(mouth.time))
        spikes = amplitude * (np.arange(len(codebook.centers)) == code)
        return DecoderStep(spikes, self._nbest.distances if self._nbest else None, detection)

    def flush(self) -> list[Detection]:
        return [detection] if (detection := self._build_detection(self._segmenter.flush_span())) else []

    def _build_detection(self, span: tuple[float, float] | None) -> Detection | None:
        return Detection(*span, self._nbest) if span and self._nbest else None
