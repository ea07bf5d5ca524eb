"""Bring the weights of earlier model formats to today's layout."""

from voxpath.arrays import Arrays, nest, part
from voxpath.models.kernel_machine import kernel_state


def migrate(arrays: Arrays, format: int) -> Arrays:
    """The same model as this release would have saved it."""
    if format < 2:
        arrays = _from_format_1(arrays)
    return arrays


def _from_format_1(arrays: Arrays) -> Arrays:
    """The transform was called `encoder`, and a kernel's linear part was spread over its rows."""
    model = part("model", arrays)
    if "kernel" in model:
        gamma, linear = model["kernel"]
        model = kernel_state(
            model["landmarks"], model["coefficients"], model["bias"], gamma, linear
        )
    return (
        nest("transform", part("encoder", arrays))
        | nest("model", model)
        | nest("policy", part("policy", arrays))
    )
