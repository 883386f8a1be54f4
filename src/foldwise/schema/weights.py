"""Check the rows' weights, and take the rows of weight 0 out of the target."""

from dataclasses import replace

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.io.scan import check_cells
from foldwise.schema.columns import Typed, count_distinct
from foldwise.schema.inference import present


def check_weights(column: Typed, labelled: np.ndarray) -> None:
    """Only the ``labelled`` rows, which have a target, need a weight."""
    bad = labelled & ~(np.isfinite(column.values) & (column.values >= 0))
    check_cells(column.name, column.values, bad, "A weight must be 0 or more")
    if labelled.any() and not column.values[labelled].any():
        raise FoldwiseError(
            f"Every weight in {column.name!r} is 0, so no row would count. Choose another column "
            "with --weight."
        )


def blanked(column: Typed, rows: np.ndarray) -> Typed:
    """The column with these rows' cells missing, so that they decide neither task nor classes."""
    if column.labels:
        kept = present(column) & ~rows
        used, renumbered = np.unique(column.labels.codes[kept], return_inverse=True)
        codes = np.full(len(rows), -1)
        codes[kept] = renumbered
        labels = replace(column.labels, codes=codes, levels=[column.labels.levels[i] for i in used])
        return replace(column, labels=labels, missing=int(np.sum(~kept)), distinct=len(used))
    values = np.where(rows, np.nan, column.values)
    missing, distinct = count_distinct(values)
    return replace(column, values=values, missing=missing, distinct=distinct)
