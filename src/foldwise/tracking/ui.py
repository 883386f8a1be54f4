"""MLflow's UI on the project's runs."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.tracking.database import Store, quieten

_HOST = "127.0.0.1"


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def serve(home: Path, port: int, say: Callable[[str], None]) -> None:
    quieten()
    store = Store(home)
    if store.uri.startswith("http"):
        say(f"Runs go to a tracking server, which has its own UI: {store.uri}")
        return
    if store.database and not store.database.exists():
        raise FoldwiseError(
            f"There are no runs yet: {store.database} does not exist. Run a study first, or log "
            "saved results with: foldwise track DIR"
        )
    if _answers(port):
        raise FoldwiseError(f"Port {port} is in use. Choose another with --port.")
    with store.opened() as client:
        links = _links(client, port)
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", store.uri]
    command += ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    # Job execution would take 2 GB for features that Foldwise does not use.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(
        [*command, "--uvicorn-opts", "--log-level warning"], env=environment, cwd=home
    ) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                say("\n".join([*links, "Press Ctrl-C to stop."]))
            if server.wait():
                raise FoldwiseError("MLflow's server stopped. Its reason is printed above.")
        finally:
            server.terminate()


def _links(client: Any, port: int) -> list[str]:
    """A link to each experiment's runs, the one with the newest run first."""
    from foldwise.tracking.private_mlflow import runs_page

    newest = []
    for experiment in client.search_experiments():
        for run in client.search_runs([experiment.experiment_id], max_results=1):
            link = f"http://{_HOST}:{port}/{runs_page(experiment)}"
            newest.append((run.info.start_time, f"{experiment.name}: {link}"))
    return [line for _, line in sorted(newest, reverse=True)] or [f"http://{_HOST}:{port}/"]
