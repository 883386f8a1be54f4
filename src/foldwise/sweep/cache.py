"""Fold scores that were already computed, by a hash of all that they depend on."""

import inspect
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from foldwise.core.candidate import Candidate
from foldwise.core.errors import FoldwiseError
from foldwise.core.hashing import hash_file, hash_values


def candidate_key(candidate: Candidate) -> str:
    kind = type(candidate.estimator)
    return hash_values(
        f"{kind.__module__}.{kind.__qualname__}",
        _source_hash(inspect.getfile(kind)),
        candidate.trial.params,
        asdict(candidate.recipe),
        candidate.scale_target,
        candidate.max_rows,
    )


@cache
def _source_hash(file: str) -> str:
    """An edit to the user's own estimator must not be answered from the cache."""
    return hash_file(Path(file))


@dataclass(frozen=True)
class ScoreCache:
    connection: sqlite3.Connection

    def get(self, key: str) -> Any:
        row = self.connection.execute("SELECT value FROM scores WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def entries(self) -> dict[str, Any]:
        rows = self.connection.execute("SELECT key, value FROM scores")
        return {key: json.loads(value) for key, value in rows}

    def put(self, entries: dict[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with self.connection:
            self.connection.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)


@contextmanager
def open_cache(path: Path | None) -> Iterator[ScoreCache]:
    """Without a path, nothing outlives the run."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=60)) as connection:
            # The journal still guards against a killed process, without waiting for the disk.
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS scores (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID"
            )
            yield ScoreCache(connection)
    except sqlite3.DatabaseError as error:
        raise FoldwiseError(
            f"The score cache {path} cannot be used: {error}. Free some space, or delete that file."
        ) from error
