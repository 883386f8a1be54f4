"""Each summarised candidate's decision regions or fitted curve, alone and side by side."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from foldwise.drawing.fonts import shorten, width, wrap
from foldwise.drawing.sheet import Key, Sheet
from foldwise.drawing.style import LABEL
from foldwise.figures.grid_plots import BoundaryPlot, CurvePlot, GridPlot, jitter
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.presentation.wording import cv_score, own_rows_score, setting
from foldwise.store.result import Result

MAX_PANELS, MAX_HELD = 12, 4
PANEL = (215, 165)


def predictions(result: Result) -> Iterator[Picture]:
    """One sheet serves all candidates, and a second those whose key names support vectors."""
    training = result.training
    kind, plot_type, subject = _kind(result)
    sheets: dict[bool, tuple[Sheet, BoundaryPlot | CurvePlot]] = {}
    for index in _summarised(result):
        trial, summary = training.trials[index], training.summaries[index]
        ringed = summary.support is not None
        if ringed not in sheets:
            sheet = Sheet()
            plot = plot_type(sheet.ax, training.grid, result.schema)
            longest = max(map(partial(_scores, result), _summarised(result)), key=width)
            sheet.finish("", longest, _key(plot, ringed), _held(result)).vary(plot.changing)
            sheets[ringed] = sheet, plot
        sheet, plot = sheets[ringed]
        plot.show(summary)
        sheet.head(trial.name, _scores(result, index))
        drawn = Drawn(
            name=f"{kind}_{trial.slug}",
            kind=kind,
            title=f"{subject}: {trial.name}",
            caption=_caption(result, ringed),
            trial=index,
            model=trial.model,
        )
        yield Picture(drawn, sheet)


def panel(result: Result, models: Collection[str] = ()) -> Iterator[Picture]:
    """The best few of these families or candidates, in the order in which they were asked for."""
    training, summarised = result.training, _summarised(result)
    if models:
        trials = training.trials
        summarised = [i for i in summarised if {trials[i].model, trials[i].name} & set(models)]
    # A baseline that was only added as the floor would spoil a panel of named candidates.
    chosen = [index for index in summarised if training.trials[index].named] or summarised
    shown = sorted(chosen[:MAX_PANELS])
    if not shown:
        return
    _, plot_type, subject = _kind(result)
    columns = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}.get(len(shown), 4)
    sheet = Sheet(PANEL, len(shown), columns)
    for ax, index in zip(sheet.axes, shown, strict=True):
        trial, summary = training.trials[index], training.summaries[index]
        plot = plot_type(ax, training.grid, result.schema, scale=0.8)
        plot.show(summary)
        scores = filter(None, [cv_score(result, trial), own_rows_score(result, summary)])
        ax.set_title("\n".join(wrap(line, PANEL[0], LABEL) for line in (trial.name, *scores)))
    ringed = any(training.summaries[index].support is not None for index in shown)
    title = f"{subject}s" if subject.endswith("curve") else subject
    count = f"The best {len(shown)} of {len(chosen)}" if len(shown) < len(chosen) else len(shown)
    subtitle = f"{count} candidates on the same rows, with CV as mean ± SD over the folds."
    sheet.finish(title, subtitle, _key(plot, ringed), _held(result))
    caption = _caption(result, ringed)
    yield Picture(Drawn(name="panel", kind="panel", title=title, caption=caption), sheet)


def _summarised(result: Result) -> list[int]:
    training = result.training
    ranking = result.evaluation.ranking if training.grid.axes else []
    return [index for index in ranking if index in training.summaries]


def _scores(result: Result, index: int) -> str:
    trial, summary = result.training.trials[index], result.training.summaries[index]
    return "  ·  ".join(filter(None, [cv_score(result, trial), own_rows_score(result, summary)]))


def _kind(result: Result) -> tuple[str, type[BoundaryPlot | CurvePlot], str]:
    if result.schema.task == "classification":
        return "boundary", BoundaryPlot, "Decision regions"
    return "curve", CurvePlot, "Fitted curve"


def _key(plot: GridPlot, ringed: bool) -> Key:
    """A long key is cut short, which must not take the support vectors with it."""
    place = len(plot.key) if len(plot.key) < 10 else 0
    return [*plot.key[:place], *[("support vector", plot.ring)] * ringed, *plot.key[place:]]


def _held(result: Result) -> str:
    held = dict.fromkeys(result.schema.named("exposure"), "median") | result.training.grid.held
    if not held:
        return ""
    shown = [
        f"{shorten(name, 120)}\N{NBSP}=\N{NBSP}{shorten(setting(value), 70)}"
        for name, value in islice(held.items(), MAX_HELD)
    ]
    rest = f" and {len(held) - len(shown):,} more" if len(held) > len(shown) else ""
    return f"Other features are held at {', '.join(shown)}{rest}."


def _caption(result: Result, ringed: bool) -> str:
    where = result.training.grid
    marks = "Colour shows the predicted class" if result.schema.classes else "The line is the fit"
    sentences = [f"{marks}, and markers are training rows."]
    if ringed:
        sentences.append("Support vectors are ringed.")
    if where.held:
        sentences.append(
            "The rows differ in the features that are held fixed here, so one that looks wrong "
            "may still be predicted well."
        )
    if any(jitter(axis) for axis in where.axes):
        sentences.append("Rows that share a value are spread apart at random.")
    return " ".join(sentences)
