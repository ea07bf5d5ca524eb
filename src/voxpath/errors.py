"""The exceptions that voxpath raises on purpose."""


class VoxpathError(Exception):
    """A problem the user can fix. The message names the input and the cause."""


class AudioError(VoxpathError):
    """A recording cannot be read, or holds nothing to analyse."""


class ConfigError(VoxpathError):
    """An option is unknown, out of range or does not suit the data."""


class CorpusError(VoxpathError):
    """A corpus or its table is missing, malformed or too small."""


class ModelError(VoxpathError):
    """A saved model is damaged or was written by a newer release."""


class TrackingError(VoxpathError):
    """The MLflow store cannot be reached or written."""
