"""The settings that say where a table is, how to read it, and what its columns are for."""

from typing import Literal

from pydantic import NonNegativeInt

from foldwise.core.dataset import ColumnType, Task
from foldwise.core.options import Options


class DataOptions(Options):
    """A setting left as None is worked out from the table."""

    path: str | None = None

    target: str | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    exposure: str | None = None
    weight: str | None = None
    by: list[str] = []
    positive: str | None = None
    drop: list[str] = []
    features: list[str] = []
    types: dict[str, ColumnType] = {}

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: NonNegativeInt | None = None
    decimal: Literal["point", "comma"] | None = None
    day_first: bool | None = None
    missing: list[str] = []
    labels: list[str] = []
    strip: list[str] = []
