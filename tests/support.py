"""Tables and ways of running Foldwise that many tests share."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from foldwise.io.options import DataOptions
from foldwise.schema.load import load_dataset

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def customers(rows=200, seed=0):
    """Numbers, categories, gaps and an id, with a yes/no target."""
    generator = np.random.default_rng(seed)
    plan = generator.choice(["basic", "plus", "pro"], rows)
    tenure, charge = (
        generator.uniform(0, 60, rows).round(1),
        generator.normal(60, 20, rows).round(2),
    )
    risk = (30 - tenure) / 10 + (plan == "basic") + generator.logistic(size=rows)
    return pd.DataFrame(
        {
            "id": [f"c{number:05}" for number in range(rows)],
            "tenure": tenure,
            "charge": np.where(generator.random(rows) < 0.05, np.nan, charge),
            "plan": plan,
            "Churn": np.where(risk > 0.8, "Yes", "No"),
        }
    )


def claims(rows=300, seed=0):
    """Overdispersed counts over different lengths of time; each year of age adds 2%."""
    generator = np.random.default_rng(seed)
    age, years = generator.uniform(20, 70, rows).round(1), generator.uniform(0.2, 8, rows).round(2)
    region = generator.choice(["north", "south"], rows)
    rate = np.exp(0.02 * age - 0.5 * (region == "south")) * generator.gamma(4, 1 / 4, rows)
    return pd.DataFrame(
        {"age": age, "region": region, "years": years, "claims": generator.poisson(rate * years)}
    )


def dataset_of(frame, target, **options):
    return load_dataset(frame, DataOptions(target=target, **options))


def board(folder):
    return pd.read_csv(Path(folder) / "leaderboard.csv")


def metrics(folder):
    return json.loads((Path(folder) / "metrics.json").read_text(encoding="utf-8"))


def environment(**more):
    identity = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "Foldwise tests"), ("EMAIL", "tests@example.invalid"))
    }
    merged = os.environ | identity | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | more
    return {name: value for name, value in merged.items() if value is not None}


def start(*command, cwd, **variables):
    program = BIN / command[0] if (BIN / command[0]).exists() else command[0]
    return subprocess.Popen(
        [program, *map(str, command[1:])],
        cwd=cwd,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    )


def shell(*command, cwd, code=0, **variables):
    """Run a real process and give all that it printed."""
    with start(*command, cwd=cwd, **variables) as process:
        output = process.communicate(timeout=400)[0]
    assert process.returncode == code, output
    return output


def query(database, sql, *values):
    """Read MLflow's store without the cost of importing MLflow."""
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql, values).fetchall()


def runs(folder):
    rows = query(Path(folder) / "mlflow.db", "SELECT name, status, artifact_uri FROM runs")
    return pd.DataFrame(rows, columns=["name", "status", "artifacts"])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


@contextmanager
def serving(*command, port, cwd, **variables):
    """Keep a server running on loopback, and end all its processes afterwards."""

    def is_up():
        assert process.poll() is None, process.stdout.read()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with start(*command, cwd=cwd, **variables) as process:
        try:
            wait_for(is_up)
            yield process
        finally:
            end(process)


def end(process):
    if process.poll() is None:
        family = [*psutil.Process(process.pid).children(recursive=True), process]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
