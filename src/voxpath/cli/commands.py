"""The commands other than `train`. Each imports what it needs and returns an exit status."""

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import voxpath
from voxpath.errors import ConfigError
from voxpath.files import to_csv, write_atomically
from voxpath.privacy import keep_from_git

if TYPE_CHECKING:
    from voxpath.detector.predict import Detector, Options

_SERVER_GC_THRESHOLD = 10_000
"""Objects. A server runs for days, and must collect sooner than a command does."""


def fetch(options: Namespace) -> int:
    folder = voxpath.fetch(options.corpus, source=options.source, utterances=options.utterances)
    print(f"{options.corpus} is in {folder}")
    return 0


def measure(options: Namespace) -> int:
    results = voxpath.measure_many(
        options.paths,
        measures=options.measures and options.measures.split(","),
        f0_floor_hz=options.f0_floor,
        f0_ceiling_hz=options.f0_ceiling,
        channel=options.channel,
        span=options.span,
        one_visit=options.one_visit,
        jobs=options.jobs,
    )
    from voxpath.features.measures import HEADLINE

    shown = [*HEADLINE, "hnr_de_krom_db", "voiced_fraction"]
    if options.measures:
        shown = options.measures.split(",")
    elif any(len(result["segments"]) > 1 for result in results) or options.one_visit:
        shown = [*HEADLINE, "max_phonation_s", "cpps_speech_db", "avqi"]
    _print(
        results,
        [_flat(result, "settings", "") for result in results],
        options.format,
        ["file", *shown],
    )
    if options.format == "table":
        print(
            f"\nf0 searched from {options.f0_floor:g} to {options.f0_ceiling:g} Hz. "
            "--format csv gives every measure and setting."
        )
    return _status(results)


def predict(options: Namespace) -> int:
    from voxpath.reports.tables import rating

    model = voxpath.load_model(options.model)
    results = model.predict_many(
        options.paths, one_visit=options.one_visit, jobs=options.jobs, **_options(model, options)
    )
    card, rows = model.card, []
    for result in results:
        probabilities = result["probabilities"] or dict.fromkeys(card.classes)
        row = _flat({**result, "probabilities": probabilities}, "probabilities", "p_")
        ratings = row.pop("ratings") or {}
        for scale in card.scales:
            value, low, high = (ratings.get(scale, {}).get(key) for key in ("value", "low", "high"))
            row |= {scale: value, f"{scale}_low": low, f"{scale}_high": high}
            if ratings and options.format == "table":
                row[scale] = rating(ratings[scale], card.digits(scale))
        rows.append(row)
    shown = ["file", "decision"]
    if card.classes:
        shown += ["predicted", *(f"p_{name}" for name in card.classes)]
    if card.scales:  # the ratings need the room
        shown = [name for name in shown if name not in ("predicted", "p_healthy")] + card.scales
    if len(card.heads) > 1:
        shown.append("head")
    _print(results, rows, options.format, shown)
    if options.format == "table":
        intervals = "Brackets hold 90% intervals. " if card.scales else ""
        print(f"\n{intervals}{model.notice}")
    return _status(results)


def report(options: Namespace) -> int:
    model = voxpath.load_model(options.model)
    settings = _options(model, options)
    voxpath.report(
        model,
        options.paths,
        options.output,
        patient=options.patient,
        examiner=options.examiner,
        notes=options.notes,
        dates=options.date,
        one_visit=options.one_visit,
        **settings,
    )
    print(f"Wrote {options.output}. {model.notice}")
    return 0


def app(options: Namespace) -> int:
    from voxpath.app.launch import serve

    gc.set_threshold(_SERVER_GC_THRESHOLD)
    with suppress(KeyboardInterrupt):  # the usual way to end it
        serve(voxpath.load_model(options.model), options.port, browser=not options.no_browser)
    return 0


