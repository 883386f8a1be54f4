"""Figures of held-out predictions: confusion, ROC, precision and recall, calibration, residuals."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from foldwise.core.formatting import number
from foldwise.figures import diagnostics, style
from foldwise.figures.diagnostics import Curve
from foldwise.figures.fonts import shorten, widest
from foldwise.figures.options import Drawn
from foldwise.figures.sheet import Key, Picture, Sheet, name_ticks
from foldwise.figures.style import Look
from foldwise.figures.wording import held_out_model, held_out_rows
from foldwise.store.result import Result

MAX_CLASSES, MAX_WRITTEN, MAX_CURVES, MAX_ROWS = 30, 12, 10, 3000
SQUARE = (245, 245)
GUIDE: Look = {"color": style.MUTED, "linewidth": 1, "linestyle": (0, (3, 3))}


def _picture(
    result: Result, sheet: Sheet, kind: str, title: str, caption: str, **rest: Any
) -> Picture:
    sheet.finish(f"{title}: {held_out_model(result)}", held_out_rows(result), **rest)
    return Picture(Drawn(name=kind, kind=kind, title=title, caption=caption), sheet)


def plot_confusion(ax: Axes, table: np.ndarray, shares: np.ndarray, names: list[str]) -> None:
    shades = LinearSegmentedColormap.from_list("shares", ["#f6f9fc", "#5aa5d2", "#00456e"])
    edges = np.arange(len(names) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, ec="white", linewidth=0.5)
    if len(names) <= MAX_WRITTEN:
        size = style.TITLE if len(names) <= 4 else style.SMALL
        for (row, column), count in np.ndenumerate(table):
            if count or len(names) <= 6:
                ink = "white" if shares[row, column] > 0.55 else style.INK
                ax.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=size)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, range(len(names)), [shorten(name, 120) for name in names])
    ax.set(xlabel="Predicted", ylabel="Actual", ylim=edges[[-1, 0]], frame_on=False)
    ax.tick_params(length=0, pad=7)


def confusion(result: Result) -> Iterator[Picture]:
    classes = result.schema.classes
    if not classes or not len(result.training.held_out.y):
        return
    whole = diagnostics.confusion(result)
    support = whole.sum(1)
    shown = np.sort(np.argsort(-support, kind="stable")[:MAX_CLASSES])
    table = whole[np.ix_(shown, shown)]
    cell = widest([f"{table.max():,}"]) + 8 if len(shown) <= MAX_WRITTEN else 0
    side = max(SQUARE[0], len(shown) * max(cell, 19))
    sheet = Sheet((side, side))
    shares = table / np.maximum(support[shown, None], 1)
    plot_confusion(sheet.ax, table, shares, [classes[label] for label in shown])
    note = "Darker cells hold a larger share of their row."
    if len(shown) < len(classes):
        note += f" These are the {len(shown)} largest of {len(classes):,} classes."
    caption = "Each row is an actual class. The diagonal holds the right predictions."
    yield _picture(result, sheet, "confusion", "Confusion matrix", caption, note=note)


def _judged_classes(result: Result) -> list[int]:
    """The positive class, or else the largest ones. A curve needs both hits and misses."""
    y, schema = result.training.held_out.y.astype(np.intp), result.schema
    support = np.bincount(y, minlength=len(schema.classes))
    labels = np.argsort(-support, kind="stable") if schema.positive is None else [schema.positive]
    return sorted([int(label) for label in labels if 0 < support[label] < len(y)][:MAX_CURVES])


def _curves(
    result: Result, scores: np.ndarray | None, trace: Callable[[np.ndarray, np.ndarray], Curve]
) -> dict[int, Curve]:
    if scores is None or np.isnan(scores).any():
        return {}
    y = result.training.held_out.y
    return {label: trace(y == label, scores[:, label]) for label in _judged_classes(result)}


def plot_curves(
    ax: Axes,
    curves: dict[int, Curve],
    names: list[str],
    area: str,
    dotted: bool = False,
    **line: Any,
) -> Key:
    """Curves in the unit square, each in its class's colour and with its marker."""
    key = []
    for order, (label, curve) in enumerate(curves.items()):
        look = style.points(label, 6.5, linestyle="-")
        every = None if dotted else (0.04 + 0.025 * order, 0.3)
        if len(curves) == 1 and not dotted:
            look["marker"] = ""
        ax.plot(curve.x, curve.y, markevery=every, **look, **line)
        key.append((f"{shorten(names[label], 115)} ({area} {curve.area:.3f})", look))
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.grid()
    return key


def _scope(result: Result, curves: dict[int, Curve]) -> str:
    classes = result.schema.classes
    if result.schema.positive is not None:
        return f"The positive class is {classes[result.schema.positive]}."
    some = f", for {len(curves)} of {len(classes):,} classes" if len(curves) < len(classes) else ""
    return f"Each class against the rest{some}."


