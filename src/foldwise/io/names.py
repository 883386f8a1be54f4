"""Column names: tidy them, and find the one that a user means."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from foldwise.core.errors import FoldwiseError, suggest


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    if text.isascii():
        return text.strip(" \t\r\n\0")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\0\ufeff\u200b").strip()


def fold(text: str) -> str:
    """The form in which two spellings of one name or label are equal."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def _letters(name: str) -> str:
    return fold(name).replace(" ", "").replace("_", "").strip("'")


def unique_names(typed: Sequence[str]) -> list[str]:
    """Name a blank after its position, and number each repeat: ``a``, ``a_2``."""
    wanted = [tidy(name) or f"column_{number}" for number, name in enumerate(typed, 1)]
    taken = set(wanted)
    uses: dict[str, int] = defaultdict(int)
    names = []
    for name in wanted:
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            name = f"{name}_{uses[name]}"
            taken.add(name)
        names.append(name)
    return names


class Names:
    """Looks up columns whatever their case, spaces or underscores."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = set(self.names)

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in self.names:
            groups[_letters(name)].append(name)
        return groups

    def match(self, wanted: str) -> str | None:
        if tidy(wanted) in self._exact:
            return tidy(wanted)
        alike = self._by_letters.get(_letters(wanted), [])
        alike = [name for name in alike if fold(name) == fold(wanted)] or alike
        if len(alike) > 1:
            raise FoldwiseError(
                f"{wanted!r} could be column {alike[0]!r} or {alike[1]!r}. Spell it exactly."
            )
        return alike[0] if alike else None

    def locate(self, wanted: str) -> str | None:
        """Return the column of that name, or else at that position, counted from 1."""
        within = wanted.strip().isdecimal() and 1 <= int(wanted) <= len(self.names)
        return self.match(wanted) or (self.names[int(wanted) - 1] if within else None)

    def find(self, wanted: str, setting: str, hint: str = "", kind: str = "column") -> str:
        if (name := self.locate(wanted)) is None:
            raise FoldwiseError(
                f"There is no {kind} {wanted!r} for {setting}. {suggest(wanted, self.names)}{hint}"
            )
        return name
