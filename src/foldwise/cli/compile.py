"""foldwise compile: fill Numba's cache by using each compiled estimator once."""

import time
from argparse import Namespace

import numpy as np
from sklearn.base import is_classifier

from foldwise import estimators


def main(arguments: Namespace) -> None:
    start, generator = time.perf_counter(), np.random.default_rng(0)
    # Narrow and wide tables take different paths through the neighbour search.
    for columns in (2, 30):
        X = generator.normal(size=(300, columns))
        y = X[:, 0] + generator.normal(size=len(X))
        for name in estimators.__all__:
            estimator = getattr(estimators, name)()
            estimator.fit(X, y > 0 if is_classifier(estimator) else np.abs(y).round()).predict(X)
    print(f"The compiled code is ready ({time.perf_counter() - start:.0f} s).")
