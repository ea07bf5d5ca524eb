"""The inputs of Chui et al.: f0, jitter, shimmer and de Krom's HNR."""

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.clinical import Clinical, measure_columns
from voxpath.features.extractor import Extractor
from voxpath.methods.base import Rows
from voxpath.models.scaling import fit_scaler, scale

NAMES = ["f0", "jitter", "shimmer", "HNR"]
_COLUMNS = measure_columns("f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_de_krom_db")
# A voice too irregular to measure belongs with the worst measured ones, not with the typical.
_FILL_QUANTILES = np.array([0.5, 0.99, 0.99, 0.01])


class FourMeasures:
    """The transform of every method that takes these measures, for each utterance in turn."""

    __slots__ = ()

    def extractors(self) -> tuple[Extractor, ...]:
        return (Clinical(),)

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        x = _log_measures(rows)
        return fit_scaler(x, np.resize(_FILL_QUANTILES, x.shape[1]))

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        return scale(learned, _log_measures(rows), 4)

    def input_names(self, utterances: int) -> list[str]:
        return NAMES * utterances


def _log_measures(rows: Rows) -> Array:
    x = rows.values(Clinical())[:, :, _COLUMNS]
    x[:, :, :3] = np.log(x[:, :, :3] + 1e-3)
    return x.reshape(len(x), -1)
