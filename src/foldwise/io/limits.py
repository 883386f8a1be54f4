"""The largest table that is read. Past these, a mistake is likelier than a real study."""

from foldwise.core.errors import FoldwiseError

LIMITS = {"rows": 50_000_000, "columns": 100_000, "bytes unpacked": 16 * 10**9}


def check_limit(what: str, found: int) -> None:
    if found > LIMITS[what]:
        raise FoldwiseError(
            f"The table is over the limit of {LIMITS[what]:,} {what}. Save a part of it, such as "
            "a sample of its rows or the columns that matter, and use that."
        )
