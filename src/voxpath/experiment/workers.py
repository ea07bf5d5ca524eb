"""Start a run's workers early: their libraries take as long to load as this process's do."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from voxpath.errors import ConfigError
from voxpath.experiment.settings import Experiment
from voxpath.parallel import warming, workers
from voxpath.settings import parse_kind


@contextmanager
def workers_for(settings: Experiment) -> Iterator[None]:
    """The block's jobs run on workers that get ready while the block sets the run up."""
    trained = [] if settings.validation else list(settings.methods.values())
    with (
        workers(settings.jobs, settings.dask_scheduler),
        warming(partial(_load_libraries, trained)),
    ):
        yield


def _load_libraries(methods: list[dict[str, Any]]) -> None:
    """Theirs; and whatever they are, a worker will run compiled loops and draw figures."""
    import numpy as np

    from voxpath.features.frames import hann, spectrogram
    from voxpath.methods.base import Method
    from voxpath.reports.canvas import render

    spectrogram(np.zeros(4, np.float32), hann(4), 4, 4)
    render(lambda figure: None)
    for method in methods:
        with suppress(ConfigError):  # the run itself reports bad settings
            parse_kind(method, Method, "").load_libraries()
