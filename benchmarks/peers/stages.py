"""The ordinary four DVC stages for one SVM. Each imports only what it needs."""

import json
import pickle
import sys
from pathlib import Path


def prepare():
    import pandas as pd
    from sklearn.model_selection import train_test_split

    table = pd.read_csv("table.csv")
    train, test = train_test_split(table, test_size=0.2, stratify=table.y, random_state=0)
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)


def train():
    import mlflow
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    X, y = read("train.csv")
    model = make_pipeline(StandardScaler(), SVC())
    scores = cross_val_score(model, X, y)
    Path("model.pkl").write_bytes(pickle.dumps(model.fit(X, y)))
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run() as run:
        mlflow.log_params({"C": 1})
        mlflow.log_metrics({"cv_mean": scores.mean(), "cv_std": scores.std()})
        mlflow.sklearn.log_model(model, name="model", pip_requirements=["scikit-learn"])
    Path("run.json").write_text(json.dumps({"id": run.info.run_id, "cv": scores.mean()}))


def evaluate():
    score = pickle.loads(Path("model.pkl").read_bytes()).score(*read("test.csv"))
    Path("metrics.json").write_text(json.dumps({"accuracy": score}))
    client, run = resume()
    client.log_metric(run, "test_accuracy", score)


def plot():
    from sklearn.inspection import DecisionBoundaryDisplay

    X, y = read("train.csv")
    model = pickle.loads(Path("model.pkl").read_bytes())
    display = DecisionBoundaryDisplay.from_estimator(model, X, response_method="predict")
    display.ax_.scatter(X.iloc[:, 0], X.iloc[:, 1], c=y)
    display.figure_.savefig("boundary.png")
    client, run = resume()
    client.log_artifact(run, "boundary.png")


def read(name):
    import pandas as pd

    table = pd.read_csv(name)
    return table.drop(columns="y"), table.y


def resume():
    import mlflow

    run = json.loads(Path("run.json").read_text())["id"]
    return mlflow.MlflowClient("sqlite:///mlflow.db"), run


if __name__ == "__main__":
    {stage.__name__: stage for stage in (prepare, train, evaluate, plot)}[sys.argv[1]]()