def features(options: Namespace) -> int:
    path = Path(options.output) if options.output else None
    if path and path.suffix.lower() not in (".csv", ".parquet"):
        raise ConfigError(f"{path}: the table's name must end in .csv or .parquet")
    if path and path.exists() and not _holds_features(path):
        raise ConfigError(f"{path} exists and is no table of features; choose another name")
    rows = voxpath.extract_features(
        options.paths,
        task=options.task,
        rate_limit=options.rate_limit,
        channel=options.channel,
        span=options.span,
        jobs=options.jobs,
    )
    for row in rows:
        if row["reason"]:
            print(f"{row['file']}: {row['reason']}", file=sys.stderr)
    if len({row["task"] == "speech" for row in rows if row["task"]}) > 1:
        print("Some rows describe vowels and some speech; --task keeps to one.", file=sys.stderr)
    if not path:
        print(to_csv(rows, list(rows[0])), end="")
    else:
        write_atomically(path, _table_bytes(rows, path), private=True)
        keep_from_git(path.parent, [path.name])
        print(f"Wrote {len(rows)} rows to {path}")
    return 1 if all(row["reason"] for row in rows) else 0


def _holds_features(path: Path) -> bool:
    return b"clinical_log_f0_hz" in path.read_bytes()


def _table_bytes(rows: list[dict[str, Any]], path: Path) -> bytes:
    if path.suffix.lower() == ".csv":
        return to_csv(rows, list(rows[0])).encode(errors="replace")
    import pandas as pd

    from voxpath.description import COLUMNS

    return bytes(pd.DataFrame(rows).astype(dict.fromkeys(COLUMNS, float)).to_parquet(index=False))


def validate(options: Namespace) -> int:
    from voxpath.cli.config import show

    results = voxpath.validate(
        options.model,
        options.data,
        *options.overrides,
        out=options.output,
        adapt=options.adapt,
        drop_overlap=options.drop_overlap,
    )
    show(results)
    if options.adapt:
        print(f"The adapted model: {results.folder / 'adapted/model'}")
    return 0


def compare(options: Namespace) -> int:
    from voxpath.evaluation.statistics import COMPARISON_COLUMNS
    from voxpath.reports import tables

    comparison = voxpath.compare(
        options.results, methods=options.methods and options.methods.split(",")
    )
    if options.output:
        comparison.write_html(options.output)
    if options.format == "json":
        print(json.dumps(comparison.pairs, indent=2))
    elif options.format == "csv":
        print(to_csv(comparison.pairs, COMPARISON_COLUMNS), end="")
    else:
        style = "latex_booktabs" if options.format == "latex" else "simple"
        shown = [*tables.rankings(comparison.metrics), tables.pairs(comparison.pairs)]
        print(*(table.text(style) for table in shown), sep="\n\n")
    for note in comparison.notes:
        print(note, file=sys.stderr)
    return 0


def ui(options: Namespace) -> int:
    from voxpath.tracking.ui import serve

    serve(options.port)
    return 0


def _options(model: "Detector", options: Namespace) -> "Options":
    from msgspec.structs import asdict

    from voxpath.settings import parse

    changes = {name: value for name, _, value in (cost.partition("=") for cost in options.cost)}
    costs = parse(asdict(model.card.policy.costs) | changes, voxpath.Costs, "--cost")
    return {
        "age": options.age,
        "sex": options.sex,
        "costs": costs,
        "prevalence": options.prevalence,
        "channel": options.channel,
        "span": options.span,
    }


def _flat(result: Mapping[str, Any], nested: str, prefix: str) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in result.items():
        row |= (
            {prefix + name: each for name, each in value.items()} if key == nested else {key: value}
        )
    segments = (f"{s['kind']} {s['start_s']:.2f}:{s['end_s']:.2f}" for s in result["segments"])
    row |= {"flags": "; ".join(result["flags"]), "segments": "; ".join(segments)}
    if "reasons" in row:
        row["reasons"] = "; ".join(f"{name}: {why}" for name, why in result["reasons"].items())
    return row


def _print(
    results: Sequence[object], rows: list[dict[str, Any]], style: str, shown: list[str]
) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if style == "json":
        print(json.dumps(results, indent=2))
    elif style == "csv":
        print(to_csv(rows, list(dict.fromkeys(key for row in rows for key in row))), end="")
    else:
        from voxpath.reports.tables import Table, cell

        noted = [
            row | {"note": "; ".join(filter(None, (row["reason"], row["flags"])))} for row in rows
        ]
        print(Table.of(noted, {name: name for name in (*shown, "note")}, 2).text())
        for row in rows:
            if ";" in row["segments"]:
                print(f"\nSegments of {cell(row['file'])}: {row['segments']}")


def _status(results: Sequence[Mapping[str, Any]]) -> int:
    """A bad file is a result like any other, unless no file at all could be read."""
    return 1 if all(result["duration_s"] is None for result in results) else 0
