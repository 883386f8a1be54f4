"""Logging a results folder as flat MLflow runs. Doing it again adds nothing."""

import math
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from foldwise.core.hashing import hash_values
from foldwise.figures.index import read_figure_index
from foldwise.figures.options import Drawn
from foldwise.metrics import mean_and_std
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Result
from foldwise.store.studies import open_result
from foldwise.tracking.database import Store
from foldwise.tracking.logged_model import log_winner

_STUDY, _CANDIDATE, _FIGURES = "foldwise.study", "foldwise.candidate", "foldwise.figures"


def log_folder(store: Store, folder: Path, experiment: str | None) -> tuple[str, str]:
    """Give a line for the user, and the address of the logged model."""
    result = open_result(folder)
    name = experiment or result.provenance.name
    with store.opened() as client:
        study = _StudyLog(client, store.experiment_id(client, name), result, folder, store.home)
        if store.database:
            _close_abandoned(client)
        added, total = study.log()
    said = f"MLflow: {added} new of {total} runs in the experiment “{name}”. See them: foldwise ui"
    return said, study.model


def _all_runs(client: Any, experiments: list[str], condition: str) -> list[Any]:
    page = client.search_runs(experiments, condition)
    runs = list(page)
    while page.token:
        page = client.search_runs(experiments, condition, page_token=page.token)
        runs += page
    return runs


def _close_abandoned(client: Any) -> None:
    """We hold the store's lock, so any Foldwise run that is still open lost its process."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    condition = f"attributes.status = 'RUNNING' and tags.`{_STUDY}` != ''"
    for run in _all_runs(client, experiments, condition):
        client.set_terminated(run.info.run_id, "KILLED")


def _origin(home: Path) -> dict[str, str]:
    """In a queued experiment, the commit that it started from."""
    commit = os.environ.get("DVC_EXP_BASELINE_REV")
    if not commit and shutil.which("git"):
        asked = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        commit = subprocess.run(asked, cwd=home, capture_output=True, text=True).stdout.strip()
    tags = {"mlflow.source.git.commit": commit, "dvc_experiment": os.environ.get("DVC_EXP_NAME")}
    return {name: value for name, value in tags.items() if value}


class _StudyLog:
    def __init__(
        self, client: Any, experiment: str, result: Result, folder: Path, home: Path
    ) -> None:
        self.client, self.experiment, self.result, self.folder = client, experiment, result, folder
        self.training, self.board = result.training, result.leaderboard()
        self.model = ""
        self.drawn = read_figure_index(folder)
        self.figures = hash_values(
            [
                digest
                for name, digest in read_manifest(folder, "plot").files.items()
                if ".png" in name
            ]
        )[:16]
        trials = [trial.model_dump() for trial in self.training.trials]
        settings = {k: v for k, v in result.provenance.settings.items() if k != "data"}
        self.key = hash_values(result.preparation.data_hash, settings, trials)[:16]
        self.tags = _origin(home) | {
            _STUDY: self.key,
            "data_hash": result.preparation.data_hash,
            "data": result.preparation.source,
            "mlflow.source.name": "foldwise",
        }

    def log(self) -> tuple[int, int]:
        found = _all_runs(self.client, [self.experiment], f"tags.`{_STUDY}` = '{self.key}'")
        existing = {run.data.tags[_CANDIDATE]: run for run in found}
        shown = [i for i in self.result.featured() if self.training.trials[i].status != "not tried"]
        added = 0
        # Worst first, since the UI lists the newest run on top.
        for index in reversed(shown):
            trial = self.training.trials[index]
            run = existing.get(trial.slug)
            if run is None:
                tags = self.tags | {_CANDIDATE: trial.slug}
                run = self.client.create_run(self.experiment, tags=tags, run_name=trial.name[:250])
                added += 1
            if index == self.training.winner:
                self.model = log_winner(self.client, run, self.result, self.folder)
            if run.info.status in ("RUNNING", "KILLED"):
                self._fill(run, index)
            elif run.data.tags.get(_FIGURES) != self.figures:
                self._attach(run.info.run_id, index)
                self.client.set_tag(run.info.run_id, _FIGURES, self.figures)
        return added, len(shown)

    def _fill(self, run: Any, index: int) -> None:
        trial, run_id, row = self.training.trials[index], run.info.run_id, self.board.loc[index]
        params = {"model": trial.model, **trial.params}
        tags = {name: row[name] for name in ("rank", "role", "status", "tied_with_best")}
        tags |= {_FIGURES: self.figures} | ({"note": trial.note[:4000]} if trial.note else {})
        self.client.log_batch(
            run_id,
            # With the run's own timestamp, logging a metric twice stores it once.
            metrics=[
                Metric(name, value, run.info.start_time, step)
                for name, value, step in self._metrics(index)
                if math.isfinite(value)
            ],
            params=[Param(name, str(value)) for name, value in params.items()],
            tags=[RunTag(name, str(value)) for name, value in tags.items()],
        )
        self._attach(run_id, index)
        self.client.set_terminated(run_id, "FINISHED" if trial.scored else "FAILED")

    def _metrics(self, index: int) -> list[tuple[str, float, int]]:
        metrics = []
        for name, scores in self.training.trials[index].scores.items():
            mean, std = mean_and_std(scores)
            metrics += [(f"cv_{name}_mean", mean, 0), (f"cv_{name}_std", std, 0)]
            metrics += [(f"cv_{name}", score, fold) for fold, score in enumerate(scores)]
        if portrait := self.training.portraits.get(index):
            metrics += [(f"train_{name}", value, 0) for name, value in portrait.fit.items()]
        if index == self.training.winner:
            test = self.result.evaluation.test
            metrics += [(f"test_{name}", estimate.value, 0) for name, estimate in test.items()]
        return metrics

    def _attach(self, run_id: str, index: int) -> None:
        """Every run uses the same file names at its root, so the UI can set them side by side."""
        trial = self.training.trials[index]
        with TemporaryDirectory() as scratch:
            files = Path(scratch)
            for figure in self.drawn:
                if self._belongs(figure, index):
                    source = self.folder / "figures" / f"{figure.name}.png"
                    shutil.copyfile(source, files / f"{figure.kind}.png")
            if index == self.training.winner:
                for name in ("report.html", "leaderboard.csv", "metrics.json"):
                    shutil.copyfile(self.folder / name, files / name)
            self.client.log_artifacts(run_id, scratch)
        if not trial.named:
            self._attach_grid(run_id, trial.model)

    def _belongs(self, figure: Drawn, index: int) -> bool:
        if figure.trial is not None:
            return figure.trial == index
        return index == self.training.best.get(figure.model or "", self.training.winner)

    def _attach_grid(self, run_id: str, family: str) -> None:
        if not any(file.path == "grid.json" for file in self.client.list_artifacts(run_id)):
            grid = self.board[self.board["model"] == family]
            columns = ["rank", "name", "params", "cv_mean", "cv_std", "train_mean", "status"]
            self.client.log_table(run_id, grid[columns], "grid.json")
