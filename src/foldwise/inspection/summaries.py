"""Describing fitted candidates as plain data, from whatever each estimator offers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.candidate import Candidate
from foldwise.core.records import ModelSummary, PredictionGrid
from foldwise.inspection.grid import probe_rows
from foldwise.metrics import score_all
from foldwise.search.workspace import Workspace
from foldwise.workflow.model import Model

MAX_NODES = 40
MAX_RULES = 200
MAX_ROWS_SCORED = 2_000
MAX_CELLS_FOR_ALL_GAINS = 200_000
_FACTS = ("theta_", "deviance_", "log_likelihood_", "dispersion_")


def portray(
    group: Sequence[Candidate],
    detailed: bool,
    rows: np.ndarray,
    plane: PredictionGrid,
    workspace: Workspace,
) -> list[ModelSummary | Exception]:
    dataset, recipe = workspace.dataset, group[0].recipe
    train = workspace.splitter.sample(rows, group[0].max_rows)
    fitted = workspace.fit(group, train, calibrated=False)
    encoder, encoded_train = workspace.encode(recipe, train)
    probes, cells = probe_rows(plane, dataset.X)
    encoded_probes = encoder.transform(probes)
    usual = None if dataset.exposure is None else np.median(dataset.exposure[train], keepdims=True)
    seen = workspace.splitter.sample(train, MAX_ROWS_SCORED)
    encoded_seen = workspace.encode(recipe, train, seen)[1]
    models = {n: one[0] for n, one in enumerate(fitted) if not isinstance(one, Exception)}

    # One set of rows at a time, so that the variants share the work of predicting.
    surfaces = {n: m.predict_encoded(encoded_probes, usual).values for n, m in models.items()}
    fits = {n: m.predict_encoded(encoded_seen, workspace.exposure(seen)) for n, m in models.items()}

    def portrait(n: int) -> ModelSummary:
        estimator, surface = models[n].estimator, surfaces[n][cells]
        support = getattr(estimator, "support_", None)
        return ModelSummary(
            surface=surface.astype(np.int16) if dataset.schema.classes else surface,
            fit=score_all(dataset.y[seen], fits[n], dataset.schema),
            facts=_facts(estimator),
            support=None if support is None else train[support],
            loss_curve=list(getattr(estimator, "loss_curve_", [])) if detailed else [],
            **_coefficients(models[n]) if detailed else {},
            **_tree(models[n], encoded_train, dataset.y[train]) if detailed else {},
        )

    return [one if isinstance(one, Exception) else portrait(n) for n, one in enumerate(fitted)]


def _facts(estimator: Any) -> dict[str, float]:
    facts = {name.rstrip("_"): getattr(estimator, name, None) for name in _FACTS}
    if hasattr(estimator, "get_n_leaves"):
        facts |= {"leaves": estimator.get_n_leaves(), "depth": estimator.get_depth()}
    return {name: float(value) for name, value in facts.items() if value is not None}


def _coefficients(model: Model) -> dict[str, Any]:
    if not hasattr(model.estimator, "coefficient_table"):
        return {}
    table = model.estimator.coefficient_table(model.naming)
    return {
        "coefficients": table.to_dict("records"),
        "coefficient_note": table.attrs.get("note", ""),
    }


def _tree(model: Model, X: Any, y: np.ndarray) -> dict[str, Any]:
    tree, naming = model.estimator, model.naming
    if not hasattr(tree, "gain_table"):
        return {}
    nodes = tree.describe(max_depth=1, naming=naming)
    for depth in range(2, 7):
        deeper = tree.describe(max_depth=depth, naming=naming)
        if len(deeper) > MAX_NODES:
            break
        nodes = deeper
    splits = [node["id"] for node in nodes if node["feature"] is not None]
    splits = splits[: max(1, MAX_CELLS_FOR_ALL_GAINS // X.size)]
    return {
        "tree": nodes,
        "rules": tree.rules(naming=naming) if tree.get_n_leaves() <= MAX_RULES else [],
        "gains": {
            n: tree.gain_table(X, y, node=n, naming=naming).to_dict("records") for n in splits
        },
    }
