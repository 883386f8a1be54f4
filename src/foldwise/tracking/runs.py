"""Logging a results folder as flat MLflow runs. Doing it again adds nothing."""

import math
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from foldwise.core.hashing import hash_values
from foldwise.metrics import mean_and_std
from foldwise.store.result import Result
from foldwise.store.studies import open_result
from foldwise.tracking.artifacts import Artifacts
from foldwise.tracking.database import Store
from foldwise.tracking.logged_model import log_winner

_STUDY, _CANDIDATE, _FIGURES = "foldwise.study", "foldwise.candidate", "foldwise.figures"
_STANDING = ("rank", "role", "status", "tied_with_best")


def log_folder(
    store: Store, folder: Path, experiment: str | None, with_figures: bool
) -> tuple[str, str]:
    """Give a line for the user, and the address of the logged model."""
    result = open_result(folder)
    name = experiment or result.provenance.name
    with store.opened() as client:
        if store.database:
            _close_abandoned(client)
        study = _StudyLog(client, store.experiment_id(client, name), result, store.home)
        runs = study.log_scores()
        model = log_winner(client, runs[result.training.winner], result, folder)
        if with_figures:
            artifacts = Artifacts(client, result, folder)
            for index, run in runs.items():
                if run.data.tags.get(_FIGURES) != artifacts.version:
                    artifacts.attach(run, index)
                    client.set_tag(run.info.run_id, _FIGURES, artifacts.version)
    counted = "1 run" if len(runs) == 1 else f"{len(runs)} runs"
    return f"MLflow holds this as {counted} of the experiment “{name}”. See: foldwise ui", model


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
    def __init__(self, client: Any, experiment: str, result: Result, home: Path) -> None:
        self.client, self.experiment, self.result = client, experiment, result
        self.training = result.training
        trials = [trial.model_dump() for trial in self.training.trials]
        settings = {k: v for k, v in result.provenance.settings.items() if k != "data"}
        self.key = hash_values(result.preparation.data_hash, settings, trials)[:16]
        self.tags = _origin(home) | {
            _STUDY: self.key,
            "data_hash": result.preparation.data_hash,
            "data": result.preparation.source,
            "mlflow.source.name": "foldwise",
        }

    def log_scores(self) -> dict[int, Any]:
        """Give each featured trial's run, creating or finishing those that need it."""
        found = _all_runs(self.client, [self.experiment], f"tags.`{_STUDY}` = '{self.key}'")
        existing = {run.data.tags[_CANDIDATE]: run for run in found}
        board, runs = self.result.leaderboard(), {}
        # Worst first, since the UI lists the newest run on top.
        for index in reversed(self.result.featured()):
            trial = self.training.trials[index]
            if trial.status == "not tried":
                continue
            if trial.slug not in existing:
                tags = self.tags | {name: str(board.at[index, name]) for name in _STANDING}
                tags |= {_CANDIDATE: trial.slug} | (
                    {"note": trial.note[:4000]} if trial.note else {}
                )
                existing[trial.slug] = self.client.create_run(
                    self.experiment, tags=tags, run_name=trial.name[:250]
                )
            runs[index] = existing[trial.slug]
            if runs[index].info.status in ("RUNNING", "KILLED"):
                self._fill(runs[index], index)
        return runs

    def _fill(self, run: Any, index: int) -> None:
        trial, run_id = self.training.trials[index], run.info.run_id
        params = {"model": trial.model, **trial.params}
        self.client.log_batch(
            run_id,
            # With the run's own timestamp, logging a metric twice stores it once.
            metrics=[
                Metric(name, value, run.info.start_time, step)
                for name, value, step in self._metrics(index)
                if math.isfinite(value)
            ],
            params=[Param(name, str(value)) for name, value in params.items()],
        )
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
