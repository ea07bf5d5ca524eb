"""What the app answers, made by the functions behind `report`."""

import base64
import datetime
import io
from typing import Annotated

import msgspec
import numpy as np
import soundfile
from msgspec import Meta

from voxpath.audio.sound import MAX_BYTES, resample
from voxpath.detector.predict import Detector, Options
from voxpath.errors import AudioError, ConfigError
from voxpath.features.analysis import Analysis
from voxpath.features.voice import RATE
from voxpath.hearing.session import listen
from voxpath.parts import Part
from voxpath.reports.assessment import Recording, assess
from voxpath.reports.pages import page
from voxpath.reports.patient import Heading, check_count, patient_page, visits_csv
from voxpath.settings import Settings

_OUTLINE_POINTS = 600
_MAX_FORM_BYTES = 2**20


class _Upload(Settings, frozen=True):
    name: str
    size: Annotated[int, Meta(ge=0)]
    channel: int | None = None
    spans: list[str] = []


class _Visit(Settings, frozen=True):
    date: datetime.date
    recordings: Annotated[list[_Upload], Meta(min_length=1)]


class _Form(Settings, frozen=True):
    """The first line of a request for the page, as JSON. The recordings' bytes follow in order."""

    heading: Heading
    visits: list[_Visit]
    age: float | None = None
    sex: str | None = None
    prevalence: float | None = None


def index(model: Detector) -> bytes:
    prevalence = model.prevalence(model.card.policy)
    return page("app.html", model=model, prevalence=prevalence, max_bytes=MAX_BYTES)


def recording(data: bytes, channel: int | None) -> bytes:
    """The waveform and segments of one recording, to play and correct."""
    with listen(data, Analysis(), Part.of(channel, None)) as session:
        if fault := session.take("a", []).refusal():
            raise AudioError(fault)
        sound = session.sound
        samples = resample(sound.samples, sound.rate, RATE)
    samples = samples / np.abs(samples).max()
    starts = np.linspace(0, len(samples), _OUTLINE_POINTS, endpoint=False).astype(int)
    wav = io.BytesIO()
    soundfile.write(wav, samples, RATE, "PCM_16", format="WAV")
    return page(
        "recording.html",
        seconds=sound.seconds,
        segments=session.segments,
        peaks=np.maximum.reduceat(np.abs(samples), starts).tolist(),
        wav=base64.b64encode(wav.getvalue()).decode(),
    )


def patient(model: Detector, body: bytes) -> dict[str, str]:
    """The patient's page as `html`, and its numbers as `csv`."""
    start = body.find(b"\n", 0, _MAX_FORM_BYTES) + 1
    try:
        form = msgspec.json.decode(body[:start], type=_Form)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ConfigError(f"the form cannot be read: {error}") from error
    uploads = [upload for visit in form.visits for upload in visit.recordings]
    check_count(len(uploads))
    if start + sum(upload.size for upload in uploads) != len(body):
        raise ConfigError("the recordings did not arrive whole")
    if len({visit.date for visit in form.visits}) < len(form.visits):
        raise ConfigError("two visits have the same date, so their order is unknown")
    options: Options = {"age": form.age, "sex": form.sex, "prevalence": form.prevalence}
    model.policy(**options)
    visits = []
    for visit in form.visits:
        recordings = []
        for upload in visit.recordings:
            part = Part.of(upload.channel, upload.spans)
            recordings.append(Recording(body[start : start + upload.size], part))
            start += upload.size
        name = ", ".join(upload.name for upload in visit.recordings)
        visits.append(assess(model, name, visit.date, recordings, options))
    visits.sort(key=lambda visit: visit.date or datetime.date.min)
    html = patient_page(model, visits, form.heading, options)
    return {"html": html.decode(), "csv": visits_csv(visits)}
