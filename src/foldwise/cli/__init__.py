"""The ``foldwise`` command."""

import gc
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

from foldwise.cli.arguments import parse
from foldwise.core.errors import FoldwiseError
from foldwise.execution import OWN_PROCESS, TASK_THREADS


def run(argv: Sequence[str]) -> int:
    """Run one command and give its exit code."""
    arguments = parse(argv)
    arguments.started = time.monotonic()
    try:
        import_module(f"foldwise.cli.{arguments.module}").main(arguments)
    except BrokenPipeError:
        # The reader has all that it wants; keep Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except FoldwiseError as error:
        print(f"foldwise: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(
            f"foldwise: {error}. Check the path, its permissions and the free space.",
            file=sys.stderr,
        )
        return 2
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt(number)


def _has_abandoned_tasks() -> bool:
    threads = [thread for thread in threading.enumerate() if thread.name.startswith(TASK_THREADS)]
    for thread in threads:
        thread.join(timeout=0.05)
    return any(thread.is_alive() for thread in threads)


def main() -> None:
    # Importing the scientific stack makes a million lasting objects; do not keep scanning them.
    gc.set_threshold(200_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    signal.signal(signal.SIGTERM, _interrupt)
    OWN_PROCESS.set()
    try:
        code = run(sys.argv[1:])
    except KeyboardInterrupt as stop:
        print(
            "foldwise: stopped. Run the same command again to finish.", file=sys.stderr, flush=True
        )
        # A thread may be deep in a solver, and nothing that it holds is needed.
        os._exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
    if _has_abandoned_tasks():
        # Fits that the time budget gave up on are still running, and Python would wait for them.
        sys.stdout.flush()
        os._exit(code)
    gc.freeze()
    sys.exit(code)
