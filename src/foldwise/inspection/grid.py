"""The line or plane through feature space along which models are drawn."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.records import Axis, PredictionGrid
from foldwise.search.problem import Problem

MAX_POINTS = 600
MAX_LEVELS = 12
MAX_PROBE_CELLS = 2_000_000
Truth = Callable[[np.ndarray], np.ndarray]


def make_grid(
    problem: Problem,
    association: dict[str, float],
    wanted: list[str],
    truth: Truth | None,
) -> PredictionGrid:
    """Take the ``wanted`` columns, then those that tell most about the target."""
    splitter, rows = problem.fitter.splitter, problem.splits.development
    X, classes = splitter.dataset.X, splitter.dataset.schema.classes
    for name in wanted:
        if name not in X.columns:
            raise FoldwiseError(f"selection.slice names {name!r}. {suggest(name, X.columns)}")
    known = X.take(rows)
    # A column with few values makes a dull axis, so it must be far more telling to be chosen.
    appeal = {
        name: (share + 0.01) / (3 if known[name].dtype == "category" or values < 3 else 1)
        for name, share in association.items()
        if (values := known[name].nunique())
    }
    usable = sorted(appeal, key=lambda name: -appeal[name])
    names = list(dict.fromkeys([*wanted, *usable]))[: 2 if classes else 1]
    if not wanted:
        names.sort(key=X.columns.get_loc)
    shown = splitter.sample(rows, MAX_POINTS)
    affordable = max(30, int((MAX_PROBE_CELLS / X.shape[1]) ** 0.5))
    named = sum(candidate.trial.named for candidate in problem.candidates)
    fine = 100 if len(rows) > 500 or named > 20 else 320 if 0 < named <= 6 else 160
    steps = 400 if len(names) == 1 else min(affordable, fine)
    axes = [_axis(known[name], X[name].take(shown), steps, len(names)) for name in names]
    return PredictionGrid(
        axes=axes,
        held={str(name): _typical(column) for name, column in known.items() if name not in names},
        rows=shown,
        y=splitter.dataset.y[shown],
        truth=truth(axes[0].grid) if truth and not classes else None,
    )


def _axis(column: pd.Series, shown: pd.Series, steps: int, axes: int) -> Axis:
    name = str(column.name)
    if column.dtype == "category":
        counts = column.value_counts(sort=False)
        levels = sorted(counts[counts > 0].nlargest(MAX_LEVELS).index)
        places = shown.cat.set_categories(levels).cat.codes.to_numpy()
        grid = np.linspace(-0.499, len(levels) - 0.501, steps)
        return Axis(
            name=name, grid=grid, points=np.where(places < 0, np.nan, places), levels=levels
        )
    low, high = column.min(), column.max()
    margin = (high - low) * (0.06 if axes == 2 else 0.01) if high > low else 0.5
    grid = np.linspace(low - margin, high + margin, steps)
    return Axis(name=name, grid=grid, points=shown.to_numpy())


def _typical(column: pd.Series) -> float | str:
    if column.isna().all():
        return np.nan
    return str(column.mode().iloc[0]) if column.dtype == "category" else float(column.median())


def probe_rows(grid: PredictionGrid, X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows with the columns of ``X`` that cover the slice, and which of them each cell shows."""
    along = [axis.grid if axis.levels is None else np.rint(axis.grid) for axis in grid.axes]
    distinct, places = zip(*(np.unique(a, return_inverse=True) for a in along), strict=True)
    meshes = [mesh.ravel() for mesh in np.meshgrid(*distinct)]
    cells = places[0] if len(places) == 1 else places[1][:, None] * len(distinct[0]) + places[0]
    columns = {}
    for axis, mesh in zip(grid.axes, meshes, strict=True):
        columns[axis.name] = (
            mesh
            if axis.levels is None
            else pd.Categorical.from_codes(mesh.astype(int), axis.levels)
        )
    for name, value in grid.held.items():
        if X[name].dtype == "category":
            one = pd.Categorical([value], X[name].cat.categories)
            columns[name] = one.repeat(len(meshes[0]))
        else:
            columns[name] = np.full(len(meshes[0]), value)
    return pd.DataFrame({name: columns[name] for name in X.columns}), cells
