"""Opening the MLflow store: created whole, by one process at a time, and mended after a move."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock

_SQLITE = "sqlite:///"
# Marks an experiment whose artifacts lie beside the database, and remembers where that was.
_ANCHOR = "foldwise.artifact_root"


def quieten() -> None:
    """Call before importing MLflow: by default it calls home, and retries for minutes."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for name, value in {
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
        "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_RECORD_ENV_VARS_IN_MODEL_LOGGING": "false",
    }.items():
        os.environ.setdefault(name, value)


def _uri(database: Path) -> str:
    return _SQLITE + quote(database.as_posix(), safe="/:")


class Store:
    """``database`` is None for a server or another kind of database."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or _uri(home / "mlflow.db")
        self.database = None
        if self.uri.startswith(_SQLITE):
            self.database = Path(unquote(self.uri.removeprefix(_SQLITE))).absolute()

    def warm_up(self) -> None:
        """Do the slow part of opening before there is anything to log."""
        if self.database:
            with self.opened():
                pass

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Give a client. Meanwhile no other Foldwise process of this project is logging."""
        import mlflow

        private = (self.database.parent if self.database else self.home) / ".foldwise"
        private.mkdir(parents=True, exist_ok=True)
        with FileLock(private / "mlflow.lock"):
            if self.database and not self.database.exists():
                _create(self.database, private / "new.db")
            mlflow.set_tracking_uri(self.uri)
            client = mlflow.MlflowClient(self.uri)
            if self.database:
                _follow_move(self.database, self._artifact_root())
            yield client

    def experiment_id(self, client: Any, name: str) -> str:
        experiment = client.get_experiment_by_name(name)
        if experiment is not None:
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)
        tags = {"mlflow.experimentKind": "custom_model_development"}
        if self.database is None:
            return str(client.create_experiment(name, tags=tags))
        root = self._artifact_root()
        return str(client.create_experiment(name, root, tags | {_ANCHOR: root}))

    def _artifact_root(self) -> str:
        assert self.database
        return (self.database.parent / "mlartifacts").as_uri()


def _create(database: Path, draft: Path) -> None:
    """A database whose creation was cut short is unusable, so it gets its name last."""
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import create_engine, event

    for leftover in draft.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    engine = create_engine(_uri(draft))
    event.listen(engine, "connect", lambda link, _: link.execute("PRAGMA synchronous = OFF"))
    _initialize_tables(engine)
    engine.dispose()
    draft.replace(database)


def _follow_move(database: Path, root: str) -> None:
    """MLflow stores absolute artifact paths, and has no call that changes them."""
    columns = {
        "experiments": "artifact_location",
        "runs": "artifact_uri",
        "logged_models": "artifact_location",
        "experiment_tags": "value",
    }
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        moved = connection.execute(
            "SELECT experiment_id, value FROM experiment_tags WHERE key = ? AND value != ?",
            (_ANCHOR, root),
        ).fetchall()
        for experiment, old in moved:
            for table, column in columns.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE experiment_id = :id AND substr({column}, 1, length(:old)) = :old",
                    {"new": root, "old": old, "id": experiment},
                )
