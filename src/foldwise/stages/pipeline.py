"""The one road: the same four stages, in one process or one at a time for DVC."""

from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from foldwise.stages.context import Study
from foldwise.store.folder import locked, transaction
from foldwise.store.result import Result
from foldwise.store.studies import open_result
from foldwise.tracking.tracker import Tracker

STAGES = ("prepare", "train", "evaluate", "plot")
Show = Callable[[Result], None]


def _stage(name: str) -> Callable[[Study, Path, Path], None]:
    """Import late: under DVC, a stage should pay only for the libraries that it uses."""
    function: Callable[[Study, Path, Path], None]
    function = getattr(import_module(f"foldwise.stages.{name}"), name)
    return function


def run_stage(name: str, study: Study, tracker: Tracker) -> None:
    with locked(study.out, study.listener.say):
        with transaction(study.out, [name, "summary"]) as draft:
            _stage(name)(study, study.out, draft)
        if name == STAGES[-1]:
            _track(study, tracker)


def run_study(study: Study, tracker: Tracker, show: Show | None = None) -> Result:
    """``show`` gets the verdict as soon as there is one, before the figures are drawn."""
    with locked(study.out, study.listener.say):
        with transaction(study.out) as draft:
            for name in STAGES[:-1]:
                _stage(name)(study, draft, draft)
            result = open_result(draft)
            if show:
                show(result)
            # The scores are logged while the figures are drawn.
            tracking = study.settings.tracking
            with tracker.logging(draft, tracking.experiment) if tracking.enabled else nullcontext():
                _stage(STAGES[-1])(study, draft, draft)
        _track(study, tracker)
        return result


def _track(study: Study, tracker: Tracker) -> None:
    tracking = study.settings.tracking
    if tracking.enabled:
        study.listener.say(tracker.log(study.out, tracking.experiment, tracking.send_rows).message)
