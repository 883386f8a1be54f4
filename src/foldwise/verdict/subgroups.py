"""The winner's scores, error rates and calibration within each subgroup."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.describing import Table
from foldwise.core.formatting import percent, rounded
from foldwise.core.prediction import Prediction
from foldwise.core.records import HeldOut, HeldRows
from foldwise.metrics import METRICS, Metric, ScoringInput
from foldwise.metrics.catalog import CLASSES, NUMBERS
from foldwise.metrics.losses import mean_of
from foldwise.metrics.noise import Noise
from foldwise.verdict.intervals import estimate


def subgroup_table(held: HeldOut, schema: Schema, metric: Metric) -> Table:
    """Rows of column, level, rows, measure, value, low and high."""
    table = []
    for column, (levels, codes) in held.subgroups.items():
        for code in np.unique(codes).tolist():
            inside = codes == code
            for measure, where in _measures(held, schema, metric):
                for found in _estimates(measure, held, inside & where, schema):
                    head = {
                        "column": column,
                        "level": levels[code],
                        "rows": len(np.unique(held.rows[inside])),
                    }
                    table.append(head | {"measure": measure.title, **found})
    return table


def subgroup_sentences(table: Table) -> Iterator[str]:
    """For each column, the two levels that the model treats most differently."""
    for column in dict.fromkeys(row["column"] for row in table):
        rows = [row for row in table if row["column"] == column and row["low"] is not None]
        measures = {row["measure"] for row in rows}
        measure = next((m for m in ("flagged", "error rate", "MAE") if m in measures), None)
        found = sorted((r for r in rows if r["measure"] == measure), key=lambda r: r["value"])
        if len(found) < 2:
            continue
        low, high = found[0], found[-1]
        show = rounded if measure == "MAE" else percent
        actual = {row["level"]: row["value"] for row in rows if row["measure"] == "actual share"}
        first, second = (
            f"{show(row['value'])} for “{row['level']}”"
            + (f" (actual share {percent(actual[row['level']])})" if row["level"] in actual else "")
            for row in (low, high)
        )
        what = "share flagged" if measure == "flagged" else measure
        doubt = ", but their intervals overlap" * (low["high"] >= high["low"])
        yield f"By “{column}”, the {what} runs from {first} to {second}{doubt}."


def _estimates(metric: Metric, held: HeldOut, where: np.ndarray, schema: Schema) -> Table:
    if not where.any():
        return []
    rows = HeldRows(
        rows=held.rows[where],
        y=held.y[where],
        folds=np.zeros(where.sum(), dtype=int),
        clusters=held.clusters[where],
        weights=None if held.weights is None else held.weights[where],
        rare=held.rare,
    )
    found = estimate([metric], Noise.of(rows, schema), held.prediction.take(where))
    return [one.model_dump() for one in found.values()]


def _measures(held: HeldOut, schema: Schema, metric: Metric) -> Iterator[tuple[Metric, np.ndarray]]:
    """Each comes with the rows among which it is taken."""
    everyone, positive = np.ones(len(held.y), dtype=bool), schema.positive
    yield metric, everyone
    if not schema.classes:
        yield from [(METRICS["mae"], everyone)] * (metric.name != "mae")
        yield _mean("predicted − actual", lambda g: g.prediction.values - g.y, "score"), everyone
        return
    yield _mean("error rate", lambda g: g.prediction.values != g.y), everyone
    if positive is not None:
        yield _mean("actual share", lambda g: g.y == positive), everyone
        yield _mean("flagged", lambda g: g.prediction.values == positive), everyone
        wrong = {
            "false positive rate": held.y != positive,
            "false negative rate": held.y == positive,
        }
        for title, where in wrong.items():
            yield _mean(title, lambda g: g.prediction.values != g.y), where
    if held.prediction.probabilities is not None:
        yield _mean("predicted − actual", _overconfidence, "score"), everyone


def _overconfidence(given: ScoringInput) -> np.ndarray:
    """Of the positive class, or else of each row's predicted class."""
    prediction: Prediction = given.prediction
    assert prediction.probabilities is not None
    labels = prediction.values if given.schema.positive is None else given.schema.positive
    return prediction.probabilities[np.arange(len(given.y)), labels] - (given.y == labels)


def _mean(title: str, values: Callable[[ScoringInput], np.ndarray], kind: Any = "share") -> Metric:
    return Metric("rate", title, (*CLASSES, *NUMBERS), kind, lambda g: mean_of(1.0 * values(g), g))
