"""The commands and their flags. Nothing heavy is imported, so help comes at once."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

_OVERRIDES = "Any other KEY=VALUE changes a setting, as in"


def parse(argv: Sequence[str]) -> argparse.Namespace:
    command = shlex.join(["foldwise", *argv])
    if argv and argv[0] == "run":
        # Hydra has its own flags and help.
        return argparse.Namespace(module="application", argv=list(argv[1:]), command=command)
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if arguments.module == "score":
        arguments.paths, rest = _paths_and_rest([*arguments.paths, *rest])
        if len(arguments.paths) < 2:
            parser.error("score needs a results folder and then a file: foldwise score DIR FILE")
    unknown = [
        word for word in rest if word.startswith("-") or ("=" not in word[1:] and word[:1] != "~")
    ]
    if unknown or (rest and not arguments.takes_overrides):
        parser.error(f"unrecognized arguments: {' '.join(unknown or rest)}")
    arguments.overrides, arguments.command = rest, command
    return arguments


def _paths_and_rest(words: list[str]) -> tuple[list[str], list[str]]:
    """A sweep's folders have names like settings, such as results/seed=1, but they exist."""
    rest = [w for w in words if w.startswith("-") or ("=" in w and not os.path.lexists(w))]
    return [word for word in words if word not in rest], rest


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *args: Any, **kwargs: Any) -> None:
        print(f"foldwise {version('foldwise')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="foldwise", description="Which model to trust on a table, how sure that is, and why."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str = "") -> argparse.ArgumentParser:
        epilog = f"{_OVERRIDES} {example}" if example else None
        one = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        one.set_defaults(module=name, takes_overrides=bool(example))
        return one

    compare = command("compare", "tune and compare models on a table", "model=svm tracking=off")
    compare.add_argument("path", metavar="FILE")
    _add_study_flags(compare, target_required=True)
    compare.add_argument("--out", metavar="DIR", help="the results folder (default: results)")

    predict = command("predict", "apply a saved model to new rows", "data.sheet=March")
    predict.add_argument("folder", metavar="DIR", type=Path, help="a results folder")
    predict.add_argument("file", metavar="FILE", type=Path)
    predict.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
    _add_model_flags(predict)
    predict.add_argument("--explain", action="store_true", help="add the reason for each row")
    predict.add_argument(
        "--interval", metavar="LEVEL", type=float, help="add low and high, at a level such as 0.9"
    )
    predict.add_argument(
        "--threshold", metavar="P", type=float, help="flag the positive class from this probability"
    )
    predict.add_argument(
        "--force", action="store_true", help="go on if the rows no longer match the training table"
    )

    score = command("score", "judge saved models on new, labelled rows", "tracking=off")
    score.usage = "foldwise score DIR [DIR ...] FILE [options]"
    score.add_argument(
        "paths", metavar="DIR... FILE", nargs="+", help="later folders are compared with the first"
    )
    score.add_argument("--json", action="store_true", help="print JSON")
    score.add_argument("--out", metavar="PAGE", type=Path, help="default: <file>-score.html")
    score.add_argument(
        "--by", metavar="COL", action="append", default=[], help="score subgroups; repeatable"
    )
    _add_model_flags(score)

    inspect = command("inspect", "show how a table is read", "data.decimal=comma")
    inspect.add_argument("path", metavar="FILE")
    inspect.add_argument("--target", metavar="COL", help="also show the task that it implies")
    inspect.add_argument("--group", metavar="COL", help="the column of subjects; or none")
    inspect.add_argument("--time", metavar="COL", help="the column of times; or none")
    inspect.add_argument("--drop", metavar="COL", action="append", help="a column to leave out")
    inspect.add_argument("--json", action="store_true", help="print JSON")

    command("run", "run the configured study with Hydra; -m sweeps")

    init = command("init", "make a DVC project around a table, or update one", "data.decimal=comma")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.add_argument("path", metavar="FILE", nargs="?", help="default: the iris table")
    _add_study_flags(init, target_required=False)

    ui = command("ui", "open MLflow's UI on the project's runs")
    ui.add_argument("--port", type=int, default=5000, help="on 127.0.0.1 (default: 5000)")

    track = command(
        "track", "log saved results to MLflow, without refitting", "tracking.send_rows=true"
    )
    track.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("results"))
    track.add_argument("--experiment", metavar="NAME", help="default: the study's name")
    track.add_argument("--model-uri", action="store_true", help="print only the winner's address")

    stage = command("stage", "run one stage from params.yaml, as dvc.yaml does")
    stage.add_argument("name", choices=["configure", "prepare", "train", "evaluate", "plot"])

    command("compile", "compile the fast code now rather than on first use")
    return parser


def _add_model_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="NAME", help="a family or 'readable', not the winner")
    add("--trust", metavar="TYPE", action="append", default=[], help="let a foreign class load")


def _costs(text: str) -> list[float]:
    try:
        false_positive, false_negative = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"give two numbers, such as 1,5, not {text!r}") from None
    return [false_positive, false_negative]


def _add_study_flags(parser: argparse.ArgumentParser, target_required: bool) -> None:
    add = parser.add_argument
    add("--target", metavar="COL", required=target_required, help="the column to predict")
    add("--task", choices=["classification", "regression", "count"], help="default: by the target")
    add("--metric", metavar="NAME", help="what to rank by, such as accuracy, f1, roc_auc or mae")
    add("--group", metavar="COL", help="keep a subject's rows on one side of a split; or none")
    add("--time", metavar="COL", help="train on the past and test on the future; or none")
    add("--exposure", metavar="COL", help="the time or size that each count was observed over")
    add("--weight", metavar="COL", help="how much each row counts")
    add("--by", metavar="COL", action="append", default=[], help="score subgroups; repeatable")
    add("--costs", metavar="FP,FN", type=_costs, help="of a false positive and a false negative")
    add("--positive", metavar="LABEL", help="the class of interest, of two")
    add("--drop", metavar="COL", action="append", default=[], help="leave a column out; repeatable")
    add("--time-budget", metavar="SECONDS", type=float, help="start no new search after this long")
