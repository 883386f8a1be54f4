"""``compare`` for Python: the same road as the command, ending in an object."""

import os
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from foldwise.api.predictor import Predictor, Source, load
from foldwise.config.studies import load_studies
from foldwise.core.dataset import Task
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import home
from foldwise.stages.context import Study
from foldwise.stages.listener import listening
from foldwise.stages.pipeline import run_study
from foldwise.store.studies import open_result
from foldwise.tracking.tracker import Tracker


class Comparison:
    """A finished study. ``Comparison(folder)`` opens one that was saved."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self._result = open_result(self.folder)
        self.leaderboard = self._result.leaderboard().reset_index(drop=True)
        self.metrics = self._result.metrics()
        self.verdict = " ".join(self._result.evaluation.verdict)
        self.findings = self._result.evaluation.findings
        self.report = self.folder / "report.html"

    @cached_property
    def model(self) -> Predictor:
        """The winner, refitted on all rows."""
        return load(self.folder)

    def predict(self, rows: Source) -> np.ndarray:
        return self.model.predict(rows)

    def predict_proba(self, rows: Source) -> np.ndarray:
        return self.model.predict_proba(rows)

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.findings])

    def _repr_html_(self) -> str:
        from foldwise.report.page import summary_html

        return summary_html(self._result)


def compare(
    data: Source,
    target: str | int,
    *,
    out: str | os.PathLike[str] | None = None,
    task: Task | None = None,
    metric: str | None = None,
    group: str | None = None,
    time: str | None = None,
    exposure: str | None = None,
    positive: Any = None,
    drop: str | Sequence[str] = (),
    time_budget: float | None = None,
    overrides: Sequence[str] = (),
    track: bool = False,
    verbose: bool = True,
) -> Comparison:
    """Tune every suitable model family on a table, and say which to trust.

    Without ``out`` the results live in a temporary folder for as long as the returned object.
    ``overrides`` are written as on the command line, and ``track`` logs the runs to MLflow.
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    flags = {
        "path": None if frame is not None else os.fspath(data),
        "target": target,
        "task": task,
        "group": group,
        "time": time,
        "exposure": exposure,
        "positive": None if positive is None else str(positive),
        "drop": [drop] if isinstance(drop, str) else list(drop),
        "metric": metric,
        "time_budget": time_budget,
    }
    defaults = ["data=file"] + ([] if track else ["tracking=off"])
    defaults += [] if out else ["engine.cache=false"]
    settings, *others = load_studies([*defaults, *overrides], flags).values()
    if others:
        raise FoldwiseError("compare runs one study, so its overrides may sweep only the model.")
    command = f"foldwise.compare(table, target={target!r}, ...) with the settings below"
    with ExitStack() as scratch, Tracker(home()) as tracker, listening(verbose) as listener:
        folder = Path(out or scratch.enter_context(TemporaryDirectory(prefix="foldwise-")))
        if settings.tracking.enabled:
            tracker.start()
        run_study(Study(settings, folder, home(), command, listener, frame), tracker)
        comparison = Comparison(folder)
        weakref.finalize(comparison, scratch.pop_all().close)
    return comparison
