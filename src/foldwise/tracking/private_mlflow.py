"""Every use of what MLflow does not publish: its tables, and the saved views of its UI."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from mlflow.store.db.utils import _initialize_tables
from sqlalchemy import create_engine, event

_VIEW = "foldwise"
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "experiment_tags": "value",
}


def create_tables(uri: str) -> None:
    """Make an SQLite store, and close it so that its file can be renamed."""
    engine = create_engine(uri)
    event.listen(engine, "connect", lambda link, _: link.execute("PRAGMA synchronous = OFF"))
    _initialize_tables(engine)
    engine.dispose()


def move_artifacts(database: Path, tag: str, root: str) -> None:
    """Point at ``root`` each experiment whose ``tag`` names another artifact folder.

    MLflow stores absolute artifact paths, and has no call that changes them.
    """
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        moved = connection.execute(
            "SELECT experiment_id, value FROM experiment_tags WHERE key = ? AND value != ?",
            (tag, root),
        ).fetchall()
        for experiment, old in moved:
            for table, column in _PATH_COLUMNS.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE experiment_id = :id AND substr({column}, 1, length(:old)) = :old",
                    {"new": root, "old": old, "id": experiment},
                )


def save_view(client: Any, experiment: str, metrics: list[str], tags: list[str]) -> None:
    """Choose the columns of the runs table, which by default has no metric."""
    columns = [f"metrics.`{name}`" for name in metrics] + [f"tags.`{name}`" for name in tags]
    client.set_experiment_tag(experiment, _VIEW_TAG, json.dumps({"selectedColumns": columns}))


def runs_page(experiment: Any) -> str:
    """Where the UI shows an experiment's runs, in the saved view if there is one."""
    view = f"&viewStateShareKey={_VIEW}" if _VIEW_TAG in experiment.tags else ""
    return f"#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning{view}"
