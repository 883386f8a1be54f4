"""Saved models load only if they are whole, of known kinds, and safe to run."""

import io
import json
import os
import shutil
import sys
import zipfile

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import Bunch
from support import ROOT, customers, shell

import foldwise
from foldwise.core.hashing import hash_file
from foldwise.store import foreign
from foldwise.store.migrations.skops_archive import edited

pytestmark = pytest.mark.usefixtures("undrawn")
QUICK = ("tracking=off", "validation.folds=2")


def resign(folder, name):
    """As someone would who had edited the file on purpose."""
    manifest = folder / "manifests/train.json"
    listed = json.loads(manifest.read_text())
    listed["files"][name] = hash_file(folder / name)
    manifest.write_text(json.dumps(listed))


def edit_arrays(folder, name, edit):
    with np.load(folder / name) as file:
        arrays = {key: edit(array) for key, array in file.items()}
    np.savez(folder / name, **arrays)
    resign(folder, name)


def test_a_damaged_or_newer_model_is_refused_with_the_reason(cli, here):
    cli("run", "model=knn", *QUICK)
    model, manifest = here / "results/models/knn.model.npz", here / "results/manifests/train.json"
    steps = model.with_suffix(".json")
    assert "foldwise." not in steps.read_text()
    steps.write_text(steps.read_text().replace('"version": 1', '"version": 99'))
    resign(here / "results", "models/knn.model.json")
    with pytest.raises(foldwise.FoldwiseError, match="newer than this Foldwise"):
        foldwise.load("results")
    model.write_bytes(model.read_bytes()[:-9])
    with pytest.raises(foldwise.FoldwiseError, match=r"knn\.model\.npz is missing or damaged"):
        foldwise.load("results")
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(foldwise.FoldwiseError, match="format 99, which is newer"):
        foldwise.load("results")
    manifest.write_text("{")
    with pytest.raises(foldwise.FoldwiseError, match="is damaged"):
        foldwise.load("results")


def with_bad_indices(array):
    for field in array.dtype.names or ():
        if array.dtype[field].kind in "iu" and field not in ("is_leaf", "is_categorical"):
            array[field][0] = 100 if array.dtype[field].itemsize == 1 else 10**6
    return array


def test_a_tree_with_a_bad_child_index_is_refused(cli, here):
    cli("run", "model=cart", *QUICK)
    edit_arrays(here / "results", "models/cart.model.npz", with_bad_indices)
    with pytest.raises(foldwise.FoldwiseError, match=r"cart .* (is damaged|cannot be loaded)"):
        foldwise.load("results")


@pytest.mark.parametrize(
    ("folder", "name"),
    [("classification", "cart"), ("classification", "boosting"), ("forest", "forest")],
)
def test_so_is_one_of_format_1_whoever_grew_it(here, folder, name):
    shutil.copytree(ROOT / "tests/fixtures/format-1" / folder, here / "old")
    path = here / f"old/models/{name}.skops"
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            content = io.BytesIO(old.read(member))
            if member.endswith(".npy"):
                array, content = np.load(content), io.BytesIO()
                np.save(content, with_bad_indices(array))
            new.writestr(member, content.getvalue())
    resign(here / "old", f"models/{name}.skops")
    with pytest.raises(foldwise.FoldwiseError, match=r"is damaged|cannot be loaded"):
        foldwise.load("old", name)


def test_an_estimator_of_ours_inside_another_is_not_trusted_in_format_1(here):
    shutil.copytree(ROOT / "tests/fixtures/format-1/forest", here / "old")
    path = here / "old/models/forest.skops"

    def plant(schema, files):
        inner = schema["content"]["estimator"]["content"]["content"]["estimator"]
        inner |= {"__module__": "foldwise.estimators.trees.cart", "__class__": "CARTClassifier"}

    path.write_bytes(edited(path.read_bytes(), plant))
    resign(here / "old", "models/forest.skops")
    with pytest.raises(foldwise.FoldwiseError, match=r"does not know: [\w.]+CARTClassifier"):
        foldwise.load("old", "forest")


def test_only_listed_types_are_built_even_of_scikit_learns():
    from sklearn.utils.parallel import Parallel

    assert foreign.load(skops.io.dumps(Bunch(a=1)), ()) == {"a": 1}
    for thing, name in ((os.getcwd, "getcwd"), (Parallel.__new__(Parallel), "Parallel")):
        with pytest.raises(foldwise.FoldwiseError, match=rf"does not know: [\w.]+{name}"):
            foreign.load(skops.io.dumps(thing), ())


def test_a_command_leaves_skops_its_own_list_of_trusted_types(here):
    """skops makes that list on its first import, so this needs a fresh process."""
    stored = ROOT / "tests/fixtures/format-1/forest"
    script = (
        "import sys; from foldwise.cli import run; assert run(sys.argv[1:]) == 0;"
        "assert 'skops.io' in sys.modules; import skops.io as io;"
        "from sklearn.naive_bayes import GaussianNB;"
        "print(io.get_untrusted_types(data=io.dumps(GaussianNB())))"
    )
    said = shell(sys.executable, "-c", script, "predict", stored, f"{stored}-rows.csv", cwd=here)
    assert said.splitlines()[-1] == "[]"


def test_another_packages_model_loads_only_while_it_predicts_the_same(cli, monkeypatch):
    customers(60).to_csv("t.csv", index=False)
    cli("compare", "t.csv", "--target", "Churn", "model=knn,forest", "model.n_estimators=3", *QUICK)
    assert foldwise.load("results", "forest").predict("t.csv").shape == (60,)
    monkeypatch.setattr(
        RandomForestClassifier, "predict_proba", lambda self, X: np.ones((len(X), 2))
    )
    assert foldwise.load("results", "knn").name == "knn"
    with pytest.raises(foldwise.FoldwiseError, match="Install scikit-learn=="):
        foldwise.load("results", "forest")
