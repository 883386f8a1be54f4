"""Which way a column moves the predictions: partial dependence."""

import numpy as np
import pandas as pd

from foldwise.core.records import Effect
from foldwise.inspection.association import tied_column
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.model import Model

MAX_ROWS, MAX_VALUES, MAX_LEVELS = 200, 12, 30
# A level of fewer rows says little, and may be somebody's name.
MIN_LEVEL_ROWS = 10
MIN_SHARE_SHOWN, MAX_LEVELS_SHOWN = 0.9, 8
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def effect(model: Model, feature: str, fitter: Fitter) -> Effect | None:
    """Of more than two classes, it follows the one whose probability moves most.

    Of many levels, it keeps those with the lowest and the highest predictions. A curve that leaves
    the target's range comes from rows that cannot occur, and is not given.
    """
    dataset, schema = fitter.dataset, fitter.dataset.schema
    values = _values(dataset.X[feature])
    if len(values) < 2:
        return None
    rows = fitter.splitter.sample(np.arange(len(dataset.y)), MAX_ROWS)
    stacked = fitter.subset(np.tile(rows, len(values)))
    X = stacked.X.reset_index(drop=True)
    X[feature] = pd.Series(np.repeat(values, len(rows))).astype(X[feature].dtype)
    prediction = model.predict(X, stacked.exposure)
    if schema.classes and prediction.probabilities is None:
        return None
    each = prediction.values if prediction.probabilities is None else prediction.probabilities
    weights = fitter.subset(rows).weights
    means = np.average(each.reshape(len(values), len(rows), -1), axis=1, weights=weights)
    margin = 0.1 * np.ptp(dataset.y)
    is_inside = dataset.y.min() - margin <= means.min() <= means.max() <= dataset.y.max() + margin
    if not (schema.classes or is_inside):
        return None
    if schema.date_parts.get(feature) == "weekday":
        values = [WEEKDAYS[int(day) - 1] for day in values]
    shown = int(np.ptp(means, axis=0).argmax()) if schema.positive is None else schema.positive
    label = schema.classes[shown] if schema.classes else None
    kept = np.arange(len(values))
    if isinstance(values[0], str) and len(values) > MAX_LEVELS_SHOWN:
        order, half = np.argsort(means[:, shown], kind="stable"), MAX_LEVELS_SHOWN // 2
        kept = np.sort(np.append(order[:half], order[-half:]))
    return Effect(
        feature=feature,
        values=np.array(values)[kept].tolist(),
        means=means[kept, shown].tolist(),
        label=label,
        tied_to=tied_column(fitter.splitter, feature),
    )


def _values(column: pd.Series) -> list[float] | list[str]:
    least = min(MIN_LEVEL_ROWS, max(len(column) // 10, 2))
    if column.dtype == "category":
        counts = column.value_counts()
        common = counts[counts >= least]
        # Where most rows have other levels, these few would not show what the column does.
        return (
            sorted(common.index[:MAX_LEVELS])
            if common[:MAX_LEVELS].sum() >= MIN_SHARE_SHOWN * counts.sum()
            else []
        )
    known = np.sort(column.dropna())
    # The curve's ends make the sentence, so they must not rest on a few rows.
    distinct = np.unique(known[least - 1 : len(known) - least + 1])
    if len(distinct) > MAX_VALUES:
        inner = np.quantile(known, np.linspace(0.05, 0.95, MAX_VALUES), method="nearest")
        distinct = inner if np.ptp(inner) else np.quantile(distinct, [0, 0.5], method="nearest")
    return np.unique(distinct).tolist()
