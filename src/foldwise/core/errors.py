"""The error that users see."""

import difflib
from collections.abc import Iterable


class FoldwiseError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy.

    Examples
    --------
    >>> import foldwise
    >>> try:
    ...     foldwise.load("nowhere")
    ... except foldwise.FoldwiseError as error:
    ...     print(error)
    nowhere holds no finished train stage. ...
    """


def suggest(wrong: str, known: Iterable[str], most: int = 12) -> str:
    """Return a sentence that offers the nearest known name, or else lists some."""
    names = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.strip().casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    listed = ", ".join(repr(name) for name in list(names.values())[:most])
    return f"Choose from {listed}{', ...' if len(names) > most else ''}."
