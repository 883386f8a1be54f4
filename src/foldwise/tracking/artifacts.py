"""Attaching a result's figures and tables to its runs."""

import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from foldwise.core.hashing import hash_values
from foldwise.figures.index import read_figure_index
from foldwise.figures.options import Drawn
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Result
from foldwise.tracking.side_by_side import tile

# Each card costs a twentieth of a second, and more than these cannot be read side by side.
MAX_PICTURES = 20
_TAG = "foldwise.figures"
_OF_A_CANDIDATE = ("boundary", "curve")
# Any other kind of figure may show single rows, as the report does.
_WITHOUT_ROWS = (
    *("leaderboard", "validation", "learning", "importance", "loss", "losses"),
    *("confusion", "roc", "gains", "precision_recall", "calibration"),
)


class Artifacts:
    """A result's files. Without ``with_rows``, only those that show no row of the table."""

    def __init__(self, client: Any, result: Result, folder: Path, with_rows: bool) -> None:
        self.client, self.folder, self.training = client, folder, result.training
        self.board = result.leaderboard()
        self.drawn = [
            figure
            for figure in read_figure_index(folder)
            if with_rows or figure.kind in _WITHOUT_ROWS
        ]
        self.tables = ["leaderboard.csv", "metrics.json", *["report.html"] * with_rows]
        files = read_manifest(folder, "plot").files
        pictures = [files[f"figures/{one.name}.png"] for one in self.drawn]
        self.version = hash_values(pictures, self.tables)[:16]
        named = [index for index in result.evaluation.ranking if self.training.trials[index].named]
        self.with_cards = named if 1 < len(named) <= MAX_PICTURES else []
        own = {one.trial: one for one in self.drawn if one.kind in _OF_A_CANDIDATE}
        best = [index for index in result.evaluation.ranking if index in own][:MAX_PICTURES]
        self.side_by_side = [self._file(own[index]) for index in sorted(best)]

    def attach_all(self, runs: dict[int, Any]) -> None:
        """The winner's run waits for the picture of all, which is made meanwhile."""
        with ThreadPoolExecutor(1) as pool:
            tiled = pool.submit(tile, self.side_by_side) if len(self.side_by_side) > 1 else None
            for index in sorted(runs, key=lambda index: index == self.training.winner):
                self._attach(runs[index], index, tiled)

    def _attach(self, run: Any, index: int, tiled: Future[bytes] | None) -> None:
        """Every run uses the same file names at its root, so the UI can set them side by side."""
        trial, run_id = self.training.trials[index], run.info.run_id
        if run.data.tags.get(_TAG) == self.version and self.client.list_artifacts(run_id):
            return
        with TemporaryDirectory() as scratch:
            for figure in self.drawn:
                if self._belongs(figure, index):
                    shutil.copyfile(self._file(figure), Path(scratch, f"{figure.kind}.png"))
                    if index in self.with_cards and figure.kind in _OF_A_CANDIDATE:
                        self._add_card(run_id, figure)
            if index == self.training.winner:
                for name in self.tables:
                    shutil.copyfile(self.folder / name, Path(scratch, name))
                if tiled:
                    Path(scratch, "side_by_side.png").write_bytes(tiled.result())
            self.client.log_artifacts(run_id, scratch)
        if not trial.named:
            self._add_grid(run_id, trial.model)
        self.client.set_tag(run_id, _TAG, self.version)

    def _file(self, figure: Drawn) -> Path:
        return self.folder / "figures" / f"{figure.name}.png"

    def _belongs(self, figure: Drawn, index: int) -> bool:
        if figure.trial is not None:
            return figure.trial == index
        return index == self.training.best.get(figure.model or "", self.training.winner)

    def _add_card(self, run_id: str, figure: Drawn) -> None:
        """The runs' chart view shows these across all runs at once."""
        with Image.open(self._file(figure)) as image:
            self.client.log_image(run_id, image, key=figure.kind, synchronous=True)

    def _add_grid(self, run_id: str, family: str) -> None:
        """MLflow appends to a table that is already there."""
        if not any(file.path == "grid.json" for file in self.client.list_artifacts(run_id)):
            grid = self.board[self.board["model"] == family]
            columns = ["rank", "name", "params", "cv_mean", "cv_std", "train_mean", "status"]
            self.client.log_table(run_id, grid[columns], "grid.json")
