"""Statistics of the hidden states of a Hugging Face speech encoder."""

import hashlib
import json
import math
import sys
import threading
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from voxpath.arrays import Array, Arrays
from voxpath.errors import ConfigError
from voxpath.features.extractor import Extractor, register
from voxpath.features.voice import RATE, Voice

_CHUNK = 10 * RATE
_CONFIGS = ("config.json", "preprocessor_config.json")
_FILES = [*_CONFIGS, "model*.safetensors", "model*.index.json"]
_LOADING = threading.Lock()


@register
class Embedding(Extractor, frozen=True):
    """`values`: the mean and standard deviation over time of each of `layers`."""

    kind: ClassVar[str] = "Embedding"
    version: ClassVar[int] = 1
    top_hz: ClassVar[float] = RATE / 2

    model: str = "facebook/wav2vec2-base-960h"
    """A name on the Hugging Face Hub, or a folder. The weights must be safetensors."""
    layers: Annotated[tuple[Annotated[int, Meta(ge=0)], ...], Meta(min_length=1)] = (2, 3)
    """0 is the input of the first transformer layer. Later layers are never built."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    fingerprint: str = ""
    """Set by `pinned`, so that other weights under the same name are noticed."""
    config_fingerprint: str = ""
    """The same for the encoder's settings, which change its output as much."""

    def pinned(self) -> "Embedding":
        """Fetch the encoder if need be, and fix everything that its output depends on."""
        folder = _locate(self.model)
        weights, config = _weights_digest(folder), _config_digest(folder)
        if self.fingerprint not in ("", weights) or self.config_fingerprint not in ("", config):
            raise ConfigError(f"{self.model} is not the encoder that this model was trained with")
        precision = _fastest_precision() if self.precision == "auto" else self.precision
        model = str(folder.resolve()) if Path(self.model).is_dir() else self.model
        return replace(
            self, model=model, precision=precision, fingerprint=weights, config_fingerprint=config
        )

    def at_hand(self) -> bool:
        """Whether it can be loaded without a download."""
        return _local_folder(self.model) is not None

    def load(self) -> "_Encoder":
        """Once in each process."""
        with _LOADING:
            return _load(self)

    def __call__(self, voice: Voice) -> Arrays:
        encoder = self.load()
        chunks = np.array_split(0.1 * voice.signal, math.ceil(len(voice.signal) / _CHUNK))
        frames, sums = 0, np.zeros(1)
        for chunk in chunks:
            states = encoder.hidden_states(chunk, self.layers).astype(np.float64)
            frames += states.shape[1]
            sums = sums + np.array([states.sum(axis=1), (states**2).sum(axis=1)])
        mean, square = sums / frames
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        return {"values": np.hstack([mean, spread], dtype=np.float32).ravel()}


class _Encoder:
    def __init__(self, settings: Embedding) -> None:
        import torch
        import transformers
        from torch.nn.utils import parametrize

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        folder = _locate(settings.model)
        safe: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        config = transformers.AutoConfig.from_pretrained(folder, **safe)
        if max(settings.layers) > config.num_hidden_layers:
            raise ConfigError(f"{settings.model} has only {config.num_hidden_layers} layers")
        config.num_hidden_layers = max(*settings.layers, 1)
        if config.is_encoder_decoder:
            config.decoder_layers = 0
        self.whisper = config.model_type == "whisper"
        self.front = transformers.AutoFeatureExtractor.from_pretrained(folder, **safe)
        model = transformers.AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, **safe
        )
        network = model.get_encoder() if config.is_encoder_decoder else model
        for module in list(network.modules()):
            if parametrize.is_parametrized(module, "weight"):  # else recomputed on every call
                parametrize.remove_parametrizations(module, "weight")
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.dtype = getattr(torch, settings.precision)
        self.network = network.to(self.device, self.dtype).eval()

    def hidden_states(self, signal: Array, layers: tuple[int, ...]) -> Array:
        """Shape (layers, frames, width)."""
        import torch

        inputs = self.front(signal, sampling_rate=RATE, padding=False, return_tensors="pt")
        x = inputs[self.front.model_input_names[0]].to(self.device, self.dtype)
        with torch.inference_mode():
            if self.whisper:
                states = self._unpadded_whisper(x)
            else:
                states = self.network(x, output_hidden_states=True).hidden_states
            return torch.cat([states[i] for i in layers]).float().cpu().numpy()

    def _unpadded_whisper(self, mel: Any) -> list[Any]:
        """Whisper's own forward pass insists on 30 s, nearly all of which would be padding."""
        from torch.nn.functional import gelu

        x = gelu(self.network.conv2(gelu(self.network.conv1(mel)))).transpose(1, 2)
        states = [x + self.network.embed_positions.weight[: x.shape[1]]]
        for layer in self.network.layers:
            states.append(layer(states[-1], None))
        return states


@lru_cache(maxsize=2)
def _load(settings: Embedding) -> _Encoder:
    try:
        return _Encoder(settings.pinned())
    except (OSError, ValueError, AttributeError) as error:
        raise ConfigError(
            f"{settings.model} cannot be used as a speech encoder: {error}"
        ) from error


def _hub() -> Any:
    try:
        import huggingface_hub
        import transformers  # noqa: F401
    except ImportError as error:
        raise ConfigError("the embedding method needs the `embedding` extra of voxpath") from error
    return huggingface_hub


def _local_folder(model: str) -> Path | None:
    """None if the encoder is neither a folder nor in the Hub's cache."""
    if Path(model).is_dir():
        return Path(model)
    try:
        cached = _hub().try_to_load_from_cache(model, "model.safetensors")
    except ValueError as error:
        raise _unavailable(model, error) from error
    # Another program may have fetched the weights without all their settings.
    whole = isinstance(cached, str) and all(Path(cached).with_name(n).exists() for n in _CONFIGS)
    return Path(cached).parent if whole else None


def _locate(model: str) -> Path:
    """The encoder's folder, downloaded if need be."""
    hub, folder = _hub(), _local_folder(model)
    if folder is None:
        print(f"Downloading the encoder {model} from Hugging Face", file=sys.stderr)
        try:
            folder = Path(hub.snapshot_download(model, allow_patterns=_FILES))
        except Exception as error:  # the Hub client's errors share no base class
            raise _unavailable(model, error) from error
    if not any(folder.glob("*.safetensors")):
        raise ConfigError(f"{model} has no safetensors weights")
    return folder


def _unavailable(model: str, cause: Exception) -> ConfigError:
    return ConfigError(f"{model} is not a folder and could not be downloaded: {cause}")


def _weights_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        digest.update(_file_digest(path.resolve(), path.stat().st_mtime_ns))
    return digest.hexdigest()


@lru_cache
def _file_digest(path: Path, modified: int) -> bytes:
    """`modified` is an argument so that a changed file is read again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _config_digest(folder: Path) -> str:
    """Of the settings, and not of their layout or the release that wrote them."""
    configs = []
    for name in _CONFIGS:
        try:
            configs.append(json.loads((folder / name).read_bytes()) | {"transformers_version": ""})
        except (OSError, ValueError, TypeError) as error:
            raise ConfigError(f"{folder / name}: missing, or not an encoder's settings") from error
    return hashlib.sha256(json.dumps(configs, sort_keys=True).encode()).hexdigest()


def _fastest_precision() -> Literal["float32", "bfloat16"]:
    import torch

    native = not torch.cuda.is_available() and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"
