import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mixed():
    """Make a seeded table of tied numbers, categories and missing cells, with three classes."""

    def make(seed=0, rows=300, holes=0.1):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "tied": random.integers(5, size=rows).astype(float),
                "smooth": random.normal(size=rows),
                "colour": pd.Categorical(random.choice(list("rgbky"), rows)),
                "shape": random.choice(["round", "flat", "long"], rows),
            }
        )
        signal = X["tied"] / 2 + X["smooth"] + 2 * X["colour"].isin(["r", "k"])
        signal += (X["shape"] == "flat") + random.normal(size=rows)
        return X.mask(random.random(X.shape) < holes), np.digitize(signal, [1, 3])

    return make