def _pooling(result: Result) -> str:
    if result.training.held_out.source == "test":
        return ""
    return " The folds are pooled, so the area can differ from the mean over folds."


def roc(result: Result) -> Iterator[Picture]:
    if not (
        curves := _curves(result, result.training.held_out.prediction.ranking, diagnostics.roc)
    ):
        return
    sheet = Sheet(SQUARE)
    sheet.ax.plot([0, 1], [0, 1], **GUIDE)
    key = [*plot_curves(sheet.ax, curves, result.schema.classes, "AUC"), ("chance", GUIDE)]
    sheet.ax.set(xlabel="False positive rate", ylabel="True positive rate")
    caption = "Hits against false alarms as the threshold moves. Top left is best." + _pooling(
        result
    )
    yield _picture(result, sheet, "roc", "ROC curve", caption, key=key, note=_scope(result, curves))


def precision_recall(result: Result) -> Iterator[Picture]:
    held_out = result.training.held_out
    if not (curves := _curves(result, held_out.prediction.ranking, diagnostics.precision_recall)):
        return
    sheet = Sheet(SQUARE)
    key = plot_curves(sheet.ax, curves, result.schema.classes, "AP", drawstyle="steps-pre")
    if len(curves) == 1:
        sheet.ax.axhline(float(np.isin(held_out.y, list(curves)).mean()), **GUIDE)
        key = [*key, ("chance", GUIDE)]
    sheet.ax.set(xlabel="Recall", ylabel="Precision")
    caption = (
        "How many of the flagged rows are right, against how many of the class are found. "
        "AP is the average precision." + _pooling(result)
    )
    title, note = "Precision and recall", _scope(result, curves)
    yield _picture(result, sheet, "precision_recall", title, caption, key=key, note=note)


def calibration(result: Result) -> Iterator[Picture]:
    probabilities = result.training.held_out.prediction.probabilities
    if not (curves := _curves(result, probabilities, diagnostics.calibration)):
        return
    sheet = Sheet(SQUARE)
    sheet.ax.plot([0, 1], [0, 1], **GUIDE)
    key = plot_curves(sheet.ax, curves, result.schema.classes, "gap", dotted=True)
    # A rare class never gets a high probability, and would huddle in the corner.
    reach = min(1.15 * max(max(curve.x.max(), curve.y.max()) for curve in curves.values()), 1) or 1
    view = (-0.02 * reach, 1.02 * reach)
    sheet.ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=view, ylim=view)
    caption = (
        "Rows are binned by predicted probability. On the diagonal, probabilities can be taken at "
        "face value. The gap is the mean distance from it."
    )
    key, note = [*key, ("perfect", GUIDE)], _scope(result, curves)
    yield _picture(result, sheet, "calibration", "Calibration", caption, key=key, note=note)


def plot_residuals(left: Axes, right: Axes, y: np.ndarray, fitted: np.ndarray, name: str) -> None:
    few = len(y) <= 300
    dots: Look = {"ms": 4.5 if few else 3, "alpha": 0.75 if few else 0.35, "mew": 0}
    left.plot(y, fitted, "o", color=style.BLUE, **dots)
    ends = [min(y.min(), fitted.min()), max(y.max(), fitted.max())]
    left.plot(ends, ends, **GUIDE)
    left.set(xlabel=f"Actual {name}", ylabel=f"Predicted {name}")
    right.plot(fitted, y - fitted, "o", color=style.BLUE, **dots)
    right.axhline(0, **GUIDE)
    right.set(xlabel=f"Predicted {name}", ylabel="Actual − predicted")


def residuals(result: Result) -> Iterator[Picture]:
    held_out = result.training.held_out
    finite = np.flatnonzero(np.isfinite(held_out.prediction.values))
    if result.schema.classes or not len(finite):
        return
    # Spreading the sample over the sorted errors keeps the worst on each side.
    errors = (held_out.y - held_out.prediction.values)[finite]
    shown = finite[np.argsort(errors)[diagnostics.spread(len(finite), MAX_ROWS)]]
    sheet = Sheet(SQUARE, count=2, columns=2)
    left, right = sheet.axes
    plot_residuals(
        left, right, held_out.y[shown], held_out.prediction.values[shown], result.schema.target
    )
    note = f"A sample of {number(len(shown))} is drawn." if len(shown) < len(finite) else ""
    caption = (
        "Perfect predictions lie on the dashed lines. A bend on the right means that the model "
        "misses a pattern, and a funnel that its errors grow with the prediction."
    )
    yield _picture(result, sheet, "residuals", "Residuals", caption, note=note)
