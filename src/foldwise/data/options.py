"""The settings that say where a table is, how to read it, and what its columns are for."""

from typing import Literal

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
    positive: str | None = None
    drop: list[str] = []  # noqa: RUF012 (pydantic copies defaults)
    features: list[str] = []  # noqa: RUF012
    types: dict[str, ColumnType] = {}  # noqa: RUF012

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: Literal["point", "comma"] | None = None
    day_first: bool | None = None
    missing: list[str] = []  # noqa: RUF012
    labels: list[str] = []  # noqa: RUF012
