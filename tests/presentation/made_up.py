"""Results made by hand, with any names and sizes, so that no model has to be fitted."""

from dataclasses import replace
from itertools import product

import numpy as np

from foldwise.core.dataset import Column, Schema
from foldwise.core.prediction import Prediction
from foldwise.core.records import (
    Axis,
    Contrast,
    Effect,
    Estimate,
    Evaluation,
    HeldOut,
    ModelSummary,
    PredictionGrid,
    Training,
    Trial,
)
from foldwise.core.splits import TEST, TRAIN, Splits
from foldwise.store.result import Preparation, Provenance, Result

AWKWARD = ["价格 (万元)", "$x$", "50%", "<b>", "_leading underscore", "$\\frac{$", "a\tb\nc"]
LONG = [f"How satisfied were you with the service that you last received? ({n})" for n in range(7)]
GRIDS = {
    "logistic": {"C": [0.01, 1.0, 100.0, np.inf]},
    "svm": {"C": [0.1, 1.0, 10.0], "gamma": [0.1, 1.0]},
    "cart": {"max_depth": [1, 2, 3, 5, None]},
    "dummy": {},
}


def trial(model, varied, scores, metric, **fields):
    standing = "baseline" if model == "dummy" else "contender"
    fields = {"standing": standing, "named": False, "complexity": [0], "status": "ok"} | fields
    return Trial(
        model=model,
        params=varied,
        varied=varied,
        scores={metric: list(scores)},
        train_scores=[float(np.max(scores))] * len(scores),
        **fields,
    )


def tree(features, classes, depth=2, fan=2):
    nodes = []

    def grow(parent, level, branch):
        key = len(nodes)
        label = key % len(classes) if classes else None
        nodes.append(
            {
                "id": key,
                "parent": parent,
                "depth": level,
                "branch": branch,
                "feature": features[key % len(features)] if level < depth else None,
                "rows": 120 / fan**level,
                "prediction": classes[label] if classes else 1.25 * key,
                "label": label,
                "counts": [9.0 * (k == label) + 1 for k in range(len(classes))] or None,
                "cut": False,
            }
        )
        for side in range(fan if level < depth else 0):
            grow(key, level + 1, ["≤ 2.45", "> 2.45"][side] if fan == 2 else features[side])

    grow(None, 0, "")
    return nodes


def made_up(
    classes=("setosa", "versicolor", "virginica"),
    features=("petal length", "petal width", "sepal length"),
    levels=None,
    rows=150,
    grids=GRIDS,
):
    """Classes lie around a circle. Without classes it is a regression on a cosine."""
    rng, classes, features = np.random.default_rng(0), list(classes), list(features)
    metric = "accuracy" if classes else "rmse"
    columns = [Column(name, "number", "feature", 0, rows) for name in features]
    schema = Schema(
        task="classification" if classes else "regression",
        target=features[-1] + " kind",
        columns=[*columns, Column("id", "number", "left out", 0, rows, "a running number")],
        classes=classes,
        positive=1 if len(classes) == 2 else None,
        notes=["Two rows have no target."],
    )
    trials = [
        trial(model, dict(zip(grid, values, strict=True)), rng.uniform(0.6, 1, 5), metric)
        for model, grid in grids.items()
        for values in product(*grid.values())
    ]
    means = np.array([np.mean(each.scores[metric]) for each in trials])
    ranking = np.argsort(-means if classes else means).tolist()
    best = {trials[index].model: index for index in reversed(ranking)}
    where, surface = _grid(rng, classes, features, levels, min(rows, 1000))
    training = Training(
        metric=metric,
        trials=trials,
        winner=ranking[0],
        best=best,
        held_out=_held_out(rng, len(classes), rows),
        grid=where,
        summaries={i: _summary(model, surface, metric, schema) for model, i in best.items()},
        importance=[
            {"feature": name, "mean": 0.3 / (k + 1) - 0.05, "std": 0.02}
            for k, name in enumerate(features)
        ],
        learning_curve=[
            {"rows": n, "train": 0.98, "cv_mean": 0.95 - 4 / n, "cv_std": 0.03}
            for n in (15, 30, 60, 120)
        ],
        association={},
        effects=[
            Effect(
                feature=name, values=values, means=[n / 10 for n in range(len(values))], label=label
            )
            for name, values in zip(
                features, [(levels or [1.0, 2.5e4])[:8], [0.1, 0.2, 0.4]], strict=False
            )
            for label in [classes[-1] if classes else None]
        ],
    )
    evaluation = Evaluation(
        ranking=ranking,
        reference=ranking[0],
        contrasts={
            n: Contrast(outcome="as good" if n in ranking[:3] else "worse") for n in ranking[1:]
        },
        p_values=dict.fromkeys(ranking[1:], 0.04),
        tied=ranking[:3],
        simplest=ranking[0],
        test={metric: Estimate(value=0.9123, low=0.85, high=0.96)},
        protocol="Five stratified folds ranked the candidates.",
        verdict=[f"The best model for {schema.target} is {trials[ranking[0]].name}."],
        summary=["Use it.", f"As “{features[0]}” rises, so does the prediction."],
        findings=[f"{features[0]} gives the target away."],
    )
    preparation = Preparation(source="a.csv", data_hash="f00d", table=schema, splits=_splits(rows))
    provenance = Provenance(
        name="study", command="foldwise run", settings={"seed": 0}, versions={"numpy": "2.2"}
    )
    return Result(preparation, training, evaluation, provenance)


