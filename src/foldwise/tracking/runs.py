"""Logging a results folder as flat MLflow runs. Doing it again adds nothing."""

from pathlib import Path
from typing import Any

from foldwise.metrics import mean_and_std
from foldwise.store.manifest import read_manifest
from foldwise.store.result import Result
from foldwise.store.studies import open_result
from foldwise.tracking.artifacts import Artifacts
from foldwise.tracking.database import Store
from foldwise.tracking.flat_runs import RunGroup, is_unfinished, opened_group, withheld
from foldwise.tracking.logged_model import Winner, find_model, log_model
from foldwise.tracking.private_mlflow import save_view

_STANDING = ("rank", "role", "status", "tied_with_best")


def log_folder(
    store: Store, path: str, experiment: str | None, send_rows: bool, with_figures: bool
) -> tuple[str, str]:
    """Give a message for the user, and the address of the logged model if there is one."""
    folder = Path(path)
    result = open_result(folder)
    with opened_group(store, result.provenance.name, experiment, _key(result, folder)) as group:
        runs, client = _log_scores(group, result), group.client
        winning = runs[result.training.winner]
        rows_may_go = send_rows or not store.is_remote(winning)
        kept, remarks = [], []
        if with_figures:
            rows_shown = rows_may_go or _is_shipped(result)
            kept += [] if rows_shown else ["the report with the figures that show rows"]
            Artifacts(client, result, folder, rows_shown).attach_all(runs)
        if not (model := find_model(client, winning)):
            winner = Winner.of(result, folder)
            if winner.holds_rows and not rows_may_go:
                kept.append("the model, which holds training rows")
            elif missing := winner.without_source():
                remarks.append(
                    f"The model is not logged, since {', '.join(missing)} cannot be imported. "
                    "Define it in a module in the project's root."
                )
            else:
                model = log_model(client, winning, winner)
    return group.message(*withheld(kept), *remarks), model


def _key(result: Result, folder: Path) -> list[Any]:
    """Equal scores are not enough: other code may have made another model of them."""
    made_from = [result.preparation.data_hash, read_manifest(folder, "train").inputs]
    return [*made_from, result.metrics(), result.leaderboard().to_csv()]


def _is_shipped(result: Result) -> bool:
    data = result.provenance.settings["data"]
    return bool(data.get("builtin")) and not data.get("path")


def _log_scores(group: RunGroup, result: Result) -> dict[int, Any]:
    """Give each featured trial's run, creating or finishing those that need it."""
    board, runs = result.leaderboard(), {}
    data = {"data_hash": result.preparation.data_hash, "data": result.preparation.source}
    # Worst first, since the UI lists the newest run on top.
    for index in reversed(result.featured()):
        trial = result.training.trials[index]
        if trial.status == "not tried":
            continue
        tags = data | {name: str(board.at[index, name]) for name in _STANDING}
        tags |= {"note": trial.note} if trial.note else {}
        runs[index] = group.run(trial.slug, trial.name, tags)
        if is_unfinished(runs[index]):
            params = {"model": trial.model, **trial.params}
            status = "FINISHED" if trial.scored else "FAILED"
            group.fill(runs[index], _metrics(result, index), params, status)
    metric = result.training.metric
    # On a laptop, a fourth column would push the winner's mark off the screen.
    save_view(group.client, group.experiment.id, [f"cv_{metric}_mean", f"test_{metric}"], ["role"])
    return runs


def _metrics(result: Result, index: int) -> list[tuple[str, float, int]]:
    training, metrics = result.training, []
    for name, scores in training.trials[index].scores.items():
        mean, std = mean_and_std(scores)
        metrics += [(f"cv_{name}_mean", mean, 0), (f"cv_{name}_std", std, 0)]
        metrics += [(f"fold_{name}", score, fold) for fold, score in enumerate(scores)]
    if summary := training.summaries.get(index):
        metrics += [(f"train_{name}", value, 0) for name, value in summary.fit.items()]
    if index == training.winner:
        test = result.evaluation.test
        metrics += [(f"test_{name}", estimate.value, 0) for name, estimate in test.items()]
    return metrics
