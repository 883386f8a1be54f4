"""Running studies with the terminal and the tracker attached."""

import time
from pathlib import Path
from typing import Any

from foldwise.cli.display import show_report, show_result
from foldwise.config.settings import Settings
from foldwise.core.project import home
from foldwise.stages.context import Study
from foldwise.stages.listener import listening
from foldwise.stages.sweep import run_studies
from foldwise.tracking.tracker import Tracker


def run_all(
    studies: dict[str, Settings],
    command: str,
    known_folds: dict[str, Any] | None = None,
    started: float | None = None,
) -> None:
    started = started or time.monotonic()
    with Tracker(home()) as tracker, listening() as listener:
        if any(settings.tracking.enabled for settings in studies.values()):
            tracker.start()
        planned = {
            name: Study(
                one,
                Path(one.out),
                home(),
                command,
                listener,
                None,
                known_folds or {},
                started=started,
            )
            for name, one in studies.items()
        }
        run_studies(planned, tracker, show_result, show_report)
