"""Generated videos, and a loopback MJPEG server."""

import threading
import time
from base64 import b64decode
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, islice

import av
import cv2
import numpy as np

from lipcore import SyntheticSpeaker

WORDS = ["water", "bathroom", "yes", "phone"]
BAR_STEP = 6  # the bar's displacement per field period, in pixels


def generate_synthetic_images(count, words=("water",)):
    return [frame.rgb for frame in islice(SyntheticSpeaker(words).frames(), count)]


def draw_moving_bar(field_index, height=576):
    image = np.full((height, 720, 3), 30, np.uint8)
    image[:, 40 + BAR_STEP * field_index : 140 + BAR_STEP * field_index] = 220
    return image


def generate_interlaced_bars(first_field_row, frame_count=30, height=576):
    """Yield interlaced frames of a moving bar. `first_field_row` is 0 for top field first, and 1 for bottom."""
    for index in range(frame_count):
        image = draw_moving_bar(2 * index + 1, height)
        image[first_field_row::2] = draw_moving_bar(2 * index, height)[first_field_row::2]
        yield image


def write_video(
    path, images, rate=30, codec="libx264", times=None, configure_stream=None, options=None, pixel_format="yuv420p"
):
    """Encode RGB `images` to `path`, and return it. `times` overrides `rate` with a time in seconds per image."""
    images = iter(images)
    first_image = next(images)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, options or ({"preset": "ultrafast"} if codec == "libx264" else {}))
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *first_image.shape[:2], pixel_format
        if times is not None:
            encoder.time_base = Fraction(1, 1000)
        if configure_stream:
            configure_stream(stream)
        for index, image in enumerate(chain([first_image], images)):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


class MjpegTestServer:
    """The synthetic speaker as an MJPEG stream on loopback. `state` is on, off, denied or frozen."""

    def __init__(self, needs_login=False, speaker=None):
        self.needs_login = needs_login
        self.speaker, self.state, self.request_count = speaker or SyntheticSpeaker(seed=7), "on", 0
        self._frame_iterator, self._lock = self.speaker.frames(), threading.Lock()
        self.time, self.last_request, server = 0.0, None, self  # `asked` is the last request's path and login

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.request_count += 1
                server.last_request = self.path, b64decode(self.headers.get("Authorization", "")[6:]).decode()
                if server.needs_login and not server.last_request[1]:
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="phone"')
                    self.end_headers()
                    return
                if server.state in ("off", "denied"):
                    self.send_error(403 if server.state == "denied" else 503)
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                try:
                    server.write_frames(self.wfile)
                except OSError:
                    return

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.name = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.name}/video"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def write_frames(self, output):
        next_frame_time = time.monotonic()
        while self.state in ("on", "frozen"):
            next_frame_time = max(next_frame_time + 1 / 30, time.monotonic())
            time.sleep(max(next_frame_time - time.monotonic(), 0))
            if self.state == "on":
                with self._lock:
                    self.time, rgb = next(self._frame_iterator)
                jpeg = cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()
                output.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.state = "off"
        self._server.shutdown()
        self._server.server_close()
