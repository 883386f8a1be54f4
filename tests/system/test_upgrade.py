"""A project takes up new defaults and keeps its owner's edits."""

import json

import pytest
from ruamel.yaml import YAML
from support import ROOT

from foldwise import FoldwiseError
from foldwise.config.compose import compose
from foldwise.config.merging import merge
from foldwise.config.upgrade import settings_files, upgrade, write_files

OLD = (
    "# @package _global_\ndefaults:\n  - a: x\n  - b: x\n  - _self_\n"
    "k: 1\nj: 1\ngone: 1\ngrid: [1]\n"
)
NEW = "defaults:\n  - a: y\n  - c: x\n  - b: y\n  - _self_\nk: 2\nj: 2\ngrid: [1, 2]\nadded: null\n"
FIRST = json.loads((ROOT / "src/foldwise/config/first_template.json").read_bytes())
read = YAML(typ="safe").load


def test_the_users_edits_win_and_all_else_is_new():
    own = OLD.replace("b: x", "b: z\n  - d").replace("j: 1", "j: 1e-5 # why").replace("[1]", "[3]")
    merged = merge(OLD, NEW, own + "mine: 'no'\n")
    assert read(merged) == {
        "defaults": [{"a": "y"}, {"c": "x"}, {"b": "z"}, "d", "_self_"],
        **{"k": 2, "j": 1e-5, "grid": [3], "added": None, "mine": "no"},
    }
    assert merged.startswith("# @package _global_\n")
    assert "# why" in merged
    assert "k" not in read(merge(OLD, NEW, OLD.replace("k: 1\n", "")))


def test_comments_in_every_file_still_give_todays_settings(here):
    write_files(here, {name: text + "# a remark\n" for name, text in FIRST.items()})
    upgrade(here)
    found = settings_files(here)
    for name, text in settings_files(ROOT).items():
        assert read(found[name]) == read(text), name
    assert compose(here / "conf", [])[0].config == compose(ROOT / "conf", [])[0].config


@pytest.mark.parametrize("mistake", ["seeed: 1\n", "seed: [\n"])
def test_a_mistake_changes_nothing(here, mistake):
    files = FIRST | {"conf/config.yaml": FIRST["conf/config.yaml"] + mistake}
    write_files(here, files)
    with pytest.raises(FoldwiseError, match="Nothing was changed"):
        upgrade(here)
    assert settings_files(here) == files


def test_some_stage_watches_each_setting():
    stages = read((ROOT / "dvc.yaml").read_text("utf-8"))["stages"].values()
    watched = {key for stage in stages for key in stage.get("params", [])}
    assert compose(ROOT / "conf", [])[0].config.keys() - watched == {"out", "engine", "data_file"}
