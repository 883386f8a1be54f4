"""Every sh, python and yaml block of the docs is used as written, in order, page by page."""

import os
import re
import shlex
import shutil
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, board, customers, end, free_port, query, runs, serving, shell, start

from foldwise.cli import running
from foldwise.tracking.tracker import Tracker

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PORT = re.compile(r"(?:-p|--port) (\d+)")


class Reader:
    """Follows a page. Servers get a free port, and run until the page ends."""

    def __init__(self, cli, stack):
        self.cli, self.stack, self.ports, self.names = cli, stack, {}, {}
        self.followed = 0

    def python(self, code):
        exec(code, self.names)

    def yaml(self, text):
        shutil.copytree(ROOT / "conf", "conf", dirs_exist_ok=True)
        Path(text.splitlines()[0].removeprefix("# ")).write_text(text)

    def sh(self, text):
        for line in text.splitlines():
            self.command(shlex.join(shlex.split(line, comments=True)) if "$(" not in line else line)

    def command(self, line):
        if line == "foldwise ui":
            line += " --port 5000"
        if port := PORT.search(line):
            self.ports[port[1]] = free_port()
        for written, free in self.ports.items():
            line = line.replace(written, str(free))
        words = [word for word in shlex.split(line) if word != "&"]
        if words[0] == "make":
            # These set up and run this very suite, or take far longer than it may.
            assert shell("make", "--dry-run", *words[1:], cwd=ROOT)
        elif words[0] == "source":
            assert words[1] == ".venv/bin/activate"
        elif words[0] == "cd":
            os.chdir(words[1])
        elif port:
            command = ("bash", "-c", line) if "$(" in line else words
            self.stack.enter_context(serving(*command, port=self.ports[port[1]], cwd=Path.cwd()))
        elif line.endswith("'&'"):
            self.stack.callback(end, self.stack.enter_context(start(*words, cwd=Path.cwd())))
        elif words[0] == "foldwise" and "--cfg" not in words:
            self.cli(*words[1:])
        else:
            shell(*words, cwd=Path.cwd())


@pytest.fixture
def follow(cli, here, monkeypatch):
    customers(150).to_csv("churn.csv", index=False)
    customers(5, seed=1).drop(columns="Churn").to_csv("new.csv", index=False)
    later = customers(200, seed=2)
    later.to_csv("later.csv", index=False)
    pd.concat([customers(150), later[:100]]).to_csv("grown.csv", index=False)
    with ExitStack() as stack:
        # One MLflow process serves the whole page, which saves loading it for each command.
        tracker = stack.enter_context(Tracker(here))
        monkeypatch.setattr(running, "Tracker", lambda home: nullcontext(tracker))

        def read(page):
            reader = Reader(cli, stack)
            for language, text in BLOCK.findall(page.read_text("utf-8")):
                if language == "python" and Path("../churn.csv").exists():
                    os.chdir("..")
                getattr(reader, language)(text)
                reader.followed += 1
            return reader

        yield read


def test_readme(follow, here):
    follow(ROOT / "README.md")
    project = here / "churn-study"
    assert len((project / "predictions.csv").read_text().splitlines()) == 151
    assert board(project / "results").equals(board(here / "results"))


def test_sweeps(follow, cli, here):
    cli("init", ".")
    follow(ROOT / "docs/sweeps.md")
    found = runs(here)
    assert set(found.status) == {"FINISHED"}
    assert len(list(here.glob("mlartifacts/*/artifacts/[bc]*[ye].png"))) == len(found)
    tagged = "SELECT name FROM runs JOIN tags USING (run_uuid) WHERE key = ? AND value LIKE ?"
    in_dvc = query(here / "mlflow.db", tagged, "dvc_experiment", "%")
    assert sorted(in_dvc) == [("knn n_neighbors=3",), ("knn n_neighbors=9",), ("svm C=10",)]
    commit = shell("git", "rev-parse", "HEAD", cwd=here).strip()
    assert len(query(here / "mlflow.db", tagged, "mlflow.source.git.commit", commit)) == len(found)
    assert "boundary_svm" in (here / "dvc_plots/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name not in ("README.md", "sweeps.md") and BLOCK.search(page.read_text("utf-8"))
    ],
    ids=lambda page: page.name,
)
def test_other_pages(follow, here, page):
    reader = follow(page)
    assert reader.followed == len(BLOCK.findall(page.read_text("utf-8")))
    if "\nfoldwise " in page.read_text("utf-8"):
        assert "ok" in set(board(here / "results").status)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
