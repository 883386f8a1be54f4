"""Logging from a process of its own, which loads MLflow while this one fits and draws.

That also keeps MLflow's global state and settings out of the user's Python session.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Self


class Logged(NamedTuple):
    succeeded: bool
    message: str
    model: str = ""


class Tracker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None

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

    def log(self, folder: Path, experiment: str | None) -> Logged:
        """Never raises for MLflow's sake: the results are already saved."""
        process = self.start()
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(json.dumps([str(folder.absolute()), experiment]).encode() + b"\n")
            succeeded, answer = json.loads(process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            succeeded, answer = False, "its process ended early"
        if succeeded:
            return Logged(True, *answer)
        return Logged(
            False,
            f"The results are saved, but MLflow could not log them: {answer}\n"
            f"To log them later, run: foldwise track {shlex.quote(str(folder))}",
        )
