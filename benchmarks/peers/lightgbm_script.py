"""LightGBM on all of table.csv, tuned at random for SECONDS. It then predicts unseen.csv."""

import sys
import time

import lightgbm
import numpy as np
import pandas as pd

deadline = time.monotonic() + float(sys.argv[1])
X = pd.read_csv("table.csv")
y, cut = X.pop("y"), len(X) * 9 // 10
train = lightgbm.Dataset(X[:cut], y[:cut], params={"feature_pre_filter": False})
held = lightgbm.Dataset(X[cut:], y[cut:], reference=train)
random, models = np.random.default_rng(0), []
while time.monotonic() < deadline:
    settings = {
        "learning_rate": random.choice([0.05, 0.1, 0.2]),
        "num_leaves": random.choice([63, 127, 255, 511]),
        "min_data_in_leaf": random.choice([20, 100, 400]),
        "feature_fraction": random.choice([0.7, 1]),
        "lambda_l2": random.choice([0, 5]),
    }
    fixed = {"objective": "binary", "metric": "auc", "verbosity": -1, "num_threads": 2}
    stop = lightgbm.early_stopping(20, verbose=False)
    models.append(lightgbm.train(settings | fixed, train, 2000, [held], callbacks=[stop]))
best = max(models, key=lambda model: model.best_score["valid_0"]["auc"])
pd.DataFrame({"p_1": best.predict(pd.read_csv("unseen.csv"))}).to_csv("lightgbm.csv")
print(len(models))
