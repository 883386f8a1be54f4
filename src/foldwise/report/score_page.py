"""The page that says how saved models did on new rows, and its tables."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.core.formatting import measured
from foldwise.core.records import Estimate
from foldwise.metrics import METRICS, Metric
from foldwise.report.page import render
from foldwise.report.tables import Grid, grid
from foldwise.scoring.records import ModelScore
from foldwise.store.manifest import PARTS, owned_files
from foldwise.verdict.cutoffs import cost_metric

MAX_ROWS = 200
# Users' text is escaped, so no other page of ours can hold this.
_MARK = "<!-- foldwise score -->"
_MARK_WITHIN_BYTES = 200_000


def check_writable(path: Path) -> None:
    """A page may replace only an earlier one, and stays out of a results folder's own parts."""
    resolved = path.resolve()
    for folder in resolved.parents:
        owned = {Path(name).parts[0] for name in owned_files(folder, PARTS)}
        if resolved.relative_to(folder).parts[0] in owned:
            raise FoldwiseError(f"{path} is among the results in {folder}. Choose another --out.")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_MARK_WITHIN_BYTES)
        if start.startswith(b"<!doctype html>") and _MARK.encode() in start:
            return
    if path.exists() or path.is_symlink():
        raise FoldwiseError(f"{path} exists and is not a page of scores. Choose another --out.")


def score_html(scores: Sequence[ModelScore], source: str) -> str:
    """One file that needs no other, no script and no network."""
    sections = [(one, score_grid(one), drift_grid(one), subgroup_grid(one)) for one in scores]
    return render(
        "score.html",
        mark=_MARK,
        source=source,
        sections=sections,
        side_by_side=side_by_side_grid(scores),
        metrics=[_metric(name) for name in scores[0].scores],
    )


def write_score_page(scores: Sequence[ModelScore], source: str, path: Path) -> None:
    check_writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".foldwise-") as scratch:
        draft = Path(scratch) / "draft"
        draft.write_text(score_html(scores, source), encoding="utf-8", newline="\n")
        draft.replace(path)


def score_grid(score: ModelScore) -> Grid:
    rows = [
        [_metric(name).title, *_cells(found), *_cells(score.promised.get(name))]
        for name, found in score.intervals.items()
    ]
    return grid(["score", "new rows", "95% interval", "promised", "95% interval"], rows, marked=0)


def side_by_side_grid(scores: Sequence[ModelScore]) -> Grid:
    metric = scores[-1].comparison.metric if scores[-1].comparison else scores[0].metric
    rows = [
        [
            one.folder,
            one.model,
            *_cells(one.intervals.get(metric)),
            *_cells(one.comparison.gain if one.comparison else None),
            one.comparison.contrast.outcome if one.comparison else "",
        ]
        for one in scores
    ]
    headings = ["folder", "model", _metric(metric).title, "95% interval", "gain", "95% interval"]
    return grid([*headings, "against the first"], rows)


def drift_grid(score: ModelScore, only_shifted: bool = False) -> Grid:
    columns = sorted(score.drift, key=lambda one: (not one.shifted, -(one.size or 0)))
    rows = [
        [one.column, "mismatch" if one.mismatch else "yes" if one.shifted else "no", one.change]
        for one in columns
        if one.shifted or not only_shifted
    ]
    return grid(["column", "shifted", "largest change"], rows, MAX_ROWS)


def subgroup_grid(score: ModelScore) -> Grid:
    headings = ["column", "level", "rows", "measure"]
    rows = [
        [*(row[key] for key in headings), *_cells(Estimate.model_validate(row))]
        for row in score.subgroups
    ]
    return grid([*headings, "value", "95% interval"], rows, MAX_ROWS)


def _metric(name: str) -> Metric:
    """Only the name and meaning of the cost are needed here."""
    return METRICS.get(name) or cost_metric((1, 1))


def _cells(estimate: Estimate | None) -> list[Any]:
    if estimate is None or estimate.low is None:
        return [estimate and estimate.value, ""]
    return [estimate.value, f"{measured(estimate.low)} to {measured(estimate.high)}"]
