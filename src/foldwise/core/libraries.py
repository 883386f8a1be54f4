"""Installed distributions: which one provides a module, and at what version."""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple

from foldwise.core.hashing import hash_values

_NAME = re.compile(r"[\w.-]+")


class Library(NamedTuple):
    """``build`` tells apart two installs of one version that came from a folder or from git."""

    name: str
    version: str
    build: str
    requires: tuple[str, ...]


def providers(file: Path, root: Path) -> tuple[Library, ...]:
    """The distributions that installed a file under ``root``, an entry of ``sys.path``."""
    return _providers(file.relative_to(root).as_posix(), *_stamped([str(root)]))


def with_requirements(libraries: Iterable[Library]) -> set[Library]:
    """Add the installed distributions that these require, to any depth."""
    found, waiting, path = set(), list(libraries), _stamped(sys.path)
    while waiting:
        library = waiting.pop()
        if library not in found:
            found.add(library)
            waiting += [one for name in library.requires if (one := _named(name, path))]
    return found


def _stamped(folders: Iterable[str]) -> tuple[tuple[str, int], ...]:
    """Installing anything changes its folder's time, and so ends what was remembered of it."""
    return tuple((name, Path(name).stat().st_mtime_ns) for name in folders if Path(name).is_dir())


@lru_cache(maxsize=1)
def _records(root: tuple[str, int]) -> list[tuple[Distribution, str]]:
    found = distributions(path=[root[0]])
    return [(one, "\n" + (one.read_text("RECORD") or "")) for one in found]


@lru_cache(maxsize=1024)
def _providers(file: str, root: tuple[str, int]) -> tuple[Library, ...]:
    if not any(Path(root[0]).glob("*.dist-info")):
        return ()
    return tuple(_describe(one) for one, record in _records(root) if f"\n{file}," in record)


@lru_cache(maxsize=1024)
def _named(name: str, path: tuple[tuple[str, int], ...]) -> Library | None:
    found = distributions(name=name, path=[folder for folder, _ in path])
    return next(map(_describe, found), None)


def _describe(distribution: Distribution) -> Library:
    metadata = distribution.metadata
    needed = [line for line in metadata.get_all("Requires-Dist", []) if "extra ==" not in line]
    build = ""
    if distribution.read_text("direct_url.json"):
        lines = (distribution.read_text("RECORD") or "").splitlines()
        build = hash_values(sorted(line for line in lines if re.search(r"\.(py|so|pyd),", line)))
    names = tuple(name[0] for line in needed if (name := _NAME.match(line)))
    return Library(metadata["Name"], metadata["Version"], build, names)
