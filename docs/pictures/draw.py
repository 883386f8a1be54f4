"""Redraw the pictures of the studies page."""

import shutil
import tempfile
from pathlib import Path

from foldwise.cli import run

CHOSEN = {
    "line": "curve_linear",
    "cosine": "panel",
    "exam": "loss",
    "iris_logistic": "boundary_logistic_l1_ratio_0_multi_class_multinomial",
    "iris_svm": "panel",
    "knn": "validation_knn",
    "trees": "tree_id3",
    "counts": "residuals",
}

with tempfile.TemporaryDirectory() as out:
    if code := run(["run", "-m", "experiment=glob(*)", "tracking=off", f"out='{out}'"]):
        raise SystemExit(code)
    for study, figure in CHOSEN.items():
        shutil.copyfile(
            Path(out, study, "figures", f"{figure}.png"), Path(__file__).with_name(f"{study}.png")
        )
