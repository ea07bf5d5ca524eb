"""Start the app on loopback."""

import socket
import webbrowser

import numpy as np
import uvicorn

from voxpath.app.server import create_app
from voxpath.audio.sound import Sound
from voxpath.audio.synthesis import synthesise_vowel
from voxpath.detector.predict import Detector
from voxpath.errors import ConfigError
from voxpath.parts import Part
from voxpath.reports.assessment import Recording, assess

_RATE = 44_100


def serve(model: Detector, port: int, *, browser: bool) -> None:
    """Until Ctrl-C. A `port` of 0 takes any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise ConfigError(f"port {port} cannot be used ({error}); give another --port") from error
    port = listener.getsockname()[1]
    _warm_up(model)
    url = f"http://127.0.0.1:{port}/"
    print(f"voxpath is ready, until Ctrl-C: {url}", flush=True)
    if browser:
        webbrowser.open(url)
    config = uvicorn.Config(create_app(model, port), log_level="warning", ws="none")
    uvicorn.Server(config).run([listener])


def _warm_up(model: Detector) -> None:
    """Load the compiled code on a synthetic voice, so that the first patient does not wait for it."""
    voice = synthesise_vowel(150, rate=_RATE, seconds=2).sound.samples
    hiss = np.random.default_rng(0).normal(0, 2e-3, len(voice))
    sound = Sound((voice + hiss).astype(np.float32), _RATE)
    part = Part.of(None, ["0:1:a", "1:2:speech"])
    assess(model, "", None, [Recording(sound, part)], {"age": 50, "sex": "f"})
