"""MP3, the sound tracks of videos, and whatever else libsndfile cannot read whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import av
from av.container import InputContainer

from voxpath.arrays import Array
from voxpath.audio.sound import MAX_SECONDS, Pick, Sound, check_limits, compressed, from_blocks
from voxpath.errors import AudioError

# Without this list FFmpeg would follow playlists to other files and hosts.
_FORMATS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,dss,dv,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
)
_LOSSLESS = ("pcm_", "flac", "alac", "wavpack", "wmalossless")
_EIGHT_BIT = ("pcm_alaw", "pcm_mulaw", "pcm_u8", "pcm_s8")
_MAX_DAMAGED_SHARE = 0.1
"""Of the track's bytes. A cut-off end loses less; more would leave gaps in the voice."""


def decode_with_ffmpeg(file: BinaryIO, pick: Pick) -> Sound:
    """Decode the first audio track."""
    try:
        track = _Track(file)
        sound = from_blocks(track.decode, track.rate, pick)
    except (av.FFmpegError, ValueError, AttributeError, OSError) as error:
        raise AudioError("corrupt, or not in a supported audio format") from error
    if track.damaged > _MAX_DAMAGED_SHARE * track.size:
        raise AudioError(f"corrupt: {track.damaged / track.size:.0%} of it cannot be decoded")
    if track.damaged:
        sound = replace(sound, flags=(*sound.flags, "damaged stretches were skipped"))
    if track.codec.startswith(_LOSSLESS) and track.codec not in _EIGHT_BIT:
        return sound
    return compressed(sound, track.codec.removeprefix("pcm_"), track.size)


class _Track:
    """`size` and `damaged` count the bytes that `decode` met, and those that it had to skip."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = self.damaged = 0
        with self._open() as container:
            if not container.streams.audio:
                raise AudioError("no audio track")
            stream = container.streams.audio[0]
            self.rate, self.codec = stream.rate, stream.codec_context.codec.canonical_name
            seconds = (container.duration or 0) / av.time_base
            if seconds > MAX_SECONDS and stream.time_base:
                # A streamed file's length is only a guess from its first bit rate.
                ticks = sum(packet.duration or 0 for packet in container.demux(stream))
                seconds = float(ticks * stream.time_base)
            check_limits(seconds * self.rate, self.rate, stream.channels)

    def _open(self) -> InputContainer:
        self._file.seek(0)
        return av.open(
            self._file, "r", options={"format_whitelist": _FORMATS}, metadata_errors="ignore"
        )

    def decode(self) -> Iterator[Array]:
        self.size = self.damaged = 0
        converter = av.AudioResampler(format="fltp", rate=self.rate)
        with self._open() as container:
            for packet in container.demux(container.streams.audio[0]):
                self.size += packet.size
                try:
                    frames = packet.decode()
                except av.InvalidDataError:  # such as the last packet of a cut-off recording
                    self.damaged += packet.size
                    continue
                for frame in frames:
                    for block in converter.resample(frame):
                        yield block.to_ndarray()
