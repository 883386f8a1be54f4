"""Run the races and print a Markdown table: ``run.py [SUITE[:TEXT]]...``.

Each side runs once to warm up. If that took under five seconds, the best of three more counts;
if under twenty, the better of it and one more. TEXT keeps the races that mention it.
"""

import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import psutil
from measure import timed, watching_memory

SUITES = (
    "neighbors",
    "trees",
    "linear",
    "svm",
    "boosting",
    "additive",
    "commands",
    "reading",
    "predicting",
)
HEADER = "| Work | Peer | Ours | Peer's | Ratio | Goal | Peak MB, ours / peer | Check |"


def best_time(work: Callable[[], Any], idle: list[psutil.Process]) -> tuple[float, float, Any]:
    with watching_memory(idle) as peak:
        seconds, result = timed(work)
    repeats = 3 if seconds < 5 else 1 if seconds < 20 else 0
    return min([seconds, *(timed(work)[0] for _ in range(repeats))]), peak[0], result


def run_suite(suite: str, text: str) -> None:
    me = psutil.Process()
    bystander = [me] if suite == "commands" else []
    for race in import_module(suite).races():
        if text not in f"{race.work} {race.peer_name}":
            continue
        ours, our_memory, our_result = best_time(race.ours, bystander + me.children(recursive=True))
        peer, peer_memory, peer_result = best_time(race.peer, bystander)
        missed = "" if peer / ours >= race.goal else ", **missed**"
        print(
            f"| {race.work} | {race.peer_name} | {ours:.3g} s | {peer:.3g} s | {peer / ours:.1f}× "
            f"| {race.goal:g}×{missed} | {our_memory:.0f} / {peer_memory:.0f} "
            f"| {race.agree(our_result, peer_result)} |",
            flush=True,
        )


def main(words: list[str]) -> None:
    if words[:1] == ["--suite"]:
        suite, _, text = words[1].partition(":")
        run_suite(suite, text)
        return
    print(HEADER, "|---" * 8 + "|", sep="\n", flush=True)
    # A process for each suite, so that none inherits another's memory or workers.
    for suite in words or SUITES:
        subprocess.run([sys.executable, __file__, "--suite", suite], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
