"""Telling the user how the work goes."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

SECONDS_BETWEEN_LINES = 10


class Listener:
    """Hears of the work, and says nothing."""

    def say(self, message: str) -> None:
        pass

    def progress(self, activity: str, done: int, total: int) -> None:
        pass


class _Terminal(Listener):
    """Shows a bar on a terminal, and an occasional line in a log or a notebook."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, force_jupyter=False)
        self.bar: Progress | None = None
        self._last_line = time.monotonic()

    def say(self, message: str) -> None:
        self.close()
        print(message, file=sys.stderr)

    def progress(self, activity: str, done: int, total: int) -> None:
        if self.console.is_terminal:
            if self.bar is None:
                self.bar = Progress(console=self.console, transient=True)
                self.bar.add_task(activity)
                self.bar.start()
            self.bar.update(self.bar.task_ids[0], description=activity, completed=done, total=total)
            if done == total:
                self.close()
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.say(f"{activity}: {done} of {total} steps")

    def close(self) -> None:
        if self.bar:
            self.bar.stop()
            self.bar = None


@contextmanager
def listening(aloud: bool = True) -> Iterator[Listener]:
    terminal = _Terminal()
    try:
        yield terminal if aloud else Listener()
    finally:
        terminal.close()
