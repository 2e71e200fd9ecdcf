import re
import socketserver
import struct
import threading
import traceback
from contextlib import contextmanager, suppress
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest

from lipcore import SyntheticSpeaker, open_source, read_words, train
from lipcore.common.errors import SourceError
from lipcore.media import container
from lipcore.media.address import parse_address
from lipcore.media.container import NetworkStream, VideoFile
from lipcore.media.timestamps import ArrivalClock
from lipspike.pipeline import capture
from lipspike.pipeline.capture import CaptureThread, Interruption
from support.fake_video import WORDS, MjpegTestServer, generate_synthetic_images, write_video


@pytest.mark.parametrize(
    ("address", "display_name"),
    [
        (" RTSP://me:secret@Cam.local:554/a?b=secret#secret ", "rtsp://Cam.local:554"),
        ("rtsp://cam/user=me&password=sec@secret", "rtsp://cam"),
        ("rtsp://10.0.0.2:554/user=me&password=sec@secret", "rtsp://10.0.0.2:554"),
        ("rtsp://me:secret/secret@cam/live", "rtsp://cam"),
        ("rtsp://me@home.org:secret#?@[::1]:8554", "rtsp://[::1]:8554"),
        ("rtsp://me:12/34@10.0.0.2/live", "rtsp://10.0.0.2"),
        ("rtsp://me:12/34@cam/live", "rtsp://…"),
        ("rtsp://me:a@secret/b@cam/live", "rtsp://…"),
        ("udp://@:1234", "udp://:1234"),
    ],
)
def test_only_the_scheme_host_and_port_are_shown(address, display_name):
    assert parse_address(address).display_name == display_name


@pytest.mark.parametrize("password", ["secret", "sec/ret", "sec#ret", "12/34", "a?b@c d", "100%25"])
def test_unescaped_password_reaches_the_server(password):
    with MjpegTestServer(needs_login=True) as server:
        stream = open_source(server.url.replace("http://", f"HTTP://me:{password}@") + "/secret?token=secret")
        assert len(list(islice(stream.frames(), 2))) == 2
    assert (stream.name, stream.label) == (server.name, server.name)
    assert server.last_request == ("/video/secret?token=secret", f"me:{password.replace('%25', '%')}")


@pytest.mark.parametrize(
    "address",
    [
        "http://me:secret@HOST/secret?secret",
        "me:secret@HOST/video",
        "HOST/secret",
        "cam.local/secret",
        "http:/HOST/secret",
        "me:secret://@HOST",
        "http://me:secret",
        "http://[secret",
    ],
)
@pytest.mark.parametrize("opener", [open_source, VideoFile])
def test_errors_do_not_quote_a_password(address, opener):
    with MjpegTestServer() as server, pytest.raises(SourceError) as error_info:
        server.state = "denied"
        next(opener(address.replace("HOST", server.name.removeprefix("http://"))).frames())
    error = error_info.value
    assert "secret" not in "".join(traceback.format_exception(error)) + repr((error.__cause__, error.__context__))


@pytest.mark.parametrize("scheme", ["gopher", "srt"])
def test_unsupported_schemes_are_rejected(scheme):
    with pytest.raises(SourceError, match="starts with one of") as error_info:
        NetworkStream(f"{scheme}://127.0.0.1/video")
    assert scheme not in str(error_info.value)


