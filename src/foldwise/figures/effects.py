"""Which way columns move predictions: the winner's drivers, and an additive model's terms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.core.formatting import rounded
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten
from foldwise.drawing.panels import SIZE, Curves, HeatMap, Scale, small_multiples
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.store.result import Result

MAX_LEVELS, MAX_CLASSES = 8, 10
Term = dict[str, Any]


def effects(result: Result) -> Iterator[Picture]:
    """Only where the summary names a driver: a model that is no better than guessing has none."""
    schema, summary = result.schema, " ".join(result.evaluation.summary)
    shown = [one for one in result.training.effects if np.isfinite(one.means).all()]
    if not any(f"“{one.feature}”" in summary for one in shown):
        return
    panels = [
        Curves(
            Scale(one.feature, one.values),
            np.array(one.means)[:, None],
            f"Chance of “{one.label}”" if one.label else f"Predicted {schema.target}",
        )
        for one in shown
    ]
    title = "What drives the prediction"
    subtitle = "The mean prediction if every row had this value. The strongest column is first."
    sheet = small_multiples(panels, 2, title, subtitle, percent=bool(schema.classes))
    caption = "These are patterns in the table, and need not be causes."
    yield Picture(Drawn(name="effects", kind="effects", title=title, caption=caption), sheet)


def terms(result: Result) -> Iterator[Picture]:
    training, classes = result.training, result.schema.classes
    lines = classes[:MAX_CLASSES] if len(classes) > 2 else []
    for index in result.evaluation.ranking:
        trial, summary = training.trials[index], training.summaries.get(index)
        drawable = [t for t in summary.terms if np.size(t["scores"])] if summary else []
        if not summary or not drawable:
            continue
        ordered = sorted(drawable, key=lambda term: len(term["axes"]))
        panels = [_curves(t) if len(t["axes"]) == 1 else _heat_map(t, classes) for t in ordered]
        notes = [summary.coefficient_note]
        if (total := summary.facts.get("terms", 0)) > len(panels):
            notes.append(f"These are the {len(panels)} largest of {total:,.0f} terms.")
        if len(lines) < len(classes) > 2:
            notes.append(f"The curves are those of {len(lines)} of {len(classes):,} classes.")
        if any(len(_kept(axis)) < len(axis["values"]) for t in ordered for axis in t["axes"]):
            notes.append(f"Of a category, the {MAX_LEVELS} commonest values are shown.")
        title = f"Terms: {trial.name}"
        sheet = small_multiples(
            panels,
            3,
            title,
            f"What each adds to {_score(result, drawable[0], summary.coefficient_note)}.",
            [
                (shorten(name, 130), style.points(k, 6, linestyle="-"))
                for k, name in enumerate(lines)
            ],
            " ".join(filter(None, notes)),
        )
        caption = (
            "To score a row, read each panel at its values, and add them to a constant. The "
            "largest come first. Marks at the foot part the rows into tenths."
        )
        name = f"terms_{trial.slug}"
        owner: dict[str, Any] = {"trial": index, "model": trial.model}
        yield Picture(Drawn(name=name, kind="terms", title=title, caption=caption, **owner), sheet)


def _score(result: Result, term: Term, note: str) -> str:
    schema = result.schema
    if term["scale"] == "target":
        return "the model's score" if note else f"the predicted “{schema.target}”"
    if schema.positive is not None:
        return f"the {term['scale']} of “{schema.classes[schema.positive]}”"
    return f"the {term['scale']} of " + ("each class" if schema.classes else f"“{schema.target}”")


def _kept(axis: Term) -> np.ndarray:
    if not axis["is_category"]:
        return np.arange(len(axis["values"]))
    return np.sort(np.argsort(-np.array(axis["share"]), kind="stable")[:MAX_LEVELS])


def _scale(axis: Term) -> Scale:
    return Scale(axis["name"], [axis["values"][place] for place in _kept(axis)])


def _curves(term: Term) -> Curves:
    (axis,) = term["axes"]
    x, heights = _scale(axis), np.reshape(term["scores"], (len(axis["values"]), -1))
    if term["missing"] is not None and np.size(term["missing"]) == 1:
        x = x._replace(name=f"{x.name} (if missing: {rounded(term['missing'], 2)})")
    rug: list[float] = []
    if not axis["is_category"]:
        below = np.cumsum(axis["share"])
        rug = x.places[below.searchsorted(np.arange(1, 10) / 10 * below[-1])].tolist()
    return Curves(x, heights[_kept(axis), :MAX_CLASSES], "Added", rug)


def _heat_map(term: Term, classes: list[str]) -> HeatMap:
    """Of several classes, it shows the one that the pair moves most."""
    first, second = term["axes"]
    heights, title = np.array(term["scores"])[np.ix_(_kept(first), _kept(second))], ""
    if heights.ndim == 3:
        label = int(np.ptp(heights, axis=(0, 1)).argmax())
        heights, title = heights[..., label], shorten(f"for “{classes[label]}”", SIZE[0] - 10)
    return HeatMap(_scale(first), _scale(second), heights, title)
