"""Comparing saved models row by row, on the same new rows."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.errors import FoldwiseError
from foldwise.core.prediction import Prediction
from foldwise.core.records import Estimate
from foldwise.io.cells import listed
from foldwise.io.names import Names
from foldwise.metrics import Metric
from foldwise.metrics.noise import Noise
from foldwise.schema.labels import match_levels
from foldwise.scoring.records import Pairing
from foldwise.verdict.contrasts import adjusted, gap
from foldwise.verdict.intervals import with_interval


def widest_schema(schemas: Sequence[Schema], folders: Sequence[str]) -> int:
    """Find the one in which all can be compared: a retrained model may know more classes."""
    widest = max(range(len(schemas)), key=lambda n: len(schemas[n].classes))
    common = schemas[widest]
    for schema, folder in zip(schemas, folders, strict=True):
        is_alike = bool(schema.classes) == bool(common.classes)
        is_alike &= {*match_levels(schema.classes, common.classes)} <= {*common.classes}
        if not (is_alike and Names([common.target]).match(schema.target)):
            raise FoldwiseError(
                f"{folder} predicts {_target(schema)}, but {folders[widest]} predicts "
                f"{_target(common)}, so they cannot be compared. Score each by itself."
            )
    return widest


def _target(schema: Schema) -> str:
    return f"{schema.target!r} as {listed(schema.classes) or 'a number'}"


def aligned(prediction: Prediction, schema: Schema, common: Schema) -> Prediction:
    """The same prediction, with its classes where the common schema has them."""
    if schema.classes == common.classes:
        return prediction
    places = np.array([*map(common.classes.index, match_levels(schema.classes, common.classes))])

    def spread(columns: np.ndarray | None, absent: float) -> np.ndarray | None:
        if columns is None:
            return None
        wide = np.full((len(columns), len(common.classes)), absent)
        wide[:, places] = columns
        return wide

    values, scores, probabilities = prediction
    return Prediction(places[values], spread(scores, -np.inf), spread(probabilities, 0.0))


def pairings(
    metrics: Sequence[Metric], noise: Noise, predictions: Sequence[Prediction], first: str
) -> list[Pairing]:
    """Set each later model against the first, by the first metric that all of them have."""
    for metric in metrics:
        scores = [metric.compute(noise.given(one)).value for one in predictions]
        if np.isfinite(scores).all():
            break
    gaps = {
        n: gap(metric, noise, predictions[n], predictions[0], (scores[n], scores[0]))
        for n in range(1, len(predictions))
    }
    p_values = adjusted(gaps)
    return [
        Pairing(
            against=first,
            metric=metric.name,
            gain=Estimate(
                value=0 - one.value,
                low=-one.high if np.isfinite(one.high) else None,
                high=-one.low if np.isfinite(one.low) else None,
            ),
            p_value=p_values[n],
            contrast=one.contrast(metric, p_values[n]),
        )
        for n, one in gaps.items()
    ]


def pairing_sentence(folder: str, pairing: Pairing, title: str, rows: int) -> str:
    relation = {
        "better": "is better than",
        "worse": "is worse than",
        "as good": "is as good as, but not shown to be better than,",
        "undecided": "is not shown to be better or worse than",
    }[pairing.contrast.outcome]
    return (
        f"“{folder}” {relation} “{pairing.against}”. On the same {rows:,} rows, its gain in "
        f"{title} is {with_interval(pairing.gain)}."
    )
