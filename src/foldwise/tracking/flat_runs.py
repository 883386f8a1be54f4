"""Flat MLflow runs that are found again by a key, so that logging them twice adds nothing."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from foldwise.core.hashing import hash_values
from foldwise.tracking.database import Store
from foldwise.tracking.tracker import FlatRun

_STUDY, _CANDIDATE = "foldwise.study", "foldwise.candidate"


class RunGroup:
    """The runs of an experiment that share a key."""

    def __init__(self, store: Store, client: Any, experiment: str, key: object) -> None:
        self.client, self.experiment = client, store.experiment(client, experiment)
        self._tags = _origin(store.home) | {_STUDY: hash_values(key)[:16]}
        found = _all_runs(client, [self.experiment.id], f"tags.`{_STUDY}` = '{self._tags[_STUDY]}'")
        self._runs = {run.data.tags[_CANDIDATE]: run for run in found}

    def run(self, member: str, name: str, tags: dict[str, str]) -> Any:
        """Find or create a run. If it ``is_unfinished``, it is still to be filled."""
        if member not in self._runs:
            tags = {_allowed(key): value[:4000] for key, value in tags.items()}
            self._runs[member] = self.client.create_run(
                self.experiment.id,
                tags=tags | self._tags | {_CANDIDATE: member},
                run_name=name[:250],
            )
        return self._runs[member]

    def fill(
        self,
        run: Any,
        metrics: Iterable[tuple[str, float, int]],
        params: dict[str, Any],
        status: str = "FINISHED",
    ) -> None:
        """Log metrics, each as its name, value and step, and end the run."""
        self.client.log_batch(
            run.info.run_id,
            # With the run's own timestamp, logging a metric twice stores it once.
            metrics=[
                Metric(_allowed(name), value, run.info.start_time, step)
                for name, value, step in metrics
                if math.isfinite(value)
            ],
            params=[Param(_allowed(name), str(value)) for name, value in params.items()],
        )
        self.client.set_terminated(run.info.run_id, status)

    def message(self, *remarks: str) -> str:
        """Tell the user where the runs are."""
        counted = "1 run" if len(self._runs) == 1 else f"{len(self._runs)} runs"
        where = f"MLflow holds this as {counted} of the experiment “{self.experiment.name}”."
        first = " ".join(filter(None, [where, self.experiment.remark, "See: foldwise ui"]))
        return "\n".join([first, *remarks])


@contextmanager
def opened_group(
    store: Store, study: str, experiment: str | None, key: object
) -> Iterator[RunGroup]:
    """The experiment is the one asked for, or else the environment's, or else the study's name."""
    name = experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or study
    with store.opened() as client:
        if store.database:
            _close_abandoned(client)
        yield RunGroup(store, client, name, key)


def log_run(
    store: Store, content: dict[str, Any], study: str, experiment: str | None, send_rows: bool
) -> tuple[str]:
    """Log the fields of a ``FlatRun``, and give a line for the user."""
    flat = FlatRun(**content)
    with opened_group(store, study, experiment, flat.key) as group:
        run = group.run("run", flat.name, flat.tags)
        kept = [] if send_rows or not store.is_remote(run) else flat.row_files
        for file in (*flat.files, *flat.row_files):
            if file not in kept:
                group.client.log_artifact(run.info.run_id, file)
        if is_unfinished(run):
            group.fill(run, [(name, value, 0) for name, value in flat.metrics.items()], {})
    return (group.message(*withheld([Path(file).name for file in kept])),)


def is_unfinished(run: Any) -> bool:
    return run.info.status in ("RUNNING", "KILLED")


def withheld(things: list[str]) -> list[str]:
    """The line, if any, that says what was kept from a remote server."""
    line = (
        f"Not sent to the server, to keep your table's rows here: {' and '.join(things)}. "
        "To send them, set tracking.send_rows=true."
    )
    return [line] if things else []


def _allowed(name: str) -> str:
    """One name with any other character makes MLflow refuse a whole batch."""
    return re.sub(r"[^\w. -]", "_", name)[:250]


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
    """In a queued experiment, the commit is the one that it started from."""
    commit = os.environ.get("DVC_EXP_BASELINE_REV")
    if not commit and shutil.which("git"):
        asked = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        commit = subprocess.run(asked, cwd=home, capture_output=True, text=True).stdout.strip()
    tags = {
        "mlflow.source.name": "foldwise",
        "mlflow.source.git.commit": commit,
        "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {name: value for name, value in tags.items() if value}
