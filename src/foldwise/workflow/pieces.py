"""Predicting many rows a piece at a time, so that their encoding never fills the memory."""

import numpy as np
import pandas as pd

from foldwise.core.prediction import Prediction, concatenate
from foldwise.workflow.model import Model

CELLS_AT_A_TIME = 4_000_000


def rows_at_a_time(model: Model) -> int:
    width = max(
        len(one.preprocessor.encoder.feature_names()) + len(one.classes) for one in model.members
    )
    return min(max(CELLS_AT_A_TIME // max(width, 1), 1_000), 100_000)


def predict_in_pieces(model: Model, X: pd.DataFrame, exposure: np.ndarray | None) -> Prediction:
    size = rows_at_a_time(model)
    parts = (slice(start, start + size) for start in range(0, len(X), size))
    return concatenate(
        [model.predict(X[part], None if exposure is None else exposure[part]) for part in parts]
    )
