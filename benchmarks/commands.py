"""Whole commands against the scripts that they replace. Each starts in an empty folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Race
from sklearn.datasets import make_classification

from foldwise.core.splits import TEST
from foldwise.store.studies import open_result

PEERS = Path(__file__).parent / "peers"
PYCARET = Path(__file__).parents[1] / ".venv-pycaret"
COMPARE = ("foldwise", "compare", "table.csv", "--target", "y")


def mixed_table(rows: int, seed: int = 0) -> pd.DataFrame:
    """Eight numbers, one with gaps, and eight categories; a quarter of the rows are positive."""
    X, y = make_classification(
        rows, 16, n_informative=8, weights=[0.75], flip_y=0.1, random_state=seed
    )
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    for place in range(8, 16):
        table[f"x{place}"] = pd.qcut(X[:, place], place - 6, labels=False).astype(str)
        table[f"x{place}"] = "v" + table[f"x{place}"]
    table.loc[::20, "x3"] = np.nan
    return table.assign(y=y)


def plane_table() -> pd.DataFrame:
    X, y = make_classification(300, 2, n_redundant=0, flip_y=0.1, random_state=0)
    return pd.DataFrame(X, columns=["a", "b"]).assign(y=y)


def environment() -> dict[str, str]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DVC_NO_ANALYTICS": "1", "MPLBACKEND": "agg"}
    variables = os.environ | quiet | {"PATH": path, "MLFLOW_MODEL_CATALOG_URI": ""}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


def run(folder: Path, *command: object) -> str:
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment(), capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Start:
    """A folder that each timed run gets a new copy of."""

    def __init__(self, scratch: str, table: pd.DataFrame) -> None:
        self.scratch, self.folder = scratch, Path(tempfile.mkdtemp(dir=scratch))
        table.to_csv(self.folder / "table.csv", index=False)

    def __call__(self, *command: object) -> tuple[Path, str]:
        copy = shutil.copytree(self.folder, tempfile.mkdtemp(dir=self.scratch), dirs_exist_ok=True)
        return Path(copy), run(Path(copy), *command)

    def share_folds(self, *command: object) -> None:
        """Give the peer the folds of our command."""
        result = open_result(self(*command, "tracking=off")[0] / "results")
        tested = result.preparation.splits.folds == TEST
        np.save(self.folder / "folds.npy", tested.argmax(axis=0))


def board(ran: tuple[Path, str]) -> pd.DataFrame:
    return pd.read_csv(ran[0] / "results/leaderboard.csv")


def printed(ran: tuple[Path, str], word: str) -> list[str]:
    return [line.split(maxsplit=1)[1] for line in ran[1].splitlines() if line.startswith(word)]


def multirun_race(start: Start) -> Race:
    data = ("data=file", "data.path=table.csv", "data.target=y", "metric=accuracy")
    folds = ("validation=textbook", "validation.folds=5")
    ours = ("foldwise", "run", "-m", "model=knn", "model.n_neighbors=range(1,51)", *data, *folds)
    start.share_folds(*ours)

    def agree(ours: tuple[Path, str], peer: tuple[Path, str]) -> str:
        theirs = [float(line.split()[1]) for line in printed(peer, "score")]
        np.testing.assert_allclose(sorted(board(ours).cv_mean), sorted(theirs), atol=1e-12)
        return "the same 50 scores"

    peer = ("python", PEERS / "multirun.py", "-m", "k=range(1,51)")
    work = "50-job multirun, tracked with figures"
    return Race(
        work, "Hydra + scikit-learn + MLflow", 6, lambda: start(*ours), lambda: start(*peer), agree
    )


def repro_race(ours: Start, peer: Start) -> Race:
    protocol = ("validation.assessment=test", "validation.repeats=1", "metric=accuracy")
    run(ours.folder, "foldwise", "init", ".", "table.csv", "--target", "y", *protocol)
    config = ours.folder / "conf/config.yaml"
    config.write_text(config.read_text("utf-8").replace("model: all", "model: svm"), "utf-8")
    run(ours.folder, "foldwise", "stage", "configure")
    for name in ("stages.py", "dvc.yaml"):
        shutil.copy(PEERS / name, peer.folder)
    run(peer.folder, "git", "init")
    shutil.copytree(
        ours.folder / ".dvc", peer.folder / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp")
    )

    def agree(ours: tuple[Path, str], peer: tuple[Path, str]) -> str:
        gap = abs(board(ours).cv_mean[0] - json.loads((peer[0] / "run.json").read_text())["cv"])
        assert gap < 0.05
        return f"scores within {gap:.3f}, each on its own split"

    repro = ("dvc", "repro")
    work = "dvc repro of one model, nothing cached"
    return Race(
        work, "four ordinary scripts", 1.5, lambda: ours(*repro), lambda: peer(*repro), agree
    )


def compare_races(start: Start) -> Iterator[Race]:
    def as_good(ours: tuple[Path, str], peer: tuple[Path, str]) -> str:
        found, theirs = (
            board(ours).query("role == 'winner'").cv_mean.item(),
            float(printed(peer, "best")[0]),
        )
        assert found > theirs - 0.02
        return f"best AUC {found:.3f} against {theirs:.3f}, each on its own split"

    work = "compare, 4,000 mixed rows, with tracking and report"
    python = shutil.which(
        "python", path=os.pathsep.join(str(PYCARET / d) for d in ("bin", "Scripts"))
    )
    if python is None:
        print("PyCaret is left out: `make pycaret` gives it its own environment.", file=sys.stderr)
        return
    caret = (python, PEERS / "pycaret_script.py")
    yield Race(
        work, "PyCaret 3.3.2, untuned", 1, lambda: start(*COMPARE), lambda: start(*caret), as_good
    )


def races() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as scratch:
        yield multirun_race(Start(scratch, plane_table()))
        yield repro_race(Start(scratch, plane_table()), Start(scratch, plane_table()))
        yield from compare_races(Start(scratch, mixed_table(4000)))
