"""foldwise predict"""

import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd

from foldwise.api.predictor import load
from foldwise.config.reading import reading_options
from foldwise.core.errors import FoldwiseError
from foldwise.io.write import write_csv

_OUR_HEADER = re.compile(
    rb'"?prediction"?(,("p_([^"]|"")*"|p_[^,]*))*(,"?(low|high|explanation|warning)"?)*\s*'
)


def main(arguments: Namespace) -> None:
    out: Path | None = arguments.out
    if out:
        _check_replaceable(out)
    predictor = load(arguments.folder, arguments.model, arguments.trust)
    options = reading_options(arguments.overrides) if arguments.overrides else None
    rows = predictor.read(arguments.file, options, arguments.force)
    if rows.notice:
        print(f"foldwise: {rows.notice} See the column 'warning'.", file=sys.stderr)
    pieces = predictor.stream(rows, arguments.explain, arguments.interval, arguments.threshold)
    if out is None:
        _write(pieces, sys.stdout.buffer)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    # A failure halfway must not leave a file that looks complete.
    with TemporaryDirectory(dir=out.parent, prefix=".foldwise-") as scratch:
        with (Path(scratch) / "draft").open("wb") as file:
            _write(pieces, file)
        (Path(scratch) / "draft").replace(out)


def _write(pieces: Iterable[pd.DataFrame], file: IO[Any]) -> None:
    for number, piece in enumerate(pieces):
        write_csv(piece, file, header=number == 0)
    file.flush()


def _check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    if out.is_file():
        with out.open("rb") as file:
            header = file.readline(1_000_000)
        if not header or _OUR_HEADER.fullmatch(header):
            return
    raise FoldwiseError(f"{out} exists and is not a file of predictions. Choose another --out.")
