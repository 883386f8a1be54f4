"""Telling whether a model still predicts as it did, under another version of its library."""

import numpy as np
import pandas as pd

from foldwise.workflow.model import Model

_ROWS = 32
_STEPS = np.array([0, 0.5, -0.5, 1, -1, 2, -2, 5, 20, 100, 1000])


def sing(model: Model) -> np.ndarray:
    """Predict made-up rows. Stored models hold the answers, so these rows must never change."""
    encoder, row = model.encoder, np.arange(_ROWS)
    picks = (row[:, None] * np.arange(1, len(encoder.numbers) + 1) + row[:, None] // 3) % len(
        _STEPS
    )
    numbers = pd.DataFrame(encoder.fill + encoder.scale * _STEPS[picks], columns=encoder.numbers)
    categories = {
        levels.name: pd.Categorical.from_codes((row // place) % len(levels.kept), levels.kept)
        for place, levels in enumerate(encoder.levels, start=1)
    }
    prediction = model.predict(pd.concat([numbers, pd.DataFrame(categories, index=row)], axis=1))
    return prediction.values if prediction.scores is None else prediction.scores
