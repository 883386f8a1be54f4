"""The leaderboard, the learning curve and the importance of features."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from foldwise.core.formatting import number
from foldwise.drawing import style
from foldwise.drawing.fonts import widest, wrap
from foldwise.drawing.sheet import NARROW, Sheet
from foldwise.drawing.style import Look
from foldwise.drawing.ticks import name_ticks
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.metrics import metric_named
from foldwise.presentation.wording import IN_FOLDS, cv_summary, sentence_case, shortlist
from foldwise.store.result import Result

MAX_CANDIDATES, MAX_FEATURES, ROW = 20, 15, 19
DASHED: Look = {"linestyle": (0, (4, 2)), "linewidth": 1.2}
BAND: Look = {"color": style.BLUE, "alpha": 0.14, "linewidth": 8, "solid_capstyle": "butt"}
STANDINGS: dict[str, Look] = {
    "winner": {"color": style.RED, "marker": "*", "markersize": 13},
    "best score": {"color": style.GREEN, "marker": "^", "markersize": 8},
    "better": {"color": style.GREEN, "marker": "^", "markersize": 8},
    "as good as the best": {"color": style.BLUE, "marker": "D", "markersize": 7},
    "undecided": {"color": style.INK, "marker": "o", "markersize": 7},
    "worse": {"color": style.MUTED, "marker": "s", "markersize": 7},
}
MEAN: Look = {"linestyle": "none", "markeredgecolor": "white", "markeredgewidth": 0.6}
FOLD: Look = {"linestyle": "none", "marker": "o", "markersize": 3.5, "color": "#9aa4af", "mew": 0}
UNCOMPARED: Look = {"color": style.MUTED, "marker": "o", "markersize": 7}
NAMES = 150


def score_scale(metric: str, means: Sequence[float] | np.ndarray) -> str:
    """A logarithmic scale keeps one wild candidate from flattening all the others."""
    finite = np.array(means)[np.isfinite(means)]
    if metric_named(metric).kind == "score":
        return "linear"
    if metric_named(metric).kind == "loss":
        positive = finite[finite > 0]
        return "log" if len(positive) and positive.max() > 100 * positive.min() else "linear"
    return "symlog" if len(finite) and finite.min() < -10 else "linear"


def score_label(metric: str, scale: str) -> str:
    better = "higher" if metric_named(metric).sign > 0 else "lower"
    scaled = "" if scale == "linear" else ", log scale"
    return f"{sentence_case(metric_named(metric).title)} ({better} is better{scaled})"


def set_score_axis(ax: Axes, metric: str, scale: str) -> None:
    """Call after plotting. A share's axis ends just past 1."""
    if scale != "linear":
        ax.set_yscale(scale)
    if metric_named(metric).kind in ("share", "skill"):
        low, high = ax.get_ylim()
        ax.set_ylim(low, min(high, 1 + 0.04 * min(1 - low, 10)))
    ax.set_ylabel(score_label(metric, scale))
    ax.grid(axis="y")


def plot_band(ax: Axes, x: np.ndarray, mean: np.ndarray, std: np.ndarray) -> None:
    ax.fill_between(x, mean - std, mean + std, color=BAND["color"], alpha=BAND["alpha"], lw=0)


def rows_sheet(names: Sequence[str], fewest: int) -> Sheet:
    """A sheet with a row for each name, whose plot takes the width that the names leave."""
    longest = widest(names)
    high = (ROW + 9 * (longest > NAMES)) * max(len(names), fewest)
    return Sheet((max(NARROW - 35 - longest, 215), high))


