"""Redraw the pictures of the studies page: each is its study's lesson."""

import shutil
import tempfile
from pathlib import Path

from foldwise.cli import run
from foldwise.figures.index import read_figure_index

SHOWN = ("line", "cosine", "exam", "iris_logistic", "iris_svm", "knn", "trees", "counts")

with tempfile.TemporaryDirectory() as out:
    if code := run(["run", "-m", "experiment=glob(*)", "tracking=off", f"out='{out}'"]):
        raise SystemExit(code)
    for study in SHOWN:
        [figure] = (one.name for one in read_figure_index(Path(out, study)) if one.lesson)
        shutil.copyfile(
            Path(out, study, "figures", f"{figure}.png"), Path(__file__).with_name(f"{study}.png")
        )
