"""Curves of held-out predictions of classes: ROC, precision and recall, gains, calibration.

They pool the folds, so their areas are not the leaderboard's scores, and are not written.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from foldwise.core.formatting import rounded
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten
from foldwise.drawing.sheet import Key, Sheet
from foldwise.drawing.style import GUIDE, RING
from foldwise.figures.held_out import SQUARE, held_out_picture
from foldwise.figures.picture import Picture
from foldwise.presentation import curves
from foldwise.presentation.curves import Curve
from foldwise.store.result import Result

MAX_CURVES = 10
# Among fewer rows than this at the top, the lift is mostly chance.
MIN_FLAGGED_FOR_LIFT = 10
UNIT = (-0.02, 1.02)


def _judged_classes(result: Result) -> list[int]:
    """The positive class, or else the largest ones. A curve needs both hits and misses."""
    y, schema = result.training.held_out.y.astype(np.intp), result.schema
    support = np.bincount(y, minlength=len(schema.classes))
    labels = np.argsort(-support, kind="stable") if schema.positive is None else [schema.positive]
    return sorted([int(label) for label in labels if 0 < support[label] < len(y)][:MAX_CURVES])


def _traced(result: Result, trace: Callable[..., Curve], margins: bool = True) -> dict[int, Curve]:
    """By the probabilities, on which the cut-off lies, or else by ``margins``."""
    held = result.training.held_out
    scores = held.prediction.probabilities
    if scores is None and margins:
        scores = held.prediction.scores
    if scores is None or not np.isfinite(scores).all():
        return {}
    return {k: trace(held.y == k, scores[:, k], held.weights) for k in _judged_classes(result)}


def plot_curves(
    ax: Axes, traced: dict[int, Curve], names: list[str], dotted: bool = False, **line: Any
) -> Key:
    """Curves in the unit square, each in its class's colour and with its marker."""
    key = []
    for order, (label, curve) in enumerate(traced.items()):
        look = style.points(label, 6.5, linestyle="-")
        every = None if dotted else (0.04 + 0.025 * order, 0.3)
        if len(traced) == 1 and not dotted:
            look["marker"] = ""
        ax.plot(curve.x, curve.y, markevery=every, **look, **line)
        key.append((shorten(names[label], 115), look))
    ax.set(xlim=UNIT, ylim=UNIT)
    ax.grid()
    return key


def _mark_cutoff(ax: Axes, result: Result, place: Callable[..., tuple[float, float]]) -> Key:
    point = curves.operating_point(result)
    if point is None or result.threshold is None:
        return []
    ax.plot(*place(point), clip_on=False, **RING)
    return [(f"chosen cut-off, {rounded(result.threshold)}", RING)]


def _scope(result: Result, traced: dict[int, Curve]) -> str:
    classes = result.schema.classes
    if result.schema.positive is not None:
        return ""
    some = f", for {len(traced)} of {len(classes):,} classes" if len(traced) < len(classes) else ""
    return f"Each class against the rest{some}."


def _share(result: Result, label: int) -> float:
    held = result.training.held_out
    return float(np.average(held.y == label, weights=held.weights))


def roc(result: Result) -> Iterator[Picture]:
    if not (traced := _traced(result, curves.roc)):
        return
    sheet = Sheet(SQUARE)
    sheet.ax.plot([0, 1], [0, 1], **GUIDE)
    key = [*plot_curves(sheet.ax, traced, result.schema.classes), ("chance", GUIDE)]
    key += _mark_cutoff(sheet.ax, result, lambda point: (point.false_alarms, point.found))
    sheet.ax.set(
        xlabel="Share of the others flagged (false positives)", ylabel="Share of the class found"
    )
    caption = "Finds against false alarms as the cut-off moves. Top left is best."
    yield held_out_picture(result, sheet, "roc", "ROC curve", caption, key, _scope(result, traced))


def precision_recall(result: Result) -> Iterator[Picture]:
    if not (traced := _traced(result, curves.precision_recall)):
        return
    sheet = Sheet(SQUARE)
    key = [*plot_curves(sheet.ax, traced, result.schema.classes, drawstyle="steps-pre")]
    if len(traced) == 1:
        sheet.ax.axhline(_share(result, *traced), **GUIDE)
        key.append(("chance", GUIDE))
    key += _mark_cutoff(sheet.ax, result, lambda point: (point.found, point.right))
    sheet.ax.set(
        xlabel="Share of the class found (recall)", ylabel="Right when flagged (precision)"
    )
    caption = "A lower cut-off finds more of the class, and is more often wrong. Top right is best."
    title, note = "Precision and recall", _scope(result, traced)
    yield held_out_picture(result, sheet, "precision_recall", title, caption, key, note)


def gains(result: Result) -> Iterator[Picture]:
    positive = result.schema.positive
    if positive is None or not (traced := _traced(result, curves.gains)):
        return
    sheet = Sheet((SQUARE[0], 185), count=2, columns=2)
    left, right = sheet.axes
    left.plot([0, 1], [0, 1], **GUIDE)
    key = [*plot_curves(left, traced, result.schema.classes), ("chance", GUIDE)]
    key += _mark_cutoff(left, result, lambda point: (point.flagged, point.found))
    left.set(title="Gains", ylabel="Share of the class found")
    left.yaxis.set_major_formatter(PercentFormatter())

    first = np.clip(MIN_FLAGGED_FOR_LIFT / len(result.training.held_out.y), 0.01, 0.2)
    flagged = np.linspace(first, 1, 200)
    right.plot(flagged, np.interp(flagged, *traced[positive]) / flagged, **key[0][1])
    right.axhline(1, **GUIDE)
    _mark_cutoff(right, result, lambda point: (point.flagged, point.found / point.flagged))
    right.set(title="Lift", ylabel="Times as many as by chance", xlim=UNIT, ylim=(0, None))
    right.grid()
    for ax in sheet.axes:
        ax.set_xlabel("Rows flagged, likeliest first")
        ax.xaxis.set_major_formatter(PercentFormatter())
    caption = (
        "Work down the rows from the likeliest. Gains show how much of the class you have then "
        "found, and lift how many times as much as in a random order."
    )
    yield held_out_picture(result, sheet, "gains", "Gains and lift", caption, key)


def calibration(result: Result) -> Iterator[Picture]:
    if not (traced := _traced(result, curves.calibration, margins=False)):
        return
    sheet = Sheet(SQUARE)
    sheet.ax.plot([0, 1], [0, 1], **GUIDE)
    key = [*plot_curves(sheet.ax, traced, result.schema.classes, dotted=True), ("perfect", GUIDE)]
    # A rare class never gets a high probability, and would huddle in the corner.
    reach = min(1.15 * max(max(curve.x.max(), curve.y.max()) for curve in traced.values()), 1) or 1
    view = (-0.02 * reach, 1.02 * reach)
    sheet.ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=view, ylim=view)
    caption = (
        "Rows are binned by predicted probability. On the diagonal, probabilities can be taken at "
        "face value."
    )
    note = _scope(result, traced)
    yield held_out_picture(result, sheet, "calibration", "Calibration", caption, key, note)
