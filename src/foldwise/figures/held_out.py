"""Figures of held-out predictions: the confusion matrix and the residuals."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from foldwise.core.formatting import number
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten, widest
from foldwise.drawing.sheet import Key, Sheet
from foldwise.drawing.style import GUIDE, Look
from foldwise.drawing.ticks import name_ticks
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.presentation.confusion import confusion_matrix
from foldwise.presentation.curves import spread
from foldwise.presentation.wording import held_out_model, held_out_rows
from foldwise.store.result import Result

MAX_CLASSES, MAX_WRITTEN, MAX_ROWS = 30, 12, 3000
SQUARE = (265, 235)


def held_out_picture(
    result: Result, sheet: Sheet, kind: str, title: str, caption: str, key: Key = (), note: str = ""
) -> Picture:
    sheet.finish(f"{title}: {held_out_model(result)}", held_out_rows(result), key, note)
    return Picture(Drawn(name=kind, kind=kind, title=title, caption=caption), sheet)


def _count(rows: float) -> str:
    """Weights and repeats give parts of a row, of which a small one must not read as none."""
    return number(rows, 1) if rows < 0.95 else f"{rows:,.0f}"


def plot_confusion(ax: Axes, table: np.ndarray, shares: np.ndarray, names: list[str]) -> None:
    shades = LinearSegmentedColormap.from_list("shares", ["#f6f9fc", "#5aa5d2", "#00456e"])
    edges = np.arange(len(names) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, ec="white", linewidth=0.5)
    if len(names) <= MAX_WRITTEN:
        size = style.TITLE if len(names) <= 4 else style.SMALL
        for (row, column), count in np.ndenumerate(table):
            if count or len(names) <= 6:
                ink = "white" if shares[row, column] > 0.55 else style.INK
                ax.text(column, row, _count(count), ha="center", va="center", color=ink, size=size)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, range(len(names)), [shorten(name, 90) for name in names])
    ax.set(xlabel="Predicted", ylabel="Actual", ylim=edges[[-1, 0]], frame_on=False)


def confusion(result: Result) -> Iterator[Picture]:
    classes = result.schema.classes
    if not classes or not len(result.training.held_out.y):
        return
    whole = confusion_matrix(result)
    support = whole.sum(1)
    shown = np.sort(np.argsort(-support, kind="stable")[:MAX_CLASSES])
    table = whole[np.ix_(shown, shown)]
    cell = widest([_count(table.max())]) + 8 if len(shown) <= MAX_WRITTEN else 0
    side = max(200, len(shown) * max(cell, 19))
    sheet = Sheet((side, side))
    shares = table / np.where(support > 0, support, 1)[shown, None]
    plot_confusion(sheet.ax, table, shares, [classes[label] for label in shown])
    note = "Darker cells hold a larger share of their row."
    if len(shown) < len(classes):
        note += f" These are the {len(shown)} largest of {len(classes):,} classes."
    caption = "Each row is an actual class. The diagonal holds the right predictions."
    yield held_out_picture(result, sheet, "confusion", "Confusion matrix", caption, note=note)


def plot_residuals(
    axes: list[Axes], y: np.ndarray, fitted: np.ndarray, name: str, weights: np.ndarray
) -> None:
    """A dot's area follows its row's weight."""
    left, right = axes
    few = len(y) <= 300
    dots: Look = {
        "s": (20 if few else 9) * (weights / weights.mean()).clip(0.1, 20),
        "alpha": 0.75 if few else 0.35,
        "lw": 0,
    }
    left.scatter(y, fitted, color=style.BLUE, **dots)
    ends = [min(y.min(), fitted.min()), max(y.max(), fitted.max())]
    left.plot(ends, ends, **GUIDE)
    left.set(xlabel=f"Actual {name}", ylabel=f"Predicted {name}")
    right.scatter(fitted, y - fitted, color=style.BLUE, **dots)
    right.axhline(0, **GUIDE)
    right.set(xlabel=f"Predicted {name}", ylabel="Actual − predicted")


def residuals(result: Result) -> Iterator[Picture]:
    held_out = result.training.held_out
    finite = np.flatnonzero(np.isfinite(held_out.prediction.values))
    if result.schema.classes or not len(finite):
        return
    # Spreading the sample over the sorted errors keeps the worst on each side.
    errors = (held_out.y - held_out.prediction.values)[finite]
    shown = finite[np.argsort(errors)[spread(len(finite), MAX_ROWS)]]
    sheet = Sheet(SQUARE, count=2, columns=2)
    weights = np.ones(len(shown)) if held_out.weights is None else held_out.weights[shown]
    fitted = held_out.prediction.values[shown]
    plot_residuals(sheet.axes, held_out.y[shown], fitted, result.schema.target, weights)
    notes = [f"A sample of {number(len(shown))} is drawn."] * (len(shown) < len(finite))
    note = " ".join(notes + ["Larger dots weigh more."] * (held_out.weights is not None))
    caption = (
        "Perfect predictions lie on the dashed lines. A bend in the second means that the model "
        "misses a pattern, and a funnel that its errors grow with the prediction."
    )
    yield held_out_picture(result, sheet, "residuals", "Residuals", caption, note=note)
