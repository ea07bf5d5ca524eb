"""Feed damaged NSP files and models to voxpath. Anything but its own errors ends the process."""

import json
import random
import resource
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import safetensors.numpy

import voxpath
from tests.helpers import ROOT, nsp_bytes
from voxpath.audio.read import read
from voxpath.cache import to_bytes
from voxpath.detector import store

ODD_VALUES = [None, -1, 0, 1, 10**9, 10**30, 1e300, "", "os.system", [], {}, True, [[1]]]
chance = random.Random(int(sys.argv[1]) if sys.argv[1:] else 0)


def damage_bytes(data):
    data = bytearray(data[: chance.choice([len(data), chance.randrange(9, len(data))])])
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(min(len(data), 100))
        data[start : start + 4] = chance.choice(
            [b"\xff" * 4, b"\0" * 4, b"\xff\xff\xff\x7f", chance.randbytes(4)]
        )
    return bytes(data)


def damage_json(node):
    key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and chance.random() < 0.8:
        damage_json(node[key])
    else:
        node[key] = chance.choice(ODD_VALUES)


def damage_array(a):
    with np.errstate(all="ignore"):
        changes = [
            a.ravel()[:-1],
            a.ravel()[:0],
            a[None],
            a.T,
            a * 0,
            a * -(10**9),
            a * np.nan,
            a > 0,
            a.astype(np.float16),
        ]
    return chance.choice(changes + ([a[:1], a[..., :-1]] if a.ndim else []))


def damaged_model(source):
    """The checksums are made right, so that the damage reaches the code behind them."""
    files = {name: (source / name).read_bytes() for name in (store.CARD, store.WEIGHTS)}
    card, arrays = json.loads(files[store.CARD]), safetensors.numpy.load(files[store.WEIGHTS])
    if (kind := chance.random()) < 0.4:
        heads = card.get("heads", [])  # format 1 has one method, and no heads
        methods = [method for head in heads for method in head["methods"].values()]
        damage_json(chance.choice([card, *heads[:1], *(methods[:2] or [card["method"]])]))
        files[store.CARD] = json.dumps(card).encode()
    elif kind < 0.9:
        key = chance.choice(sorted(arrays))
        files[store.WEIGHTS] = to_bytes(arrays | {key: damage_array(arrays[key])})
    else:
        name = chance.choice(list(files))
        files[name] = damage_bytes(files[name])
    shutil.rmtree("model", ignore_errors=True)
    Path("model").mkdir()
    for name, data in (files | {store.CHECKSUMS: store._checksums(files)}).items():
        Path("model", name).write_bytes(data)
    return "model"


def main():
    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
    nsp, sound = nsp_bytes(np.arange(500), 50_000), read(ROOT / "tests/fixtures/synthetic.flac")
    models, outcomes = sorted(ROOT.glob("tests/fixtures/format?/*/model")), Counter()
    attempts = {
        "nsp": (3000, lambda: read(b"FORMDS16" + damage_bytes(nsp)[8:])),
        "model": (
            900,
            lambda: voxpath.load_model(damaged_model(chance.choice(models))).predict(
                sound, age=50, sex="f"
            ),
        ),
    }
    for name, (count, attempt) in attempts.items():
        for _ in range(count):
            try:
                attempt()
                outcomes[f"{name} read"] += 1
            except voxpath.VoxpathError:
                outcomes[f"{name} refused"] += 1
    print(
        json.dumps(
            {key: outcomes[key] for name in attempts for key in (f"{name} read", f"{name} refused")}
        )
    )


if __name__ == "__main__":
    main()