@contextmanager
def _serve_rtsp_without_udp(nal_units):
    """Serve RTSP on loopback. UDP is accepted but sends nothing; TCP sends one H.264 NAL unit per RTP packet."""
    description = "v=0\r\nc=IN IP4 127.0.0.1\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:v\r\n"

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            transport = ""
            with suppress(OSError):
                while request := b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n"), b"")).decode():
                    sequence_number = re.search(r"CSeq: (\d+)", request)[1]
                    body = description * request.startswith("DESCRIBE")
                    if transport_match := re.search(r"Transport: \S+?=\d+-\d+", request):
                        transport = transport_match[0]
                    lines = [
                        "RTSP/1.0 200 OK",
                        f"CSeq: {sequence_number}",
                        "Session: 1",
                        f"Content-Length: {len(body)}",
                    ]
                    self.wfile.write("\r\n".join([*lines, *[transport] * bool(transport_match), "", body]).encode())
                    if request.startswith("PLAY") and "TCP" in transport:
                        self.send_packets()

        def send_packets(self):
            rtp_timestamp = 0
            for sequence_number, nal_unit in enumerate(nal_units):
                packet = struct.pack(">BBHII", 0x80, 96, sequence_number, rtp_timestamp, 1) + nal_unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                rtp_timestamp += 3000 * (nal_unit[0] & 31 in (1, 5))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"rtsp://127.0.0.1:{server.server_address[1]}/live"
        finally:
            server.shutdown()


def test_rtsp_is_read_where_udp_is_blocked(tmp_path):
    options = {"preset": "ultrafast", "threads": "1", "crf": "30"}
    raw = write_video(tmp_path / "raw.h264", generate_synthetic_images(40), options=options).read_bytes()
    with _serve_rtsp_without_udp(re.split(b"\0?\0\0\1", raw)[1:]) as url:
        frames = list(islice(open_source(url).frames(), 10))
    assert np.diff([frame.time for frame in frames])[1:] == pytest.approx(1 / 30, abs=1e-3)


def _enforce_arrival_order(arrivals, min_interval_s):
    steps = min_interval_s * np.arange(len(arrivals))
    return np.maximum.accumulate(arrivals - steps) + steps


def _simulate_bursts(burst_size):
    """Return a function from capture times to arrival times, which delivers `burst_size` frames together."""
    return lambda capture_times: _enforce_arrival_order(
        capture_times[
            np.minimum(
                np.arange(len(capture_times)) // burst_size * burst_size + burst_size - 1, len(capture_times) - 1
            )
        ],
        0.002,
    )


def _simulate_stall(start_s, min_interval_s=0.002):
    """Return a function from capture times to arrival times, which delivers nothing for 1.2 s from `start_s`."""
    return lambda capture_times: _enforce_arrival_order(
        np.where((capture_times > start_s) & (capture_times < start_s + 1.2), start_s + 1.2, capture_times),
        min_interval_s,
    )


def _estimate_timestamps(arrivals):
    return np.array(list(map(ArrivalClock().estimate_timestamp, arrivals + 1000)))


@pytest.mark.parametrize("rate_hz", [15, 25, 30, 60])
@pytest.mark.parametrize(
    "simulate_network",
    [
        lambda capture_times: capture_times,
        _simulate_bursts(2),
        _simulate_bursts(8),
        _simulate_bursts(15),
        _simulate_stall(4),
        _simulate_stall(4, 0.01),
        lambda capture_times: _simulate_bursts(8)(_simulate_stall(5)(capture_times)),
        lambda capture_times: _enforce_arrival_order(
            capture_times + np.random.default_rng(0).exponential(0.03, len(capture_times)), 0.002
        ),
    ],
    ids=["steady", "pairs", "eights", "fifteens", "stall", "slow recovery", "stall in bursts", "jitter"],
)
def test_timestamps_match_capture_times_despite_jitter(rate_hz, simulate_network):
    capture_times = np.arange(12 * rate_hz) / rate_hz
    timestamps = _estimate_timestamps(simulate_network(capture_times))
    steady_state = timestamps[4 * rate_hz : -rate_hz]
    assert (np.diff(timestamps) > 0).all()
    assert steady_state[rate_hz // 2 :] - steady_state[: -(rate_hz // 2)] == pytest.approx(
        rate_hz // 2 / rate_hz, rel=0.25
    )
    assert steady_state[-1] - steady_state[0] == pytest.approx((len(steady_state) - 1) / rate_hz, rel=0.1)


