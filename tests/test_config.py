from pathlib import Path

import pytest
import yaml

import voxpath
from tests.helpers import ROOT, SMALL, voxpath_cli
from voxpath.cli.config import compose
from voxpath.corpora.base import Corpus
from voxpath.errors import VoxpathError
from voxpath.methods.base import Method
from voxpath.settings import parse_kind

EXPERIMENTS = sorted(path.stem for path in (ROOT / "conf/experiment").glob("*.yaml"))
PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_composes(name):
    settings = compose([f"+experiment={name}"])
    assert (settings.name, settings.out) == (name, f"results/{name}")
    assert parse_kind(settings.corpus, Corpus, "corpus").members()
    assert "demographics" in {
        key for key, each in settings.methods.items() if parse_kind(each, Method, key)
    }


def leaves(tree, prefix=""):
    if not isinstance(tree, dict):
        return {prefix[:-1]}
    return {leaf for key, value in tree.items() for leaf in leaves(value, f"{prefix}{key}.")}


def test_conf_and_params_never_set_the_same_key():
    for path in (ROOT / "conf").rglob("*.yaml"):
        group = "" if path.parent.name in ("conf", "experiment") else f"{path.parent.name}."
        assert not leaves(yaml.safe_load(path.read_text()), group) & leaves(PARAMS), path


def test_dvc_tracks_every_parameter_and_every_open_experiment():
    stages, pipeline = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"], PARAMS["pipeline"]
    assert set(stages["train"]["do"]["params"]) == set(PARAMS) - {"pipeline"}
    runs = {"demo", "svd_paralysis_speech"}
    runs |= {name for group in ("runs", "pooled", "shipped") for name in pipeline[group]}
    assert runs == {name for name in EXPERIMENTS if not name.startswith(("meei", "own"))}
    for name, run in pipeline["runs"].items():
        settings = compose([f"+experiment={name}"])
        assert settings.corpus["kind"] == run["corpus"]
        assert set(settings.utterances) <= set(
            pipeline["corpora"][run["corpus"]]["utterances"].split()
        )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("method=svn", "no method/svn.*svm"),
        ("sead=1", "sead"),
        ("+sead=1", "unknown field `sead`"),
        ("seed=x", "seed: Expected `int`"),
        ("cv.folds=1", "cv.folds"),
        ("cv.folds=40", "each class needs 40, but healthy has 24"),
        ("jobs=0", "jobs"),
        ("utterances=[phrase]", "phrase"),
        ("methods.svm.c=-1", "methods.svm.c"),
        ("+methods.svm.space={trees:{low:1,high:2}}", "cannot search"),
        ("decision.costs.miss=-5", "wrong answer must cost more"),
        ("task=by_label decision=hull", "two classes"),
        ("method=svm protocol=paper", "protocol=paper needs"),
        ("method=chaos_knn cv.balance_age=true", "chaos_knn cannot"),
        ("cv.test_corpus=voiced", "pooled"),
    ],
)
def test_a_mistake_is_caught_before_any_long_work(project, override, message):
    Path("data").symlink_to(project / "data")
    with pytest.raises(VoxpathError, match=message):
        voxpath.train(*SMALL, *override.split())
    assert [path.name for path in Path().iterdir()] == ["data"]


@pytest.mark.parametrize(
    "arguments", [[], ["+experiment=svd"], ["experiment=demo"], ["+experiment=demo", "seed=["]]
)
def test_the_command_gives_a_short_message(arguments):
    assert voxpath_cli("train", *arguments, status=2).stderr.count("\n") == 1


def test_a_users_experiment_file_wins_even_under_a_built_in_name():
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/demo.yaml").write_text("# @package _global_\nname: mine\nseed: 7\n")
    assert compose(["+experiment=demo"]).seed == 7


@pytest.mark.parametrize("text", ["é ü/a,b=c.csv", "it's [1].csv", "C:\\data\\", "007"])
def test_paths_stay_text(text):
    assert compose(["+experiment=own", f"corpus.table={text}"]).corpus["table"] == text
