"""Replacing the files of a results folder all at once, and only those that Foldwise wrote.

New files are written to a hidden draft. Renaming the draft is the moment of commitment: before
it the old results stand, and after it anyone who opens the folder can finish the move.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from foldwise.core.errors import FoldwiseError
from foldwise.store.manifest import MANIFESTS, PARTS, owned_files

_PRIVATE = ".foldwise"
_RETIRED = "retired.json"
# These make a folder look complete, so they are the first to go and the last to come.
_HEADLINES = ("leaderboard.csv", "metrics.json", "report.html")


@contextmanager
def locked(out: Path, on_wait: Callable[[str], None] = lambda message: None) -> Iterator[None]:
    """Keep other writers out, and finish what a killed one had committed."""
    if out.exists() and not out.is_dir():
        raise FoldwiseError(f"{out} is a file. Choose a folder for the results.")
    (out / _PRIVATE).mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / _PRIVATE / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait(f"Waiting for another run that writes to {out}.")
        lock.acquire()
    try:
        _move_in(out)
        yield
    finally:
        lock.release()


def settle(out: Path) -> None:
    """Call before reading. It writes nothing unless a move is under way."""
    if (out / _PRIVATE / "ready").exists():
        with locked(out):
            pass


@contextmanager
def transaction(out: Path, parts: Iterable[str] = PARTS) -> Iterator[Path]:
    """Give a folder whose files will replace these parts of ``out``. Hold ``out`` first."""
    draft = out / _PRIVATE / "draft"
    retired = owned_files(out, parts)
    mine = owned_files(out, PARTS)
    _refuse_to_overwrite(out, _HEADLINES, mine)
    if draft.exists():
        shutil.rmtree(draft)
    draft.mkdir()
    try:
        yield draft
        _refuse_to_overwrite(out, _files(draft), mine)
        (draft / _RETIRED).write_text(json.dumps(sorted(retired)), encoding="utf-8")
        draft.rename(out / _PRIVATE / "ready")
    finally:
        if draft.exists():
            shutil.rmtree(draft)
        _move_in(out)


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _refuse_to_overwrite(out: Path, names: Iterable[str], mine: set[str]) -> None:
    for name in names:
        blocking = [out / parent for parent in Path(name).parents if (out / parent).is_file()]
        if blocking or (name not in mine and (out / name).exists()):
            raise FoldwiseError(
                f"{(blocking or [out / name])[0]} is in the way, and Foldwise did not write it. "
                "Move it, or choose another folder with --out or out=."
            )


def _lateness(name: str) -> int:
    return 2 if name in _HEADLINES else int(name.startswith(f"{MANIFESTS}/"))


def _move_in(out: Path) -> None:
    """Safe to repeat from any point."""
    ready = out / _PRIVATE / "ready"
    if not ready.exists():
        return
    if (ready / _RETIRED).exists():
        retired = json.loads((ready / _RETIRED).read_text(encoding="utf-8"))
        for name in sorted(retired, key=_lateness, reverse=True):
            (out / name).unlink(missing_ok=True)
        (ready / _RETIRED).unlink()
    for name in sorted(_files(ready), key=_lateness):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (ready / name).replace(out / name)
    shutil.rmtree(ready)