def name_rows(ax: Axes, names: Sequence[str], room: float) -> None:
    name_ticks(ax.yaxis, range(len(names)), [wrap(name, room) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)


def plot_fold_scores(ax: Axes, folds: list[list[float]], means: np.ndarray, of: list[str]) -> None:
    """A row a candidate: a dot for each fold, and its mean marked by the standing in ``of``."""
    offsets = [row + np.linspace(-0.18, 0.18, len(scores)) for row, scores in enumerate(folds)]
    ax.plot(np.concatenate(folds), np.concatenate(offsets), **FOLD)
    for standing in dict.fromkeys(of):
        rows = np.flatnonzero(np.array(of) == standing)
        ax.plot(means[rows], rows, **MEAN, **STANDINGS.get(standing, UNCOMPARED))
    ax.grid(axis="both")


def leaderboard(result: Result) -> Iterator[Picture]:
    training = result.training
    shown = [n for n in shortlist(result, MAX_CANDIDATES) if training.trials[n].scored]
    trials = [training.trials[index] for index in shown]
    means = np.array([cv_summary(result, trial)[0] for trial in trials])
    if not np.isfinite(means).any():
        return
    folds = [trial.scores.get(training.metric, []) for trial in trials]
    standings = [result.standing(index) for index in shown]
    sheet = rows_sheet([trial.name for trial in trials], 4)
    plot_fold_scores(sheet.ax, folds, means, standings)
    name_rows(sheet.ax, [trial.name for trial in trials], NAMES)
    scale = score_scale(training.metric, means)
    sheet.ax.set(xscale=scale, xlabel=score_label(training.metric, scale))
    key = [
        (one or "mean", MEAN | STANDINGS.get(one, UNCOMPARED)) for one in dict.fromkeys(standings)
    ]
    subtitle = f"Mean over {len(folds[0])} folds, the same for every candidate"
    sheet.finish("Leaderboard", subtitle, [*key, ("one fold", FOLD)])
    caption = (
        f"Cross-validated {result.metric.title} of {len(shown):,} of the "
        f"{len(training.trials):,} candidates. Small dots are single folds."
    )
    drawn = Drawn(name="leaderboard", kind="leaderboard", title="Leaderboard", caption=caption)
    yield Picture(drawn, sheet)


def learning(result: Result) -> Iterator[Picture]:
    table, metric = result.training.learning_curve, result.training.metric
    if len(table) < 2:
        return
    rows, train, mean, std = (
        np.array([row[column] for row in table], dtype=float)
        for column in ("rows", "train", "cv_mean", "cv_std")
    )
    held_out: Look = {"color": style.BLUE, "marker": "o"}
    seen: Look = {"color": style.BLUE, **DASHED}
    sheet, scale = Sheet(), score_scale(metric, mean)
    sheet.ax.plot(rows, mean, **held_out)
    sheet.ax.plot(rows, drawable(train, mean, scale), **seen)
    if scale == "linear":
        plot_band(sheet.ax, rows, mean, std)
    set_score_axis(sheet.ax, metric, scale)
    sheet.ax.set_xlabel("Training rows")
    key = [("CV", held_out), (IN_FOLDS, seen)]
    sheet.finish("Learning curve", result.winner.name, key)
    caption = (
        "If the solid line still improves at the right, more rows would help. A wide gap to the "
        "dashed line means overfitting." + (" The band is ± one SD." if scale == "linear" else "")
    )
    drawn = Drawn(name="learning", kind="learning", title="Learning curve", caption=caption)
    yield Picture(drawn, sheet)


def drawable(train: np.ndarray, cv: np.ndarray, scale: str) -> np.ndarray:
    """Leave out training errors that are zero but for rounding: a log scale has no such place."""
    if scale != "log":
        return train
    return np.where(train > 1e-6 * np.nanmin(cv), train, np.nan)


def plot_importance(ax: Axes, mean: np.ndarray, std: np.ndarray) -> None:
    rows = np.arange(len(mean))
    ax.hlines(rows, 0, mean, color=style.BLUE, linewidth=ROW * 0.62)
    ax.hlines(rows, mean - std, mean + std, color=style.INK, linewidth=1)
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    ax.grid(axis="x")


def importance(result: Result) -> Iterator[Picture]:
    table = [row for row in result.training.importance if np.isfinite(row["mean"])]
    shown = sorted(table, key=lambda row: -row["mean"])[:MAX_FEATURES]
    if not shown:
        return
    sheet = rows_sheet([row["feature"] for row in shown], 3)
    plot_importance(sheet.ax, *(np.array([row[k] for row in shown]) for k in ("mean", "std")))
    name_rows(sheet.ax, [row["feature"] for row in shown], NAMES)
    change = "Fall" if result.metric.sign > 0 else "Rise"
    sheet.ax.set_xlabel(f"{change} in {result.metric.title} when shuffled (± SD)")
    top = f"  ·  top {len(shown)} of {number(len(table))}" if len(shown) < len(table) else ""
    title = "Permutation importance"
    sheet.finish(title, result.winner.name + top)
    caption = (
        "How much the winner's score suffers when one column is shuffled. Columns that carry the "
        "same information can each look unimportant, and importance is not causation."
    )
    yield Picture(Drawn(name="importance", kind="importance", title=title, caption=caption), sheet)
