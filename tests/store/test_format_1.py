"""Results that the first release wrote must open, whole, in every later one.

Never regenerate the fixture. A new format gets a new folder beside it.
"""

import pandas as pd
import pytest
from support import ROOT, board, metrics

import foldwise
from foldwise.figures.gallery import draw_all
from foldwise.figures.index import read_figure_index
from foldwise.figures.options import FigureOptions
from foldwise.store.manifest import read_manifest
from foldwise.store.studies import open_result, read_dataset

FIXTURE = ROOT / "tests/fixtures/format-1"
TASKS = ["classification", "regression", "count", "forest"]


@pytest.mark.parametrize("task", TASKS)
def test_every_model_predicts_as_it_did(task):
    expected = pd.read_csv(FIXTURE / f"{task}-expected.csv")
    assert set(expected.model) == set(board(FIXTURE / task).model)
    for name, rows in expected.groupby("model"):
        model = foldwise.load(FIXTURE / task, name)
        found = model.table(FIXTURE / f"{task}-rows.csv", hasattr(model.estimator, "explain"))
        stored = rows.drop(columns="model").reset_index(drop=True)
        pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False, rtol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_the_rest_of_the_folder_opens(task, tmp_path):
    folder = FIXTURE / task
    assert read_manifest(folder, "plot").format == 1
    result = open_result(folder)
    assert result.metrics()["test"] == metrics(folder)["test"]
    assert list(result.leaderboard().name) == list(board(folder).name)
    assert len(read_dataset(folder, result.preparation).y) == 60
    redrawn = draw_all(result, FigureOptions(dpi=30), tmp_path)
    assert {one.name for one in read_figure_index(folder)} <= {one.name for one in redrawn}
