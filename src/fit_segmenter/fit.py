"""Fit the network of `voxpath.segmentation.network` with torch."""

import numpy as np
import torch
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from tqdm import trange

from voxpath.arrays import Array, Arrays
from voxpath.parts import KINDS
from voxpath.segmentation.cues import COUNT
from voxpath.segmentation.network import DILATIONS

from .clips import Pools
from .scenes import UNKNOWN, scene

_WIDTH = 64
_ROW_FRAMES = 512
_SHARD_ROWS = 500
_BATCH = 16
_OUTSIDE = -2
"""Marks the frames between two scenes of a row, which the network must not hear across."""


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(COUNT, _WIDTH, 1)
        self.layers = nn.ModuleList(
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=step, dilation=step) for step in DILATIONS
        )
        self.last = nn.Conv1d(_WIDTH, len(KINDS), 1)

    def forward(self, cues: Tensor, inside: Tensor) -> Tensor:
        hidden = self.first(cues).relu() * inside
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu() * inside
        scores: Tensor = self.last(hidden)
        return scores


def make_rows(pools: Pools, shards: int, jobs: int) -> tuple[Array, Array]:
    """Scenes laid end to end: cues of shape (rows, frames, cues), and their classes."""
    made = Parallel(jobs, max_nbytes=None)(delayed(_shard)(pools, seed) for seed in range(shards))
    cues, classes = map(np.concatenate, zip(*made, strict=True))
    return cues, classes


def _shard(pools: Pools, seed: int) -> tuple[Array, Array]:
    random, frames = np.random.default_rng(seed), _SHARD_ROWS * _ROW_FRAMES
    cues, classes = np.zeros((frames, COUNT), np.float16), np.full(frames, _OUTSIDE, np.int8)
    position = 0
    with threadpool_limits(1):
        while position < frames:
            x, y = (each[: frames - position] for each in scene(random, pools))
            cues[position : position + len(x)], classes[position : position + len(x)] = x, y
            position += len(x) + max(DILATIONS)
    return cues.reshape(-1, _ROW_FRAMES, COUNT), classes.reshape(-1, _ROW_FRAMES)


def fit(cues: Array, classes: Array, steps: int, networks: int) -> Arrays:
    """The weights, as `class_probabilities` takes them."""
    fitted = [_fit_one(cues, classes, steps, seed) for seed in range(networks)]
    return {name: np.stack([each[name] for each in fitted]) for name in fitted[0]}


def _fit_one(cues: Array, classes: Array, steps: int, seed: int) -> Arrays:
    torch.manual_seed(seed)
    network, random = _Network(), np.random.default_rng(seed)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=steps, pct_start=0.1
    )
    for _ in trange(steps, desc="Fitting", mininterval=10):
        rows = random.integers(len(cues), size=_BATCH)
        x = torch.from_numpy(cues[rows]).float().transpose(1, 2)
        y = torch.from_numpy(classes[rows]).long()
        scores = network(x, (y != _OUTSIDE)[:, None].float())
        each = scores.log_softmax(dim=1)
        either = each[:, 1:3].logsumexp(dim=1, keepdim=True)  # the scenes' last class
        loss = nn.functional.nll_loss(
            torch.cat([each, either], dim=1), y.clamp(min=UNKNOWN), ignore_index=UNKNOWN
        )
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return {
        name.replace("layers.", "layer"): np.atleast_2d(value.half().numpy().T.squeeze())
        for name, value in network.state_dict().items()
    }
