"""Figures about the method: loss per iteration, logistic beside hinge loss, and the folds."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from foldwise.core.splits import TEST, TRAIN
from foldwise.drawing import style
from foldwise.drawing.sheet import Key, Sheet
from foldwise.drawing.style import Look
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.figures.scores import ROW, name_rows
from foldwise.presentation.curves import spread
from foldwise.store.result import Result

MAX_LOSSES, MAX_FOLDS, MAX_COLUMNS = 6, 20, 400
LOGISTIC: Look = {"color": style.BLUE, "linewidth": 2.2}
HINGE: Look = {"color": style.RED, "linewidth": 2.2, "linestyle": (0, (4, 1.5))}
SET_ASIDE = 3
PARTS = {
    TRAIN: ("training", "#a6cee6"),
    TEST: ("validation", style.RED),
    SET_ASIDE: ("test set", style.INK),
}


def plot_loss_curves(ax: Axes, curves: list[tuple[str, list[float]]]) -> Key:
    """Solvers differ a thousandfold in their number of steps, which then takes a log scale."""
    longest = max(len(losses) for _, losses in curves)
    key = []
    for position, (name, losses) in enumerate(curves):
        look = style.points(position, 6, linestyle="-")
        ax.plot(losses, markevery=None if longest <= 30 else [-1], **look)
        key.append((name, look))
    ax.set(xlabel="Iteration", ylabel="Loss on the training rows")
    if longest > 30:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set(xlim=(0, 1.2 * longest), xlabel="Iteration (log scale)")
    else:
        ax.locator_params("x", integer=True)
    ax.grid(axis="y")
    return key


def loss(result: Result) -> Iterator[Picture]:
    """Of one family only, since each minimises a loss of its own."""
    training = result.training
    found = [
        (trial, training.summaries[index].loss_curve)
        for index in result.evaluation.ranking
        if index in training.summaries and len(training.summaries[index].loss_curve) > 1
        if (trial := training.trials[index]).named or index == training.winner
    ]
    if not found:
        return
    family = found[0][0].model
    curves = [(trial.name, curve) for trial, curve in found if trial.model == family][:MAX_LOSSES]
    sheet, title = Sheet(), "Loss per iteration"
    key = plot_loss_curves(sheet.ax, curves)
    if len(curves) == 1:
        sheet.finish(title, curves[0][0])
    else:
        sheet.finish(title, family, [(name.removeprefix(f"{family} "), look) for name, look in key])
    caption = "The cost that the solver minimises. A curve that has levelled off has converged."
    yield Picture(Drawn(name="loss", kind="loss", title=title, caption=caption), sheet)


def plot_margin_losses(ax: Axes, label: int) -> None:
    score = np.linspace(-3, 3, 121)
    margin = score if label else -score
    ax.plot(score, np.logaddexp(0, -margin), **LOGISTIC)
    ax.plot(score, np.maximum(0, 1 - margin), **HINGE)
    ax.set(title=f"y = {label}", xlabel="Score θᵀx", ylabel="Loss", xlim=(-3, 3))
    ax.grid()


def losses(result: Result) -> Iterator[Picture]:
    sheet, title = Sheet((230, 190), count=2, columns=2), "Logistic and hinge loss"
    for ax, label in zip(sheet.axes, (1, 0), strict=True):
        plot_margin_losses(ax, label)
    subtitle = "What one row costs logistic regression and a support vector machine"
    sheet.finish(title, subtitle, [("logistic", LOGISTIC), ("hinge", HINGE)])
    caption = (
        "Hinge loss is zero beyond the margin, so only the support vectors shape an SVM. "
        "Logistic loss never reaches zero, so every row counts."
    )
    yield Picture(Drawn(name="losses", kind="losses", title=title, caption=caption), sheet)


def plot_folds(ax: Axes, parts: np.ndarray, edges: np.ndarray) -> None:
    """A bar for each run of neighbouring rows that play the same part in a fold."""
    bars, colours = [], []
    for fold, row in enumerate(parts):
        starts = np.flatnonzero(np.append(True, row[1:] != row[:-1]))
        for start, end in zip(starts, [*starts[1:], len(row)], strict=True):
            if row[start] in PARTS:
                left, right, top, bottom = edges[start], edges[end], fold - 0.38, fold + 0.38
                bars.append([(left, top), (right, top), (right, bottom), (left, bottom)])
                colours.append(PARTS[row[start]][1])
    ax.add_collection(PolyCollection(bars, facecolors=colours, linewidths=0, antialiased=False))
    ax.set(xlim=edges[[0, -1]], xlabel="Row")
    ax.locator_params("x", integer=True)


def folds(result: Result) -> Iterator[Picture]:
    splits = result.preparation.splits
    if not len(splits.folds):
        return
    count, rows = splits.folds.shape
    columns = spread(rows, MAX_COLUMNS)
    parts = splits.folds[:MAX_FOLDS, columns].astype(int)
    if splits.assessment == "test":
        parts[:, splits.outer[0, columns] == TEST] = SET_ASIDE
    sheet, title = Sheet((285, ROW * max(len(parts), 4))), "Cross-validation folds"
    plot_folds(sheet.ax, parts, np.linspace(0.5, rows + 0.5, len(columns) + 1))
    name_rows(sheet.ax, [f"fold {fold + 1}" for fold in range(len(parts))], 100)
    key = [
        (name, {"color": colour, "linewidth": 8, "solid_capstyle": "butt"})
        for part, (name, colour) in PARTS.items()
        if part in parts
    ]
    shown = f"Shown are {len(parts)} folds and {len(columns)} evenly spaced rows."
    note = shown if parts.shape != splits.folds.shape else ""
    sheet.finish(title, f"{count} {splits.scheme} folds of {rows:,} rows", key, note)
    caption = (
        "Every candidate is fitted on a fold's training rows and scored on its validation rows."
    )
    yield Picture(Drawn(name="folds", kind="folds", title=title, caption=caption), sheet)
