"""foldwise score"""

import sys
from argparse import Namespace
from pathlib import Path

from foldwise.api.scorecard import score
from foldwise.cli.display import show_table
from foldwise.report import score_page
from foldwise.report.tables import Grid
from foldwise.scoring.records import ModelScore


def main(arguments: Namespace) -> None:
    *folders, file = map(Path, arguments.paths)
    page = arguments.out or Path(f"{file.stem}-score.html")
    card = score(
        folders,
        file,
        model=arguments.model,
        by=arguments.by,
        out=page,
        trusted=arguments.trust,
        overrides=arguments.overrides,
        track=True,
    )
    if arguments.json:
        print(card.to_json())
        for note in dict.fromkeys(note for one in card.models for note in one.notes):
            print(f"foldwise: {note}", file=sys.stderr)
    else:
        _show_scores(card.models)
    print(f"\nPage: {page}", file=sys.stderr if arguments.json else sys.stdout)


def _show_scores(scores: list[ModelScore]) -> None:
    for one in scores:
        print(f"\n{one.folder}: {one.model}, on {one.rows:,} rows")
        _show(score_page.score_grid(one))
        _show(score_page.subgroup_grid(one))
        _show(score_page.drift_grid(one, only_shifted=True))
        print("", *one.verdict[bool(one.comparison) :], *(f"! {n}" for n in one.notes), sep="\n")
    if scores[1:]:
        _show(score_page.side_by_side_grid(scores))
        print("", *(one.verdict[0] for one in scores[1:]), sep="\n")


def _show(grid: Grid) -> None:
    if grid.rows:
        print()
        show_table(grid.headings, grid.rows, [n for n, yes in enumerate(grid.numeric) if yes])
