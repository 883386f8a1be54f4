"""Fold scores that were already computed, by a hash of all that they depend on."""

import inspect
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from foldwise.core.candidate import Candidate
from foldwise.core.errors import FoldwiseError
from foldwise.core.hashing import hash_file, hash_values

SECONDS_BETWEEN_WRITES = 0.3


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


class ScoreCache:
    """Writes in batches, since a commit can take longer than a small fit."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._written = connection, time.monotonic()
        self.added: dict[str, Any] = {}
        self._unwritten: list[str] = []

    def get(self, key: str) -> Any:
        if key in self.added:
            return self.added[key]
        row = self._connection.execute("SELECT value FROM scores WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def put(self, entries: dict[str, Any]) -> None:
        self.added |= entries
        self._unwritten += entries
        if time.monotonic() - self._written > SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        rows = [(key, json.dumps(self.added[key])) for key in self._unwritten]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)
        self._unwritten, self._written = [], time.monotonic()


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
            scores = ScoreCache(connection)
            try:
                yield scores
            finally:
                scores.write()
    except sqlite3.DatabaseError as error:
        raise FoldwiseError(
            f"The score cache {path} cannot be used: {error}. Free some space, or delete that file."
        ) from error
