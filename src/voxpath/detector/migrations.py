"""Bring the cards and weights of earlier model formats to today's layout."""

from typing import Any

import msgspec
import numpy as np

from voxpath.arrays import Arrays, nest, part
from voxpath.detector.heads import head_for
from voxpath.hearing.take import Need
from voxpath.models.kernel_machine import kernel_state


def migrate(card: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The same model as this release would have saved it."""
    if card["format"] < 2:
        return _card_from_format_1(card), _weights_from_format_1(arrays, card["method"]["kind"])
    return card, arrays


def _card_from_format_1(card: dict[str, Any]) -> dict[str, Any]:
    """A model was a single head, with classes only."""
    card = dict(card)
    needs = {
        name: Need(kind=each["kind"], bandwidth_hz=0) for name, each in card["utterances"].items()
    }
    own = {"methods": {"classes": card.pop("method")}, "validated": {"clean": card["validated"]}}
    return card | {"heads": [msgspec.to_builtins(head_for(needs)) | own]}


def _weights_from_format_1(arrays: Arrays, kind: str) -> Arrays:
    """The transform was called `encoder`, and a kernel's linear part was spread over its rows."""
    model = part("model", arrays)
    if "kernel" in model:
        gamma, linear = model["kernel"]
        model = kernel_state(
            model["landmarks"], model["coefficients"], model["bias"], gamma, linear
        )
    if kind == "ridge":  # all inputs counted alike
        model["relevance"] = np.ones(model["landmarks"].shape[1], np.float32)
    fitted = (
        nest("transform", part("encoder", arrays))
        | nest("model", model)
        | nest("policy", part("policy", arrays))
    )
    return nest("0.classes", fitted)
