"""Explaining single predictions by their columns, in the user's units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction
from foldwise.schema.rows import Rows
from foldwise.workflow.fitting import holds_rows
from foldwise.workflow.model import FittedWorkflow, Model
from foldwise.workflow.ranges import Ranges

MAX_SHOWN, MAX_COLUMNS, ORDERS = 5, 30, 4
MAX_CELLS = 4_000_000


def explain(
    model: Model, rows: Rows, prediction: Prediction, schema: Schema, ranges: Ranges | None
) -> list[str]:
    """An estimator's own account where that is by column, and else the columns' contributions.

    One that refers to training rows gives both.
    """
    own = isinstance(model, FittedWorkflow) and hasattr(model.estimator, "explain")
    accounts = []
    if ranges and not (own and _is_plain(model)):
        accounts.append(_by_column(model, rows, prediction, schema, ranges))
    if isinstance(model, FittedWorkflow) and own and (not accounts or holds_rows(model.estimator)):
        accounts.append(_own_account(model, rows, schema))
    if not accounts:
        raise FoldwiseError(
            "This model was saved without what explaining it needs. Run the study again."
        )
    return ["; ".join(parts) for parts in zip(*accounts, strict=True)]


def _own_account(model: FittedWorkflow, rows: Rows, schema: Schema) -> list[str]:
    """Later steps may change the estimator's numbers, which must not pass for the prediction."""
    lines = model.estimator.explain(model.preprocessor.transform(rows.X), naming=model.naming)
    lead = "per unit of exposure: " * (rows.exposure is not None)
    note = model.scale_note(schema.target)
    return [f"{lead}{line}. {note}" if note else lead + line for line in lines]


def _is_plain(model: Model) -> bool:
    """Whether the estimator's own terms are the user's columns, and add up to the user's target."""
    [only] = model.members
    is_changed = only.preprocessor.transformers or only.target.transform != "none"
    return not is_changed and not holds_rows(only.estimator)


def contributions(
    model: Model, X: pd.DataFrame, ranges: Ranges, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Give a typical row's prediction, and what each column adds to it. They sum to the row's.

    These are Shapley values, sampled: the typical row takes on the row's values one column at a
    time, in several orders. For classes they are parts of the probability of each row's label.
    """
    names = list(ranges.columns)
    typical = {name: ranges.columns[name].typical() for name in names}

    def outputs(taken: np.ndarray) -> np.ndarray:
        """Predict each row once for each line of ``taken``, which marks the row's own columns."""
        mixed = X.iloc[np.tile(np.arange(len(X)), len(taken))].reset_index(drop=True)
        for name, own in zip(names, np.repeat(taken, len(X), axis=0).T, strict=True):
            column = mixed[name]
            if column.dtype == "category" and typical[name] not in column.cat.categories:
                column = column.cat.add_categories([typical[name]])
            mixed[name] = column.where(own, typical[name])
        prediction = model.predict(mixed)
        if labels is None:
            return prediction.values.reshape(len(taken), -1)
        wanted = np.tile(labels, len(taken))
        if prediction.probabilities is None:
            return 1.0 * (prediction.values == wanted).reshape(len(taken), -1)
        return prediction.probabilities[np.arange(len(wanted)), wanted].reshape(len(taken), -1)

    shares, generator = np.zeros((len(names), len(X))), np.random.default_rng(0)
    orders = [generator.permutation(len(names)) for _ in range(ORDERS // 2)]
    orders = orders[: 1 if len(names) > MAX_COLUMNS else None]
    orders += [order[::-1] for order in orders]
    for order in orders:
        path = outputs(np.argsort(order) < np.arange(len(names) + 1)[:, None])
        shares[order] += np.diff(path, axis=0) / len(orders)
    return path[0], shares.T


def _by_column(
    model: Model, rows: Rows, prediction: Prediction, schema: Schema, ranges: Ranges
) -> list[str]:
    """The typical row has each row's own exposure."""
    X, labels = rows.X, prediction.values if schema.classes else None
    exposure = np.ones(len(X)) if rows.exposure is None else rows.exposure
    if schema.positive is not None:
        labels = np.full(len(X), schema.positive)
    size = max(MAX_CELLS // (X.shape[1] * max(X.shape[1], len(schema.classes), 20)), 1)
    lines: list[str] = []
    for start in range(0, len(X), size):
        part = slice(start, start + size)
        own = None if labels is None else labels[part]
        leads = [f"probability of {schema.classes[n]}: " for n in own] if own is not None else None
        cells = X.iloc[part][list(ranges.columns)]
        typical, shares = contributions(model, X.iloc[part], ranges, own)
        found = _sums(cells, typical * exposure[part], shares * exposure[part, None])
        lines += [lead + line for lead, line in zip(leads or [""] * len(cells), found, strict=True)]
    return lines


def _sums(X: pd.DataFrame, typical: np.ndarray, shares: np.ndarray) -> Iterator[str]:
    for cells, base, row in zip(X.itertuples(index=False, name=None), typical, shares, strict=True):
        order = np.argsort(-np.abs(row), kind="stable")
        felt = np.abs(row[order]) > 1e-12 * (abs(base) + np.abs(row).sum())
        shown, rest = np.split(order[felt], [MAX_SHOWN])
        parts = [(row[n], f"{X.columns[n]}: {_cell(cells[n])}") for n in shown]
        parts += [(row[rest].sum(), f"{len(rest)} more")] if len(rest) else []
        tail = "".join(f" {'-' if s < 0 else '+'} {_amount(abs(s))} ({name})" for s, name in parts)
        yield f"{_amount(base + row.sum())} = {_amount(base)} (a typical row){tail}"


def _amount(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _cell(value: float | str) -> str:
    return "missing" if pd.isna(value) else value if isinstance(value, str) else f"{value:.10g}"
