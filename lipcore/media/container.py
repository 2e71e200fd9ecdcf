"""Video files and network streams, decoded by FFmpeg."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _
from lipcore.data.frame import Frame
from lipcore.media.address import STREAM_SCHEMES, parse_address, resembles_address
from lipcore.media.frame_conversion import check_frame_size, convert_frames, set_timestamp
from lipcore.media.image_sequence import decode_images, list_numbered_images
from lipcore.media.source import Source, validate_field_mode, validate_frame_rate
from lipcore.media.timestamps import ArrivalClock

_STREAM_TIMEOUT_S = 4.0
# These formats have no timestamps; FFmpeg would generate them at 25 Hz.
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
# FFmpeg renders these text formats as video.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_STILL_IMAGE_DISPOSITIONS = Disposition.attached_pic | Disposition.timed_thumbnails


def _select_video_stream(container: InputContainer) -> av.VideoStream | None:
    """Return the main video stream, excluding cover art and thumbnails, or None if there is none."""
    if container.format.name in _TEXT_FORMATS:
        return None
    best_stream = container.streams.best("video")
    candidates = [stream for stream in container.streams.video if not stream.disposition & _STILL_IMAGE_DISPOSITIONS]
    return min(candidates, key=lambda stream: (stream.frames == 1, stream is not best_stream), default=None)


def _get_pixel_aspect_ratio(stream: av.VideoStream, declared_size: tuple[int, int]) -> float:
    """Return a pixel's width over its height, clamped to [0.25, 4].

    The container's ratio overrides the codec's, but applies only while frames have `declared_size`.
    """
    codec = stream.codec_context
    ratio = stream.sample_aspect_ratio if (codec.width, codec.height) == declared_size else codec.sample_aspect_ratio
    return min(max(float(ratio or 1), 0.25), 4.0)


class _ContainerSource(Source):
    def __init__(self, name: str, fields: str) -> None:
        self.name, self._field_mode = name, validate_field_mode(fields)

    def _open_container(self) -> InputContainer:
        raise NotImplementedError

    def frames(self) -> Generator[Frame, None, None]:
        try:
            with self._open_container() as container:
                stream = _select_video_stream(container)
                if stream is None:
                    raise SourceError(_("{name} has no video in it").format(name=self.name))
                codec = stream.codec_context
                if codec is None:
                    raise SourceError(_("{name} uses a video codec that cannot be decoded").format(name=self.name))
                declared_size = codec.width, codec.height
                check_frame_size(self.name, *declared_size)
                self.duration = container.duration / av.time_base if container.duration else None
                video_frames = self._decode_video_frames(container, stream)
                yield from convert_frames(
                    video_frames, self._field_mode, lambda: _get_pixel_aspect_ratio(stream, declared_size)
                )
                return
        except (av.FFmpegError, OSError) as error:
            error_message = self._format_error(error)
            # FFmpeg's error contains the full URL. Only its errno and traceback are kept, and the raise is outside the
            # handler so that `__context__` stays empty.
            cause = OSError(error.errno, error.strerror).with_traceback(error.__traceback__)
        raise SourceError(error_message) from cause

    def _format_error(self, error: av.FFmpegError | OSError) -> str:
        if isinstance(error, av.InvalidDataError):
            return _("{name} is not a video, or is damaged or cut short").format(name=self.name)
        if isinstance(error, av.ExitError | av.TimeoutError):
            return _("{name} has stopped sending pictures").format(name=self.name)
        return _("cannot read {name}: {reason}").format(name=self.name, reason=error.strerror)

    def _decode_video_frames(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """Yield the frames of `stream` with increasing timestamps in seconds, skipping undecodable packets."""
        clock = ArrivalClock() if self.live and container.format.name in _UNTIMED_FORMATS else None
        frame_period_s = 1 / float(stream.guessed_rate or 25)
        # As in a media player, a file's times count from its earliest stream, which may be the audio.
        start_time = None if self.live or container.start_time is None else container.start_time / av.time_base
        time_offset = previous_time = None
        is_damaged = False
        for packet in container.demux(stream):
            try:
                video_frames, is_damaged = packet.decode(), packet.is_corrupt or (is_damaged and not packet.size)
            except av.InvalidDataError:  # decoding resumes at the next valid packet
                video_frames, is_damaged = [], True
            for video_frame in video_frames:
                check_frame_size(self.name, video_frame.width, video_frame.height)
                # monotonic() has a resolution of 16 ms on Windows before Python 3.13.
                timestamp = clock.estimate_timestamp(time.perf_counter()) if clock else video_frame.time
                frame_time = 0.0 if previous_time is None else previous_time + frame_period_s
                if timestamp is not None:
                    if previous_time is None and start_time is not None:
                        frame_time = max(timestamp - start_time, 0.0)
                    if time_offset is None or (previous_time is not None and timestamp - time_offset <= previous_time):
                        time_offset = timestamp - frame_time  # the first frame, or a backward timestamp jump
                    frame_time = timestamp - time_offset
                previous_time = frame_time
                yield set_timestamp(video_frame, frame_time)
        if previous_time is None:
            raise SourceError(_("{name} has no pictures that can be decoded").format(name=self.name))
        if self.live:
            raise SourceError(_("{name} has ended").format(name=self.name))
        if is_damaged:
            raise SourceError(
                _("{name} is damaged or cut short after {time:.1f} s").format(name=self.name, time=previous_time)
            )


class VideoFile(_ContainerSource):
    def __init__(self, path: str | os.PathLike[str], fields: str = "auto", rate_hz: float | None = None) -> None:
        """`path` is a video file or a directory of numbered images. Only a directory needs `rate_hz`."""
        super().__init__(os.fspath(path), fields)
        self.path, self._rate_hz = Path(path), None if rate_hz is None else validate_frame_rate(rate_hz)
        if resembles_address(self.name) and not is_recording(self.name):
            raise SourceError(_("there is no such video file; a stream can only be read live"))

    @property
    def label(self) -> str:
        return self.path.name

    def frames(self) -> Generator[Frame, None, None]:
        return self._read_image_sequence() if self.path.is_dir() else super().frames()

    def exceeds_frame_count(self, max_frame_count: int) -> bool:
        """Count packets or image files, since a header's duration and rate can be wrong.

        Deinterlacing can double the count. Frames are decoded only where that decides the result.
        """
        try:
            encoded_frame_count = len(list_numbered_images(self.path)) if self.path.is_dir() else self._count_packets()
        except (av.FFmpegError, OSError):  # `frames` reports these
            return False
        if self._field_mode == "off" or not encoded_frame_count <= max_frame_count < 2 * encoded_frame_count:
            return encoded_frame_count > max_frame_count
        with closing(self.frames()) as frames:
            return next(islice(frames, max_frame_count, None), None) is not None

    def _count_packets(self) -> int:
        with self._open_container() as container:
            stream = _select_video_stream(container)
            return (
                sum(bool(packet.size) and not packet.is_discard for packet in container.demux(stream)) if stream else 0
            )

    def _read_image_sequence(self) -> Generator[Frame, None, None]:
        try:
            images = list_numbered_images(self.path)
            if self._rate_hz is None:
                message = _("{name} is a folder of pictures, which have no times; give their rate, as in --rate 25")
                raise SourceError(message.format(name=self.name))
            self.duration = images[-1][0] / self._rate_hz
            yield from convert_frames(decode_images(images, self._rate_hz), self._field_mode)
        except OSError as error:
            raise SourceError(
                _("cannot read {name}: {reason}").format(name=self.name, reason=error.strerror or error)
            ) from error

    def _open_container(self) -> InputContainer:
        if self.path.stat().st_size == 0:
            raise SourceError(_("{name} is empty").format(name=self.name))
        # The path is absolute, because FFmpeg parses a relative path's prefix before a colon as a protocol.
        # The whitelist keeps a playlist file from opening network connections.
        return av.open(self.path.absolute(), options={"protocol_whitelist": "file"}, metadata_errors="replace")


class PlaybackOptions(NamedTuple):
    """The field mode, and the frame rate of an image sequence, with which recordings are opened."""

    fields: str = "auto"
    rate_hz: float | None = None

    def open_recording(self, path: Path) -> VideoFile:
        return VideoFile(path, *self)


def is_recording(name: str) -> bool:
    """Whether `name` is a file or a directory. Path's methods would raise, quoting it, if it is too long."""
    return os.path.isfile(name) or os.path.isdir(name)  # noqa: PTH112, PTH113


class NetworkStream(_ContainerSource):
    live = True

    def __init__(self, url: str, fields: str = "auto") -> None:
        display_name, self._url = parse_address(url)
        super().__init__(display_name, fields)

    def _open_container(self) -> InputContainer:
        options = {
            "protocol_whitelist": ",".join([*STREAM_SCHEMES, "tls", "rtp", "crypto", "httpproxy"]),
            "analyzeduration": "200000",
            "fpsprobesize": "0",
            "rtsp_flags": "prefer_tcp",  # firewalls drop UDP silently; UDP remains the fallback
        }
        return av.open(self._url, options=options, timeout=_STREAM_TIMEOUT_S, metadata_errors="replace")
