"""The plain way to sweep k: Hydra, scikit-learn, and an MLflow run with a figure for each job."""

import hydra
import matplotlib.pyplot as plt
import mlflow
import numpy as np
import pandas as pd
from hydra.core.config_store import ConfigStore
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ConfigStore.instance().store("config", {"k": 5})


@hydra.main(config_name="config", version_base="1.3")
def job(config):
    table = pd.read_csv("table.csv")
    X, y = table.drop(columns="y"), table.y
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(config.k))
    scores = cross_val_score(model, X, y, cv=PredefinedSplit(np.load("folds.npy")))
    display = DecisionBoundaryDisplay.from_estimator(
        model.fit(X, y), X, response_method="predict", alpha=0.3
    )
    display.ax_.scatter(X.iloc[:, 0], X.iloc[:, 1], c=y)
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run():
        mlflow.log_params({"k": config.k})
        mlflow.log_metrics({"cv_mean": scores.mean(), "cv_std": scores.std()})
        for fold, score in enumerate(scores):
            mlflow.log_metric("cv", score, step=fold)
        mlflow.log_figure(display.figure_, "boundary.png")
    plt.close(display.figure_)
    print("score", config.k, scores.mean())


if __name__ == "__main__":
    job()
