"""Attaching a result's figures and tables to its runs."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from foldwise.core.hashing import hash_values
from foldwise.figures.index import read_figure_index
from foldwise.figures.options import Drawn
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Result

# Each card costs a twentieth of a second, and more than these cannot be read side by side.
MAX_PICTURE_CARDS = 20


class Artifacts:
    """``version`` changes when a figure does."""

    def __init__(self, client: Any, result: Result, folder: Path) -> None:
        self.client, self.folder, self.training = client, folder, result.training
        self.board, self.drawn = result.leaderboard(), read_figure_index(folder)
        files = read_manifest(folder, "plot").files
        self.version = hash_values([files[f"figures/{one.name}.png"] for one in self.drawn])[:16]
        named = [index for index in result.evaluation.ranking if self.training.trials[index].named]
        self.with_cards = named if 1 < len(named) <= MAX_PICTURE_CARDS else []

    def attach(self, run: Any, index: int) -> None:
        """Every run uses the same file names at its root, so the UI can set them side by side."""
        trial, run_id = self.training.trials[index], run.info.run_id
        with TemporaryDirectory() as scratch:
            for figure in self.drawn:
                if self._belongs(figure, index):
                    source = self.folder / "figures" / f"{figure.name}.png"
                    shutil.copyfile(source, Path(scratch, f"{figure.kind}.png"))
                    if index in self.with_cards and figure.kind in ("boundary", "curve"):
                        self._add_card(run, figure.kind, source)
            if index == self.training.winner:
                for name in ("report.html", "leaderboard.csv", "metrics.json"):
                    shutil.copyfile(self.folder / name, Path(scratch, name))
            self.client.log_artifacts(run_id, scratch)
        if not trial.named:
            self._add_grid(run_id, trial.model)

    def _belongs(self, figure: Drawn, index: int) -> bool:
        if figure.trial is not None:
            return figure.trial == index
        return index == self.training.best.get(figure.model or "", self.training.winner)

    def _add_card(self, run: Any, kind: str, source: Path) -> None:
        """The runs' chart view shows these across all runs at once."""
        with Image.open(source) as image:
            self.client.log_image(run.info.run_id, image, key=kind, synchronous=True)

    def _add_grid(self, run_id: str, family: str) -> None:
        """MLflow appends to a table that is already there."""
        if not any(file.path == "grid.json" for file in self.client.list_artifacts(run_id)):
            grid = self.board[self.board["model"] == family]
            columns = ["rank", "name", "params", "cv_mean", "cv_std", "train_mean", "status"]
            self.client.log_table(run_id, grid[columns], "grid.json")
