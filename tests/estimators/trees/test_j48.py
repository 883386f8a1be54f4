"""C4.5 against Weka's J48."""

import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

j48 = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "conformance" / "j48.py")))


@pytest.mark.skipif(not j48.EXAMPLES.is_dir(), reason="no Weka examples: set WEKA_EXAMPLES")
def test_leaves_size_and_accuracy_on_wekas_examples(reference):
    expected = pd.read_csv(reference / "trees" / "j48_results.tsv", sep="\t", index_col="dataset")
    found = {}
    for trial in j48.example_trials():
        model = trial.fit()
        right = (model.predict(trial.X) == trial.y).sum()
        found[trial.name] = [*trial.table.shape, model.get_n_leaves(), len(model.describe()), right]
    assert len(found) == 17
    assert found == {name: list(row) for name, row in expected.iterrows()}


@pytest.mark.skipif(
    not (j48.JAR.is_file() and shutil.which("javac")), reason="no JDK, or no Weka: set WEKA_JAR"
)
def test_random_tables_give_the_same_trees():
    rounding_tie = 151
    assert (
        j48.report("Random", [j48.random_trial(seed) for seed in [*range(60), rounding_tie]]) == 0
    )
