"""Settings for the commands that only read a table, and so need no conf/."""

from collections.abc import Sequence
from typing import Any

from foldwise.config.settings import validated
from foldwise.core.errors import FoldwiseError
from foldwise.io.options import DataOptions
lazy from foldwise.config.compose import assignments


def reading_options(overrides: Sequence[str], **flags: str | list[str] | None) -> DataOptions:
    values = _values(overrides) if overrides else {}
    return validated(DataOptions, values | {k: v for k, v in flags.items() if v}, "data")


def _values(overrides: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in assignments(overrides).items():
        group, _, rest = key.partition(".")
        name, _, entry = rest.partition(".")
        if group != "data" or not name:
            raise FoldwiseError(f"Only data.* settings apply to this command, not {key}.")
        values[name] = {**values.get(name, {}), entry: value} if entry else value
    return values
