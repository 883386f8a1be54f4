"""Settings of the engine."""

from typing import Literal

from pydantic import Field

from foldwise.core.options import Options


class EngineOptions(Options):
    name: Literal["threads", "dask"] = "threads"
    jobs: int | None = Field(default=None, ge=1)
    address: str | None = None
    memory_mb: int = Field(default=256, ge=1)
    cache: bool = True
