"""Fitting a whole study into a time budget."""

import time

# Drawing and saving take about this long whatever the table, and refitting a share of the search.
CLOSING_SECONDS, SEARCH_SHARE = 3.0, 0.6
ROWS_A_SECOND, MIN_ROWS = 1_000, 5_000


def search_deadline(started: float, budget: float | None) -> float | None:
    """A reading of ``time.monotonic``."""
    now = time.monotonic()
    return (
        None if budget is None else now + SEARCH_SHARE * (started + budget - CLOSING_SECONDS - now)
    )


def affordable_rows(budget: float | None) -> int | None:
    """A fit cannot be stopped halfway, so none may be long beside the budget."""
    return None if budget is None else max(int(ROWS_A_SECOND * budget), MIN_ROWS)
