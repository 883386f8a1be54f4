"""Logging from a process of its own, which loads MLflow while this one fits and draws.

That also keeps MLflow's global state and settings out of the user's Python process.
"""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self


class Logged(NamedTuple):
    succeeded: bool
    message: str
    model: str = ""


class Tracker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._unanswered = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process:
            # The worker ends when its input does, which also covers our being killed.
            self._process.communicate()

    def start(self) -> "subprocess.Popen[bytes]":
        if self._process is None:
            command = [sys.executable, "-P", "-m", "foldwise.tracking.worker", str(self._home)]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        return self._process

    @contextmanager
    def logging(self, folder: Path, experiment: str | None) -> Iterator[None]:
        """Get ahead on a folder that has no figures yet. ``log`` finishes, and reports."""
        self._ask(folder, experiment, with_figures=False)
        yield
        self._answer()

    def log(self, folder: Path, experiment: str | None) -> Logged:
        """Never raises for MLflow's sake: the results are already saved."""
        self._ask(folder, experiment, with_figures=True)
        succeeded, answer = self._answer()
        if succeeded:
            return Logged(True, *answer)
        return Logged(
            False,
            f"The results are saved, but MLflow could not log them: {answer}\n"
            f"To log them later, run: foldwise track {shlex.quote(str(folder))}",
        )

    def _ask(self, folder: Path, experiment: str | None, with_figures: bool) -> None:
        request = json.dumps([str(folder.absolute()), experiment, with_figures])
        requests = self.start().stdin
        assert requests
        self._unanswered += 1
        # A worker that has died gives no answer, which is reported there.
        with suppress(BrokenPipeError):
            requests.write(request.encode() + b"\n")

    def _answer(self) -> tuple[bool, Any]:
        """The answer to the latest request. An earlier one may be left from a study that failed."""
        answers = self.start().stdout
        assert answers
        lines = [answers.readline() for _ in range(self._unanswered)]
        self._unanswered = 0
        succeeded, answer = (
            json.loads(lines[-1]) if lines[-1] else (False, "its process ended early")
        )
        return succeeded, answer
