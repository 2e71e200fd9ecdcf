import gc
import sys
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from lipcore import SyntheticSpeaker, open_source, read_words, train
from lipcore.common.errors import LipSpikeError, SourceError
from lipcore.media.container import VideoFile
from lipcore.recognition.recordings import inspect_source
from support.fake_video import (
    BAR_STEP,
    WORDS,
    MjpegTestServer,
    draw_moving_bar,
    generate_interlaced_bars,
    generate_synthetic_images,
    write_video,
)


def _measure_bar_motion(source):
    """Return the bar's displacements in pixels, and the frame periods in seconds."""
    frames = list(source.frames())
    edges = [np.argmax(frame.rgb[200:300].mean(axis=(0, 2)) > 125) for frame in frames]
    return np.diff(edges)[2:-2], np.diff([frame.time for frame in frames])


@pytest.mark.parametrize("first_field_row", [0, 1])
@pytest.mark.parametrize("flags", [{}, {"flags": "+ildct+ilme"}], ids=["unflagged", "one flag for both orders"])
def test_pal_is_deinterlaced_to_50_hz_in_field_order(tmp_path, first_field_row, flags):
    path = write_video(
        tmp_path / "pal.mkv", generate_interlaced_bars(first_field_row), 25, "mpeg2video", options={"b": "9M"} | flags
    )
    steps, periods = _measure_bar_motion(VideoFile(path))
    assert len(periods) == 59 and periods == pytest.approx(0.02, abs=1e-3)
    assert steps == pytest.approx(BAR_STEP, abs=1)


def test_field_order_can_be_forced_or_turned_off(tmp_path):
    path = write_video(tmp_path / "pal.mkv", generate_interlaced_bars(0), 25, "mpeg2video", options={"b": "9M"})
    assert (
        _measure_bar_motion(VideoFile(path, "top"))[0].min()
        > 0
        > _measure_bar_motion(VideoFile(path, "bottom"))[0].min()
    )
    assert len(list(VideoFile(path, "off").frames())) == 30


def test_progressive_video_of_pal_size_is_not_deinterlaced(tmp_path):
    assert len(list(VideoFile(write_video(tmp_path / "p.mp4", map(draw_moving_bar, range(30)), 25)).frames())) == 30


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_all_eight_display_matrices_are_applied(tmp_path, quarter_turns, mirrored):
    (upright,) = generate_synthetic_images(1)
    upright[:100, :100] = 0  # the speaker is symmetrical
    stored = np.ascontiguousarray(np.rot90(upright[:, ::-1] if mirrored else upright, -quarter_turns))
    path = write_video(
        tmp_path / "phone.mp4",
        [stored] * 3,
        configure_stream=lambda stream: stream.set_display_rotation(90 * quarter_turns, hflip=mirrored),
    )
    assert np.abs(next(VideoFile(path).frames()).rgb.astype(int) - upright).mean() < 4


