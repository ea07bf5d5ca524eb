"""Conditional GANs over feature rows, many at once in one Lightning fit.

Each GAN has its own slice of every weight tensor, and the random draws do not depend on the data,
so a GAN's result depends on its own training set and the seed alone.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor
from torch.nn import functional

from voxpath.arrays import Array, Arrays, balanced_weights

NOISE = 8
HIDDEN = 32
BATCH = 64
_UPDATES = 100


class _Networks(torch.nn.Module):
    """`copies` perceptrons with two hidden layers that start out identical."""

    def __init__(self, copies: int, inputs: int, outputs: int, random: torch.Generator) -> None:
        super().__init__()
        self.layers = []
        for i, (fan_in, fan_out) in enumerate(pairwise([inputs, HIDDEN, HIDDEN, outputs])):
            start = torch.randn(fan_in, fan_out, generator=random) / fan_in**0.5
            weight = torch.nn.Parameter(start.repeat(copies, 1, 1))
            bias = torch.nn.Parameter(torch.zeros(copies, 1, fan_out))
            self.register_parameter(f"weight{i}", weight)
            self.register_parameter(f"bias{i}", bias)
            self.layers.append((weight, bias))

    def forward(self, x: Tensor, *, frozen: bool = False) -> Tensor:
        for i, (weight, bias) in enumerate(self.layers):
            x = functional.leaky_relu(x, 0.2) if i else x
            x = (
                torch.baddbmm(bias.detach(), x, weight.detach())
                if frozen
                else torch.baddbmm(bias, x, weight)
            )
        return x


class ConditionalGans(LightningModule):
    """`batches` has shape (steps, GANs, BATCH) and indexes `table`: features, then conditions."""

    def __init__(self, table: Tensor, batches: Tensor, features: int, seed: int) -> None:
        super().__init__()
        self.table, self.batches, self.features = table, batches, features
        self.automatic_optimization = False
        self.random = torch.Generator().manual_seed(seed)
        copies, width = batches.shape[1], table.shape[1]
        self.generator = _Networks(copies, NOISE + width - features, features, self.random)
        self.discriminator = _Networks(copies, width, 1, self.random)
        self.losses = torch.zeros(len(batches), 2, copies)
        self.signs = torch.tensor([-1.0, 1.0]).repeat_interleave(BATCH)[:, None]

    def training_step(self, first: int) -> None:
        """Many updates per batch, since Lightning's own work on one takes as long as an update."""
        (optimiser,) = self.trainer.optimizers
        for step in range(first, min(first + _UPDATES, len(self.batches))):
            optimiser.zero_grad()
            torch.autograd.backward(self._loss(step))
            optimiser.step()

    def _loss(self, step: int) -> Tensor:
        real = self.table[self.batches[step]]
        conditions = real[..., self.features :]
        noise = torch.randn(BATCH, NOISE, generator=self.random).expand(len(real), -1, -1)
        fake = torch.cat([self.generator(torch.cat([noise, conditions], 2)), conditions], 2)
        verdicts = self.discriminator(torch.cat([real, fake.detach()], 1))
        judge = 2 * functional.softplus(verdicts * self.signs).mean(dim=(1, 2))  # minus Eq. 1
        forger = functional.softplus(-self.discriminator(fake, frozen=True)).mean(dim=(1, 2))
        losses = torch.stack([judge, forger])
        self.losses[step] = losses.detach()
        return losses.sum()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups = [
            {"params": self.generator.parameters(), "lr": 5e-4},
            {"params": self.discriminator.parameters(), "lr": 2e-3},
        ]
        return torch.optim.Adam(groups, betas=(0.5, 0.999), fused=True)


def generate(
    sets: Sequence[tuple[Array, Array, Array, Array]], *, steps: int, seed: int
) -> list[Arrays]:
    """Train one GAN per (x, y, metadata, rows wanted of each class).

    Each result has the synthetic `x` and `y`, and the `losses`. Features and metadata should be
    standardised. Metadata for new rows comes from real rows of the same class.
    """
    classes = max(int(y.max()) for _, y, *_ in sets) + 1
    tables = [np.hstack([x, np.eye(classes)[y], metadata]) for x, y, metadata, _ in sets]
    draws = np.random.default_rng(seed).random((steps, BATCH))
    batches, offset = [], 0
    for _, y, *_ in sets:
        cumulative = np.cumsum(balanced_weights(y))
        batches.append(offset + np.searchsorted(cumulative, draws * cumulative[-1]))
        offset += len(y)
    features = sets[0][0].shape[1]
    table = torch.tensor(np.vstack(tables), dtype=torch.float32)
    gans = ConditionalGans(table, torch.from_numpy(np.stack(batches, axis=1)), features, seed)
    with _quietly_on_one_thread():
        trainer = Trainer(
            accelerator="cpu",
            devices=1,
            max_epochs=1,
            barebones=True,
            plugins=[LightningEnvironment()],
        )
        trainer.fit(gans, range(0, steps, _UPDATES))
    results = []
    for i, ((x, y, _, wanted), rows) in enumerate(zip(sets, tables, strict=True)):
        random = np.random.default_rng([seed, 1])
        like = np.concatenate(
            [random.choice(np.flatnonzero(y == k), n) for k, n in enumerate(wanted)]
        )
        inputs = np.hstack([random.standard_normal((len(like), NOISE)), rows[like, features:]])
        with torch.no_grad():
            new = gans.generator(
                torch.tensor(inputs, dtype=torch.float32).expand(len(sets), -1, -1)
            )
        bounded = new[i].numpy().astype(np.float64).clip(x.min(axis=0), x.max(axis=0))
        results.append({"x": bounded, "y": y[like], "losses": gans.losses[:, :, i].numpy()})
    return results


@contextmanager
def _quietly_on_one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and a run makes dozens of fits."""
    threads, silenced = torch.get_num_threads(), logging.root.manager.disable
    torch.set_num_threads(1)
    logging.disable(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    finally:
        torch.set_num_threads(threads)
        logging.disable(silenced)
