"""A results folder is replaced whole, and never at the cost of other files."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from foldwise.store.folder import locked, settle, transaction
from foldwise.store.manifest import recording

KNN = ("run", "model=knn", "tracking=off", "validation.assessment=test", "figures.dpi=30")


def contents(folder):
    files = [p for p in Path(folder).rglob("*") if p.is_file() and ".foldwise" not in p.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(out, names, text):
    with locked(out), transaction(out) as draft, recording(draft, "plot"):
        (draft / "figures").mkdir()
        for name in names:
            (draft / name).write_text(text)


def test_stopping_at_any_file_operation_leaves_the_old_results_or_the_new(tmp_path, monkeypatch):
    old = ["leaderboard.csv", "metrics.json", "figures/a.png", "figures/b.png"]
    new = [*old[:3], "figures/c.png"]
    write(tmp_path / "new", new, "new")
    outcomes = set()
    for stop in range(14):
        out, calls = tmp_path / str(stop), []
        write(out, old, "old")
        before = contents(out)

        def dying(real, calls=calls, stop=stop):
            def call(*arguments, **more):
                calls.append(real)
                if len(calls) > stop:
                    raise KeyboardInterrupt
                return real(*arguments, **more)

            return call

        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, dying(getattr(Path, name)))
            with pytest.raises(KeyboardInterrupt) if stop < 12 else nullcontext():
                write(out, new, "new")
        if all((out / name).exists() for name in old[:2]):
            assert contents(out) in (before, contents(tmp_path / "new"))
        settle(out)
        assert contents(out) in (before, contents(tmp_path / "new"))
        outcomes.add(contents(out) == before)
    assert outcomes == {True, False}


def test_other_files_are_kept_and_stale_figures_go(cli, here):
    cli(*KNN, "out=.")
    for name in ("notes.txt", "figures/mine.png", "models/mine.skops"):
        (here / name).write_text("mine")
    cli(*KNN, "out=.", "model.n_neighbors=3")
    assert [name for name, text in sorted(contents(here).items()) if text == b"mine"] == [
        "figures/mine.png",
        "models/mine.skops",
        "notes.txt",
    ]
    assert [p.name for p in here.glob("figures/boundary*")] == ["boundary_knn_n_neighbors_3.png"]


@pytest.mark.parametrize("name", ["report.html", "models/index.json", "figures"])
def test_a_file_in_the_way_is_never_overwritten(cli, here, name):
    (here / "results" / name).parent.mkdir(parents=True)
    (here / "results" / name).write_text("mine")
    assert "did not write it" in cli(*KNN, code=2).err
    assert contents("results") == {name: b"mine"}