def with_evaluation(result, **changes):
    return replace(result, evaluation=result.evaluation.model_copy(update=changes))


def with_held_out(result, **changes):
    return with_training(result, held_out=result.training.held_out.model_copy(update=changes))


def terms(features, classes=()):
    """A curve, a category and their pair, as an additive model describes them."""
    rng, outputs = np.random.default_rng(0), [len(classes)] * (len(classes) > 2)
    number = {"name": features[0], "values": [0.0, 1e4, 3e4], "is_category": False}
    category = {"name": features[-1], "values": list(features[:9]), "is_category": True}
    for axis in (number, category):
        axis["share"] = [1 / len(axis["values"])] * len(axis["values"])
    return [
        {
            "axes": axes,
            "scores": rng.normal(size=[len(axis["values"]) for axis in axes] + outputs).tolist(),
            "missing": 0.25 if axes == [number] and not outputs else None,
            "scale": "log-odds" if classes else "target",
        }
        for axes in ([number], [number, category], [category])
    ]


def with_training(result, **changes):
    return replace(result, training=result.training.model_copy(update=changes))


def _grid(rng, classes, features, levels, rows):
    drawn = features[: 2 if classes else 1]
    grid = np.linspace(-1, 1, 120)
    axes = [Axis(name=name, grid=grid, points=rng.uniform(-0.9, 0.9, rows)) for name in drawn]
    if levels:
        codes = rng.integers(len(levels), size=rows).astype(float)
        axes[0] = Axis(name=drawn[0], grid=np.arange(len(levels)), points=codes, levels=levels)
    axes[0].points[0] = np.nan

    def truth(x, y=0.5):
        if not classes:
            return np.cos(3 * x)
        return ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * len(classes)).astype(int) % len(classes)

    y = truth(*(np.nan_to_num(axis.points) for axis in axes))
    surface = truth(*np.meshgrid(*(axis.grid for axis in axes)))
    where = PredictionGrid(
        axes=axes,
        held=dict.fromkeys(features[len(drawn) :], 5.8),
        rows=np.arange(rows),
        y=y if classes else y + rng.normal(0, 0.1, rows),
        truth=None if classes else surface * 0.9,
    )
    return where, surface


def _held_out(rng, classes, rows):
    y, probabilities = rng.normal(size=rows), None
    values = y + rng.normal(0, 0.3, rows)
    if classes:
        y = np.arange(rows) % classes
        odds = np.exp(rng.normal(size=(rows, classes)) + 2 * np.eye(classes)[y])
        probabilities = odds / odds.sum(1, keepdims=True)
        values = probabilities.argmax(1)
    return HeldOut(
        source="test",
        rows=np.arange(rows) + 1,
        y=y,
        prediction=Prediction(values, None, probabilities),
        folds=np.zeros(rows, int),
        clusters=np.arange(rows),
    )


def _summary(model, surface, metric, schema):
    features = schema.named("feature")
    gains = [{"feature": name, "threshold": 2.45, "gain": 0.1981} for name in features]
    details = {
        "svm": {"support": np.arange(0, 150, 9), "terms": terms(features, schema.classes)},
        "logistic": {
            "loss_curve": list(0.2 + 0.5 / np.arange(1, 20)),
            "coefficients": [
                {"term": name, "estimate": 0.206232, "std_error": np.nan} for name in features
            ],
            "coefficient_note": "A penalised fit has no standard errors.",
        },
        "cart": {
            "tree": tree(features, schema.classes),
            "rules": [f"if {features[0]} ≤ 2.45 then stop"],
            "gains": {0: gains, 1: gains},
            "facts": {"leaves": 4},
        },
    }
    return ModelSummary(surface=surface, fit={metric: 0.97}, **details.get(model, {}))


def _splits(rows):
    folds = np.where(np.arange(rows) * 5 // rows == np.arange(5)[:, None], TEST, TRAIN)
    return Splits(
        assessment="none",
        scheme="unshuffled",
        repeats=1,
        folds=folds.astype(np.int8),
        outer=np.zeros((0, rows), np.int8),
        inner=[],
        blocks=np.arange(rows),
        notes=["Copies of a row stay together."],
    )