def test_pixels_are_made_square(tmp_path):
    def set_wide_pixels(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(
        tmp_path / "wide.mp4",
        [cv2.resize(image, (192, 256)) for image in generate_synthetic_images(3)],
        configure_stream=set_wide_pixels,
    )
    assert next(VideoFile(path).frames()).rgb.shape == (256, 384, 3)


def test_a_variable_rate_keeps_its_timestamps(tmp_path):
    times = [0, 0.033, 0.1, 0.12, 0.4]
    path = write_video(tmp_path / "vfr.mkv", generate_synthetic_images(5), times=times)
    assert [frame.time for frame in VideoFile(path).frames()] == pytest.approx(times)


@pytest.mark.parametrize(
    ("name", "size", "settings"),
    [
        ("grey.mkv", (384, 256), {"codec": "ffv1", "pixel_format": "gray"}),
        ("hevc.mp4", (384, 256), {"codec": "libx265", "options": {"x265-params": "log-level=none"}}),
        ("4k.mp4", (3840, 2560), {}),
        ("vidéo 唇: 100%d #1.mp4", (384, 256), {}),
    ],
)
def test_unusual_videos_are_tracked(tmp_path, name, size, settings):
    path = write_video(tmp_path / name, [cv2.resize(image, size) for image in generate_synthetic_images(4)], **settings)
    assert inspect_source(VideoFile(path)) == (4, pytest.approx(30, abs=0.5), "mouth", 1.0)


def test_invalid_files_raise_errors_with_their_names(tmp_path, recordings):
    video_bytes = (recordings / "take0.mp4").read_bytes()
    contents = {
        "empty.mp4": b"",
        "cut.mp4": video_bytes[: len(video_bytes) // 2],
        "notes.txt": b"hello\n" * 999,
        "junk.mp4": b"j" * 9999,
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    for name in [*contents, "sound.wav", "missing.mp4", ""]:
        with pytest.raises(SourceError, match=name or tmp_path.name):
            list(VideoFile(tmp_path / name).frames())


def test_decoding_preserves_the_reference_count_of_none(recordings):
    """Before Python 3.12, None is not immortal, and such a reference count bug aborts the interpreter."""
    reference_counts = []
    for _ in range(3):
        frame_count = sum(1 for _ in VideoFile(recordings / "take0.mp4").frames())
        gc.collect()
        reference_counts.append(sys.getrefcount(None))
    assert reference_counts[2] > reference_counts[1] - frame_count / 2


def test_oversized_frame_is_rejected(tmp_path):
    path = write_video(tmp_path / "huge.mkv", [np.zeros((16, 8200, 3), np.uint8)], codec="ffv1")
    with pytest.raises(SourceError, match="limit is 8192"):
        next(VideoFile(path).frames())


def test_a_playlist_does_not_reach_the_network(tmp_path, monkeypatch):
    """FFmpeg's default whitelist would mask a missing one of ours, so this test's default allows HTTP."""
    playlist, real_open, permissive_options = tmp_path / "list.m3u8", av.open, {"protocol_whitelist": "file,http,tcp"}
    monkeypatch.setattr(
        av,
        "open",
        lambda path, options=(), **keywords: real_open(path, options=permissive_options | dict(options), **keywords),
    )
    with MjpegTestServer() as server:
        server.state = "denied"
        playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{server.url}.ts\n#EXT-X-ENDLIST\n")
        with pytest.raises(SourceError):
            next(VideoFile(playlist).frames())
        assert server.request_count == 0
        with pytest.raises(av.FFmpegError):
            av.open(playlist)
        assert server.request_count > 0


def _remux_video(input_path, output_path, add_first_stream=None, delay_s=0, title=None):
    """Copy a video. `add_first_stream` adds a stream before it, and returns a function that encodes its packets."""
    with av.open(input_path) as input_container, av.open(output_path, "w") as output_container:
        encode_packets = add_first_stream(output_container) if add_first_stream else list
        stream = output_container.add_stream_from_template(input_container.streams.video[0])
        output_container.metadata.update({"title": title} if title else {})
        output_container.mux(encode_packets())
        for packet in input_container.demux(video=0):
            if packet.size:
                shift = round(delay_s / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                output_container.mux(packet)
    return output_path


def _add_cover_stream(container):
    stream = container.add_stream("mjpeg")
    stream.width, stream.height, stream.pix_fmt = 64, 64, "yuvj420p"
    if container.format.name != "mov":
        stream.disposition = av.stream.Disposition.attached_pic.value
    return lambda: [*stream.encode(av.VideoFrame(64, 64, "yuvj420p")), *stream.encode()]


def _add_audio_stream(container):
    stream, sound = container.add_stream("mp2", 48000), av.AudioFrame.from_ndarray(np.zeros((1, 9600), np.int16))
    sound.sample_rate, sound.pts = 48000, 0
    return lambda: [*stream.encode(sound), *stream.encode()]


def _split_mp4_boxes(data):
    while data:
        size = int.from_bytes(data[:4])
        yield data[:size]
        data = data[size:]


@pytest.fixture
def short_video(tmp_path):
    return write_video(tmp_path / "short.mp4", generate_synthetic_images(5))


def _read_frame_times(source):
    return [frame.time for frame in source.frames()]


@pytest.mark.parametrize("name", ["titled.mov", "titled.mkv"])
def test_tags_need_not_be_utf8(tmp_path, short_video, name):
    path = _remux_video(short_video, tmp_path / name, title="Gruuse")
    path.write_bytes(path.read_bytes().replace(b"Gruuse", "Grüßte".encode("latin-1")))
    assert len(_read_frame_times(VideoFile(path))) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no colon in a name")
@pytest.mark.parametrize("name", ["rec-10:30.mp4", "file:short.mp4", "me@10:30.mp4"])
def test_colon_in_a_relative_path_is_not_parsed_as_a_protocol(tmp_path, monkeypatch, short_video, name):
    short_video.rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(_read_frame_times(open_source(name))) == 5


@pytest.mark.parametrize("name", ["cover.mp4", "still-track.mov"])
def test_cover_art_is_not_selected_as_the_video_stream(tmp_path, short_video, name):
    path = _remux_video(short_video, tmp_path / name, _add_cover_stream)
    path.write_bytes(  # tags ahead of the tracks, as some taggers write them
        b"".join(
            box[:8] + b"".join(sorted(_split_mp4_boxes(box[8:]), key=lambda child: child[4:8] == b"trak"))
            if box[4:8] == b"moov"
            else box
            for box in _split_mp4_boxes(path.read_bytes())
        )
    )
    with av.open(path) as container:
        assert container.streams.video[0].width == 64
    assert [frame.rgb.shape for frame in VideoFile(path).frames()] == [(256, 384, 3)] * 5


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv", "late.ts"])
def test_frame_times_count_from_an_earlier_audio_stream(tmp_path, short_video, name):
    times = _read_frame_times(VideoFile(_remux_video(short_video, tmp_path / name, _add_audio_stream, delay_s=2)))
    assert times == pytest.approx(2 + np.arange(5) / 30, abs=0.02)


@pytest.mark.parametrize("fields", ["auto", "top"])
def test_frame_size_and_aspect_ratio_may_change(tmp_path, fields):
    def encode_segment(size, aspect, pixel_format):
        def set_aspect_ratio(stream):
            stream.codec_context.sample_aspect_ratio = aspect

        images = [cv2.resize(image, size) for image in generate_synthetic_images(6)]
        return write_video(
            tmp_path / "part.ts", images, configure_stream=set_aspect_ratio, pixel_format=pixel_format
        ).read_bytes()

    segments = [((720, 480), Fraction(8, 9), "yuv420p"), ((320, 240), 1, "yuv420p"), ((320, 240), 1, "yuv444p")]
    (tmp_path / "whole.ts").write_bytes(b"".join(encode_segment(*settings) for settings in segments))
    frames, frames_per_segment = list(VideoFile(tmp_path / "whole.ts", fields).frames()), 12 if fields == "top" else 6
    assert [frame.rgb.shape[:2] for frame in frames] == [(480, 640)] * frames_per_segment + [
        (240, 320)
    ] * 2 * frames_per_segment
    assert (np.diff([frame.time for frame in frames]) > 0).all()


def test_words_are_recognized_across_a_frame_size_change(tmp_path, profile):
    with (tmp_path / "whole.ts").open("wb") as output_file:
        for word, size in zip(WORDS, [(720, 480), (384, 256)], strict=False):
            images = (cv2.resize(frame.rgb, size) for frame in SyntheticSpeaker([word], seed=3).frames())
            output_file.write(write_video(tmp_path / "part.ts", images).read_bytes())
    assert [result.word for result in read_words(open_source(tmp_path / "whole.ts"), train(profile))] == WORDS[:2]


@pytest.mark.parametrize(
    ("create_source", "error_pattern"),
    [
        (lambda: open_source("demo", fields="both"), "fields must be one of"),
        (lambda: VideoFile("a.mp4", "TOP"), "fields must be one of"),
        (lambda: open_source("http://127.0.0.1/", None), "fields must be one of"),
        (lambda: open_source(b"a.mp4"), "not bytes"),
        (lambda: open_source("x" * 5000), "neither a file nor a camera"),
        (lambda: SyntheticSpeaker(rate_hz=0), "rate_hz"),
        (lambda: SyntheticSpeaker(rate_hz=float("nan")), "rate_hz"),
        (lambda: SyntheticSpeaker(rate_hz="30"), "rate_hz"),
        (lambda: SyntheticSpeaker(seed=-1), "seed"),
        (lambda: SyntheticSpeaker("water"), "list of words"),
        (lambda: SyntheticSpeaker([1]), "list of words"),
    ],
)
def test_invalid_arguments_raise_specific_errors(create_source, error_pattern):
    with pytest.raises(LipSpikeError, match=error_pattern):
        create_source()
