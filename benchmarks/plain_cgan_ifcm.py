"""`svd_multiclass` with `cgan_ifcm`, written plainly: Praat, NumPy and one default Lightning fit per split.

It has the same folds, trials, network sizes and steps as voxpath, and uses every core.
"""

import joblib
import lightning
import numpy as np
import optuna
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score
from torch import nn
from torch.nn.functional import softplus

from benchmarks.peers import praat_sound, praat_voice_report
from voxpath.cli.config import compose
from voxpath.experiment.setup import set_up
from voxpath.metrics import tnr_tpr, uar
from voxpath.splits import speaker_folds


def features(path):
    lines = dict(
        line.strip().split(": ", 1)
        for line in praat_voice_report(praat_sound(path)).splitlines()
        if ": " in line
    )
    names = (
        "Median pitch",
        "Jitter (local)",
        "Shimmer (local, dB)",
        "Mean harmonics-to-noise ratio",
    )
    values = [
        float(lines[name].split()[0].strip("%").replace("--undefined--", "nan")) for name in names
    ]
    return [*np.log(values[:3]), values[3]]


def network(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 32),
        nn.LeakyReLU(0.2),
        nn.Linear(32, 32),
        nn.LeakyReLU(0.2),
        nn.Linear(32, outputs),
    )


class Gan(lightning.LightningModule):
    def __init__(self, table):
        super().__init__()
        self.table, self.automatic_optimization = table, False
        self.generator, self.discriminator = (
            network(table.shape[1] + 4, 4),
            network(table.shape[1], 1),
        )

    def forward(self, conditions):
        return self.generator(torch.cat([torch.randn(len(conditions), 8), conditions], 1))

    def training_step(self, _):
        real = self.table[torch.randint(len(self.table), (64,))]
        fake = torch.cat([self(real[:, 4:]), real[:, 4:]], 1)
        losses = {
            "judge": lambda: (
                softplus(-self.discriminator(real)) + softplus(self.discriminator(fake.detach()))
            ).mean(),
            "forger": lambda: softplus(-self.discriminator(fake)).mean(),
        }
        for optimiser, (name, compute) in zip(self.optimizers(), losses.items(), strict=True):
            optimiser.zero_grad()
            self.manual_backward(loss := compute())
            optimiser.step()
            self.log(name, loss, batch_size=64)

    def configure_optimizers(self):
        return [
            torch.optim.Adam(part.parameters(), 1e-3)
            for part in (self.discriminator, self.generator)
        ]


def balanced(x, y, metadata, steps):
    gan = Gan(torch.tensor(np.hstack([x, np.eye(4)[y], metadata]), dtype=torch.float32))
    lightning.Trainer(max_epochs=1).fit(gan, range(steps))
    random, counts = np.random.default_rng(0), np.bincount(y)
    like = np.concatenate(
        [
            random.choice(np.flatnonzero(y == k), min(n, counts.max() - n))
            for k, n in enumerate(counts)
        ]
    )
    x = np.vstack([x, gan(gan.table[like, 4:]).detach().numpy()])
    return x, np.append(y, y[like]), KDTree(x).query(x, 11, p=np.inf)[1][:, 1:]


def ifcm(training, new, clusters, omega_n, omega_0):
    x, y, neighbours = training

    def memberships(points, near, known=None):
        plain = 1 / (cdist(points, centres, "sqeuclidean") + 1e-12)
        plain /= plain.sum(axis=1, keepdims=True)
        u = (
            (plain if known is None else known)[near].mean(axis=1) * plain
        ) ** omega_n * plain**omega_0
        return plain, u / u.sum(axis=1, keepdims=True)

    centres, u = x[np.random.default_rng(0).permutation(len(x))[:clusters]], 0
    for _ in range(40):
        before, (plain, u) = u, memberships(x, neighbours)
        centres = u.T**2 @ x / (u**2).sum(axis=0)[:, None]
        if (change := np.abs(u - before).max()) < 1e-3:
            break
    classes = u.T @ np.eye(4)[y] / u.sum(axis=0)[:, None]
    scores = memberships(new, KDTree(x).query(new, 10, p=np.inf)[1], plain)[1] @ classes
    return (
        (scores / np.bincount(y)).argmax(axis=1),
        calinski_harabasz_score(x, u.argmax(axis=1)),
        -change,
    )


def one_fold(x, y, speakers, metadata, train, settings):
    x = np.nan_to_num((x - np.nanmean(x[train], axis=0)) / np.nanstd(x[train], axis=0))
    inner = np.full(len(y), -1)
    inner[train] = speaker_folds(speakers[train], y[train], settings.cv.inner_folds, 0)
    parts = [train & (inner != k) for k in range(settings.cv.inner_folds)] + [train]
    *sets, whole = (
        balanced(x[p], y[p], metadata[p], settings.methods["cgan_ifcm"]["gan_steps"]) for p in parts
    )

    def objective(trial):
        chosen = (
            trial.suggest_int("clusters", 3, 10),
            trial.suggest_float("omega_n", 0, 3),
            trial.suggest_float("omega_0", 0.5, 3),
        )
        results = [ifcm(each, x[inner == k], *chosen) for k, each in enumerate(sets)]
        return np.mean(
            [[*tnr_tpr(y[inner == k], p, 4), *rest] for k, (p, *rest) in enumerate(results)], axis=0
        ).tolist()

    study = optuna.create_study(
        directions=["maximize"] * 4, sampler=optuna.samplers.TPESampler(seed=0)
    )
    study.optimize(objective, settings.search.trials)
    best = max(study.best_trials, key=lambda trial: sum(trial.values[:2]))
    return ifcm(whole, x, **best.params)[0]


def main():
    settings = compose(["+experiment=svd_multiclass"])
    chosen, parallel = set_up(settings).dataset, joblib.Parallel(-1)
    x = np.array(
        parallel(joblib.delayed(features)(visit.recordings["phrase"]) for visit in chosen.visits)
    )
    metadata = np.array([[visit.age / 20 - 2, visit.sex == "m"] for visit in chosen.visits])
    fold = speaker_folds(chosen.speakers, chosen.y, settings.cv.folds, 0)
    folds = range(settings.cv.folds + 1)  # the last holds nobody out: the model to ship
    choices = parallel(
        joblib.delayed(one_fold)(x, chosen.y, chosen.speakers, metadata, fold != k, settings)
        for k in folds
    )
    print("UAR", uar(chosen.y, np.array(choices)[fold, np.arange(len(fold))]))
