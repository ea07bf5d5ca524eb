"""PhysioNet WFDB records: a text header (`.hea`) beside raw samples (`.dat`)."""

from pathlib import Path

import numpy as np

from voxpath.audio.sound import Sound, check_limits, from_array
from voxpath.errors import AudioError

SUFFIXES = (".hea", ".dat")
_TYPES = {"16": "<i2", "32": "<i4", "61": ">i2"}


def record_files(path: Path) -> tuple[Path, Path]:
    """The header and the sample file of the record that `path` is one of."""
    header, data = (path.with_suffix(s.upper() if path.suffix.isupper() else s) for s in SUFFIXES)
    return header, data


def read_wfdb(path: Path) -> Sound:
    """Read the first signal of a record, given either of its files."""
    header, data = record_files(path)
    for file in (header, data):
        if not file.is_file():
            raise AudioError(f"the WFDB record lacks {file.name}")
    try:
        with header.open(encoding="latin-1") as text:
            lines = [line.split() for line in text.read(65_536).splitlines()]
        record, signal, *_ = (line for line in lines if line and not line[0].startswith("#"))
        channels, rate = int(record[1]), float(record[2].split("/")[0])
        stated = int(record[3]) if len(record) > 3 else 0
        storage = signal[1]
    except (ValueError, IndexError) as error:
        raise AudioError("malformed WFDB header") from error
    if storage not in _TYPES:
        raise AudioError(f"WFDB format {storage} is not one of {', '.join(_TYPES)}")
    dtype = np.dtype(_TYPES[storage])
    check_limits(stated, rate, channels)
    present = data.stat().st_size // (dtype.itemsize * channels)
    frames = stated if stated > 0 else present
    check_limits(frames, rate)
    if present < frames:
        raise AudioError(f"truncated WFDB record: {present} of {frames} samples")
    return from_array(np.fromfile(data, dtype, frames * channels)[::channels], rate)
