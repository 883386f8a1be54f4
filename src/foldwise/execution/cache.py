"""Fold predictions that were already computed, by a hash of all that they depend on."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from foldwise.core.errors import FoldwiseError

SECONDS_BETWEEN_WRITES = 0.3
MAX_BYTES = 1_000_000_000


class FoldCache:
    """Writes in batches, since a commit can take longer than a small fit.

    A search reads its predictions back from here, so that it need not hold them all in memory.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._written = connection, time.monotonic()
        self._unwritten: dict[str, bytes] = {}

    def get(self, key: str) -> bytes | None:
        if key in self._unwritten:
            return self._unwritten[key]
        row = self._connection.execute("SELECT value FROM folds WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def __contains__(self, key: str) -> bool:
        query = "SELECT 1 FROM folds WHERE key = ?"
        return key in self._unwritten or bool(self._connection.execute(query, (key,)).fetchone())

    def put(self, entries: dict[str, bytes]) -> None:
        self._unwritten |= entries
        if time.monotonic() - self._written > SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        with self._connection:
            insert = "INSERT OR REPLACE INTO folds VALUES (?, ?)"
            self._connection.executemany(insert, self._unwritten.items())
        self._unwritten, self._written = {}, time.monotonic()

    def everything(self) -> dict[str, bytes]:
        return dict(self._connection.execute("SELECT key, value FROM folds")) | self._unwritten


@contextmanager
def open_cache(path: Path | None) -> Iterator[FoldCache]:
    """Without a path, nothing outlives the run. A file past its limit is started afresh."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            # Not emptied in place: another run may still be reading its own entries.
            path.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path or "", timeout=60)) as connection:
            # The journal still guards against a killed process, without waiting for the disk.
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS folds (key TEXT PRIMARY KEY, value BLOB)"
            )
            cache = FoldCache(connection)
            try:
                yield cache
            finally:
                cache.write()
    except sqlite3.DatabaseError as error:
        raise FoldwiseError(
            f"The score cache {path or ''} cannot be used: {error}. Free some space, or delete "
            "that file."
        ) from error