def test_mjpeg_timestamps_follow_arrival_times(monkeypatch):
    monkeypatch.setattr(container, "time", SimpleNamespace(perf_counter=iter(np.arange(99) / 10).__next__))
    with MjpegTestServer() as server:
        times = [frame.time for frame in islice(open_source(server.url).frames(), 15)]
    assert np.diff(times[-6:]) == pytest.approx(0.1, abs=1e-3)


def test_lost_frames_leave_a_timestamp_gap():
    capture_times = np.r_[0:60, 96:150] / 30
    assert _estimate_timestamps(capture_times)[64:] == pytest.approx(capture_times[64:], abs=0.01)


@pytest.mark.parametrize("rates", [(30, 15), (15, 30)])
def test_the_clock_follows_a_change_of_rate(rates):
    capture_times = np.cumsum(np.repeat(1 / np.array(rates), 150))
    assert np.diff(_estimate_timestamps(capture_times))[-40:] == pytest.approx(1 / rates[1], rel=0.02)


@pytest.fixture(scope="module")
def mjpeg_path(tmp_path_factory):
    images = (frame.rgb for frame in SyntheticSpeaker(WORDS[:2], seed=5).frames())
    path = tmp_path_factory.mktemp("stream") / "spoken.mjpeg"
    return write_video(path, images, codec="mjpeg", pixel_format="yuvj420p", options={"b": "8M"})


@pytest.mark.parametrize(
    "simulate_network",
    [_simulate_bursts(8), _simulate_bursts(15), _simulate_stall(0.9)],
    ids=["eights", "fifteens", "stall"],
)
def test_mjpeg_jitter_does_not_change_the_recognized_words(monkeypatch, profile, mjpeg_path, simulate_network):
    """The clocks are scripted, and recognition starts only after every frame has been queued."""
    stream, engine = open_source("http://127.0.0.1/video"), train(profile)
    open_container = av.open
    monkeypatch.setattr(av, "open", lambda _url, **_options: open_container(mjpeg_path))
    monkeypatch.setattr(
        container, "time", SimpleNamespace(perf_counter=iter(simulate_network(np.arange(300) / 30)).__next__)
    )
    monkeypatch.setattr(capture, "time", SimpleNamespace(perf_counter=lambda: 0.0))

    def read_without_reconnecting():
        try:
            yield from stream.frames()
        finally:
            capture_thread.stop()

    capture_thread = CaptureThread(SimpleNamespace(name=stream.name, live=True, frames=read_without_reconnecting))
    capture_thread.start()
    capture_thread.join(60)
    *frames, interruption = iter(lambda: capture_thread.get_item(0), None)
    assert isinstance(interruption, Interruption) and capture_thread.dropped_count == 0
    queued_source = SimpleNamespace(frames=lambda: (frame for frame in frames), duration=None)
    assert [result.word for result in read_words(queued_source, engine)] == WORDS[:2]


def test_slow_consumer_drops_the_oldest_frames(monkeypatch):
    speaker = SyntheticSpeaker(["yes"])
    monkeypatch.setattr(capture, "time", SimpleNamespace(perf_counter=iter(np.arange(0, 99, 0.2)).__next__))
    speaker.live, capture_thread = True, CaptureThread(speaker)
    capture_thread.start()
    capture_thread.join(60)
    assert (
        capture_thread.backlog == 16
        and capture_thread.dropped_count == len(list(SyntheticSpeaker(["yes"]).frames())) - 15 > 0
    )


def test_unexpected_error_is_logged_without_its_message(monkeypatch, caplog):
    stream = open_source("http://127.0.0.1/secret")
    monkeypatch.setattr(av, "open", lambda url, **_options: int(url))  # a ValueError that quotes the URL
    with CaptureThread(stream) as capture_thread:
        assert next(iter(capture_thread)).error_message == "cannot read http://127.0.0.1: ValueError"
    assert caplog.records[0].exc_info[0] is ValueError and "127" not in caplog.records[0].getMessage()
