"""Synthetic voices, for trying voxpath without a corpus. They say nothing about real patients."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
import soundfile
from msgspec import Meta

from voxpath.cache import digest
from voxpath.corpora.base import Corpus, Listing
from voxpath.files import write_atomically
from voxpath.settings import Count
from voxpath.versions import source_digest
from voxpath.visits import Visit

# Typical jitter (%), shimmer (dB), HNR (dB) and age. Speakers scatter enough for classes to overlap.
_TYPICAL = {"": (0.4, 0.25, 25, 40), "rough": (0.9, 0.45, 21, 48), "breathy": (0.5, 0.33, 16, 48)}
_ORDER = ("", "rough", "", "breathy", "", "rough", "")


class Demo(Corpus, frozen=True, tag="demo"):
    """Healthy, rough and breathy /a/ vowels. Every tenth speaker has two visits."""

    credit: ClassVar[str] = "Synthetic voices from voxpath's source-filter generator."
    synthetic: ClassVar[bool] = True

    speakers: Count = 140
    seed: Annotated[int, Meta(ge=0)] = 0

    @property
    def folder(self) -> Path:
        """In the working folder, since `VOXPATH_DATA` may be read-only."""
        return Path("data", "demo" if self.seed == 0 else f"demo-{self.seed}")

    def present(self) -> bool:
        label = self.folder / "SYNTHETIC.txt"
        complete = all(visit.recordings["a_n"].exists() for visit, _ in self._plan())
        return complete and label.exists() and label.read_text() == self._label()

    def download(self, utterances: Sequence[str]) -> None:
        from voxpath.audio.synthesis import synthesise_vowel

        for seed, (visit, (f0, jitter, shimmer, hnr, tract)) in enumerate(self._plan()):
            sound = synthesise_vowel(
                f0, jitter_pct=jitter, shimmer_db=shimmer, hnr_db=hnr, tract_scale=tract, seed=seed
            ).sound
            wav = io.BytesIO()
            soundfile.write(wav, sound.samples, sound.rate, format="WAV")
            write_atomically(visit.recordings["a_n"], wav.getvalue())
        write_atomically(self.folder / "SYNTHETIC.txt", self._label().encode())

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        return Listing([visit for visit, _ in self._plan()])

    def _label(self) -> str:
        return f"{self.credit}\nGenerator: {digest(self, source_digest('audio', 'corpora'))}\n"

    def _plan(self) -> list[tuple[Visit, list[float]]]:
        """Each visit with its f0, jitter, shimmer, HNR and vocal tract scale."""
        plan: list[tuple[Visit, list[float]]] = []
        for speaker in range(self.speakers):
            random = np.random.default_rng([self.seed, speaker])
            diagnosis, female = _ORDER[speaker % len(_ORDER)], random.random() < 0.5
            jitter, shimmer, hnr, age = _TYPICAL[diagnosis]
            typical = np.array(
                [205 if female else 120, jitter, shimmer, hnr, 1.12 if female else 1]
            )
            own = typical * random.lognormal(0, [0.12, 0.4, 0.35, 0.17, 0.04])
            age = round(float(np.clip(random.normal(age, 14), 18, 85)))
            visits = 2 if speaker % 10 == 9 else 1
            for _ in range(visits):
                name = f"synthetic-{len(plan) + 1:03}"
                visit = Visit(
                    id=name,
                    speaker=f"speaker-{speaker + 1:03}",
                    diagnoses=(diagnosis,) if diagnosis else (),
                    recordings={"a_n": self.folder / f"{name}.wav"},
                    age=age,
                    sex="f" if female else "m",
                    corpus="demo",
                )
                plan.append((visit, (own * random.lognormal(0, 0.02, 5)).tolist()))
        return plan
