"""Validation curves: a family's scores along the parameter that has the most values."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from foldwise.core.records import Trial
from foldwise.drawing import style
from foldwise.drawing.parameter_axis import ParameterAxis, identity, is_number
from foldwise.drawing.sheet import PLOT, Key, Sheet
from foldwise.drawing.style import RING, Look
from foldwise.drawing.ticks import name_ticks
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.figures.scores import BAND, DASHED, drawable, plot_band, score_scale, set_score_axis
from foldwise.presentation.wording import (
    IN_FOLDS,
    cv_score,
    cv_summary,
    setting,
    training_folds_score,
)
from foldwise.store.result import Result

MAX_LINES = 8
UNUSED = "not used"


def swept_parameter(trials: list[Trial]) -> str | None:
    """The one with the most values, preferring numbers to words."""
    values: dict[str, dict[str, bool]] = defaultdict(dict)
    for trial in trials:
        for name, value in trial.varied.items():
            values[name][identity(value)] = is_number(value)
    return max(
        values, key=lambda name: (len(values[name]), all(values[name].values())), default=None
    )


def validation(result: Result) -> Iterator[Picture]:
    families = defaultdict(list)
    for trial in (result.training.trials[index] for index in result.evaluation.ranking):
        if trial.scored and np.isfinite(cv_summary(result, trial)[0]):
            families[trial.model].append(trial)
    for model, trials in families.items():
        if len(trials) > 1 and (parameter := swept_parameter(trials)):
            yield _picture(result, model, trials, parameter)


def _picture(result: Result, model: str, ranked: list[Trial], parameter: str) -> Picture:
    lines = defaultdict(list)
    for trial in ranked:
        others = (
            f"{k.rpartition('.')[2]}={setting(v)}"
            for k, v in trial.varied.items()
            if k != parameter
        )
        lines[", ".join(others)].append(trial)
    order = {id(trial): position for position, trial in enumerate(result.training.trials)}
    names = sorted(list(lines)[:MAX_LINES], key=lambda k: min(order[id(t)] for t in lines[k]))
    sheet = Sheet()
    key = _plot(sheet.ax, result, {name: lines[name] for name in names}, parameter, ranked[0])
    title = f"Validation curve: {model}"
    hidden = f"Only the best {len(names)} of {len(lines)} lines are shown."
    dropped = sum(t.model == model and t.status == "dropped" for t in result.training.trials)
    notes = [f"Not drawn: {dropped:,} dropped early."] * bool(dropped)
    note = " ".join([hidden] * (len(lines) > len(names)) + notes)
    sheet.finish(title, f"Best: {ranked[0].name}  ·  {cv_score(result, ranked[0])}", key, note)
    caption = (
        "Solid lines are means over the held-out folds, and dashed ones are scores on the "
        "folds' training rows. Where they part, the model overfits."
    )
    name = "validation_" + ranked[0].model_copy(update={"varied": {}}).slug
    drawn = Drawn(name=name, kind="validation", title=title, caption=caption, model=model)
    return Picture(drawn, sheet)


def _plot(
    ax: Axes, result: Result, lines: dict[str, list[Trial]], parameter: str, best: Trial
) -> Key:
    trials = [trial for line in lines.values() for trial in line]
    along = ParameterAxis([trial.varied.get(parameter, UNUSED) for trial in trials], setting)
    metric = result.training.metric
    scale = score_scale(metric, [cv_summary(result, trial)[0] for trial in trials])
    banded = len(lines) == 1 and scale == "linear"
    key = []
    for position, (name, line) in enumerate(lines.items()):
        x, mean, std, train = _points(result, line, parameter, along).T
        alone = _alone(x)
        look = style.points(position, 6 if len(x) < 30 else 3.5, linestyle="-")
        ax.plot(x, mean, **look)
        seen: Look = {"color": look["color"], "alpha": 0.7, "marker": "_", "markevery": alone}
        ax.plot(x, drawable(train, mean, scale), markersize=14, mew=1.5, **DASHED, **seen)
        if banded:
            plot_band(ax, x, mean, std)
            ends = (mean - std)[alone], (mean + std)[alone]
            ax.vlines(x[alone], *ends, color=BAND["color"], alpha=BAND["alpha"], lw=8)
        key.append((name if name and len(lines) > 1 else "CV", look))
    ax.plot(along.place(best.varied.get(parameter, UNUSED)), cv_summary(result, best)[0], **RING)
    set_score_axis(ax, metric, scale)
    ax.margins(x=0.05 if along.apart < 2 else 0.2)
    name_ticks(ax.xaxis, *along.ticks(PLOT[0] / 1.2))
    ax.set_xlabel(parameter + (" (log scale)" if along.logarithmic else ""))
    dashes = style.BLUE if len(lines) == 1 else style.MUTED
    band = [("± one SD", BAND)] if banded else []
    return [*key, *band, (IN_FOLDS, {"color": dashes, **DASHED}), ("best", RING)]


def _points(result: Result, line: list[Trial], parameter: str, along: ParameterAxis) -> np.ndarray:
    """Rows of place, mean, deviation and training score. A row of NaN breaks the line."""
    rows: list[list[float]] = []
    for trial in sorted(line, key=lambda t: along.place(t.varied.get(parameter, UNUSED))):
        value = trial.varied.get(parameter, UNUSED)
        if not along.joins(value):
            rows.append([math.nan] * 4)
        train = training_folds_score(trial)
        rows.append([along.place(value), *cv_summary(result, trial), train])
    return np.array(rows)


def _alone(x: np.ndarray) -> list[int]:
    """The points that no line reaches."""
    gap = np.isnan(np.concatenate([[math.nan], x, [math.nan]]))
    return np.flatnonzero(gap[:-2] & gap[2:]).tolist()
