import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mixed():
    """Make a table with gaps, ties and categories of few and many levels, and its signal."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        many, few = rng.integers(0, 70, rows), rng.integers(0, 3, rows)
        x, z, step = rng.normal(size=rows), rng.normal(size=rows), rng.integers(-3, 4, rows)
        signal = np.sin(2 * x) + z * (few == 1) + 0.3 * step + (many % 3 == 0)
        X = pd.DataFrame(
            {
                'x: "cm", [raw]': x,
                "高度": z,
                "step": step,
                "many": pd.Categorical.from_codes(many, [f"level {i}=,\n" for i in range(70)]),
                "few": pd.Categorical.from_codes(few, ["b", "a", "c"]),
                "constant": 1.0,
            }
        )
        for column in ("高度", "many", "few"):
            X.loc[rng.random(rows) < 0.1, column] = np.nan
        return X, signal + 0.3 * rng.normal(size=rows)

    return make
